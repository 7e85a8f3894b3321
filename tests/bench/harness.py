"""What the Python benchmarks share: the binary, scratch projects, and measured commands."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@cache
def binary() -> str:
    """`$REIGNER_BIN`, or else a release build."""
    if given := os.environ.get("REIGNER_BIN"):
        return str(Path(given).resolve())
    build = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    lines = subprocess.run(build, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return str(next(path for line in lines if (path := json.loads(line).get("executable"))))


@dataclass
class Measured:
    seconds: float
    mebibytes: float
    stdout: str


def measure(command: list[str], folder: Path) -> Measured:
    """Runs a command that must succeed. Its memory is its peak resident size, on Linux."""
    with tempfile.TemporaryFile("w+") as out, tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        # A child's own peak would include this process's, which it starts as a copy of.
        subprocess.run(["time", "-f", "%M", "-o", peak.name, *command], cwd=folder, stdout=out, check=True)
        seconds = time.perf_counter() - started
        out.seek(0)
        return Measured(seconds, int(peak.read()) / 1024, out.read())


def reigner(project: Path, *args: str) -> Measured:
    return measure([binary(), *args], project)


def new_project(folder: Path) -> Path:
    """Makes an offline project unless there is one, and returns its folder of documents."""
    if not (folder / "reigner.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        reigner(folder, "init", ".", "--recipe", "document_qa", "--model", "offline", "--force")
    return folder / "library/raw"
