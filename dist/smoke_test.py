#!/usr/bin/env python3
"""Takes a new user's first steps with a release archive or a binary, in an empty folder and with no key."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

QUESTION = "How much was spent on new tools in 2025?"
# The folder to run in, the arguments, and something that the command must print.
STEPS = [
    (".", ["init", "handbook", "--recipe", "document_qa", "--sample", "--model", "offline"], "handbook"),
    (".", ["ask", QUESTION, "handbook/library/raw", "--model", "offline"], "2025.pdf, page 2 (quote found)"),
    ("handbook", ["ingest"], "ingested"),
    ("handbook", ["chat", "--print", "What is the late fee?"], "$2"),
    ("handbook", ["plugin", "new", "workdays"], "workdays"),
]


def take_first_steps(program: Sequence[str | Path], folder: Path, cache: Path) -> None:
    """Runs `program` in `folder`, which also holds its home. Exits at the first step that fails."""
    env = os.environ | {"XDG_CACHE_HOME": str(cache), "REIGNER_HOME": str(folder / "home")}
    for below, args, expected in STEPS:
        done = subprocess.run(
            [*program, *args],
            cwd=folder / below,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if done.returncode or expected not in done.stdout:
            raise SystemExit(f"`{args[0]}` exited {done.returncode}, and should print {expected!a}:\n{done.stdout}")
        print(f"{args[0]}: ok")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a release archive, or a binary")
    parser.add_argument("--runner", help="a program that runs the binary, such as wine")
    parser.add_argument("--cache", type=Path, help="reuse the plugins compiled in this XDG_CACHE_HOME")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        binary = flags.file.resolve()
        if binary.suffix in (".gz", ".zip"):
            shutil.unpack_archive(binary, folder)
            [binary] = folder.glob("reigner-*/reigner*")
        program = [flags.runner, binary] if flags.runner else [binary]
        take_first_steps(program, folder, flags.cache.resolve() if flags.cache else folder / "cache")


if __name__ == "__main__":
    main()
