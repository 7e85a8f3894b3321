"""How an ingest's cost grows with the library and with one file. It needs GNU time.

It exits 1 if adding a file takes more than twice the processor time of a run with nothing to do.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import cpu_seconds, new_project, reigner
from speed import fill, texts

ROUNDS = 5


def processor_seconds(project: Path) -> float:
    """Of one ingest, in all its threads."""
    # A file that was written a moment ago is read again by the run after.
    time.sleep(0.05)
    before = cpu_seconds()
    reigner(project, "ingest")
    return cpu_seconds() - before


def one_more_file(project: Path, files: int) -> float:
    fill(project, files, 5)
    processor_seconds(project)
    idle = statistics.median(processor_seconds(project) for _ in range(ROUNDS))
    seconds = []
    for number in range(ROUNDS):
        (project / f"library/raw/new-{number}.md").write_text("The weir was rebuilt.")
        seconds.append(processor_seconds(project))
    adding = statistics.median(seconds)
    print(f"{files:,} files: nothing to do {idle:.3f} s, one more {adding:.3f} s, {adding / idle:.2f} times")
    return adding / idle


def large_text(project: Path, mebibytes: int) -> None:
    raw = new_project(project)
    # The first ingest on a machine compiles the plugins, which takes memory too.
    (raw / "small.txt").write_text("The weir was rebuilt.")
    small = [reigner(project, "ingest", "--force") for _ in range(2)][-1]
    with (raw / "large.txt").open("w") as file:
        paragraphs = texts(sys.maxsize, 60, seed=3)
        while file.tell() < mebibytes << 20:
            file.write(f"{next(paragraphs)}.\n\n")
    large = reigner(project, "ingest")
    times = (large.mebibytes - small.mebibytes) / mebibytes
    print(
        f"A text of {mebibytes} MiB: {large.mebibytes:.0f} MiB at the peak, {small.mebibytes:.0f} without it"
    )
    print(f"  {times:.1f} times its size")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000, help="0 leaves this part out")
    parser.add_argument("--mebibytes", type=int, default=50, help="0 leaves this part out")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if flags.mebibytes:
            large_text(Path(scratch) / "large", flags.mebibytes)
        if flags.files and one_more_file(Path(scratch) / "many", flags.files) > 2:
            sys.exit(1)


if __name__ == "__main__":
    main()
