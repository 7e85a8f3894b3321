"""What the Python benchmarks share: the binary, scratch projects, and measured commands."""

import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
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


def cpu_seconds() -> float:
    """The processor time of all the child processes that have ended."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


@dataclass
class Listening:
    url: str
    port: int
    pid: int


@contextmanager
def serving(project: Path, *flags: str) -> Iterator[Listening]:
    """Runs `serve --http` on a free port."""
    command = [binary(), "serve", "--http", "--port", "0", "--json", *flags]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            address = json.loads(process.stdout.readline())
            yield Listening(address["url"], address["port"], process.pid)
        finally:
            process.kill()


def extract_only_a_summary(project: Path) -> None:
    """Leaves no other section in the schema, so that the passages are those of the documents alone."""
    (project / "schema.yaml").write_text(
        "version: 1\nsections: [{ name: document_summary, max_chars: 200 }]\n"
    )


def new_project(folder: Path) -> Path:
    """Makes an offline project unless there is one, and returns its folder of documents."""
    if not (folder / "reigner.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        reigner(folder, "init", ".", "--recipe", "document_qa", "--model", "offline", "--force")
    return folder / "library/raw"
