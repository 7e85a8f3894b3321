"""This build against another binary, such as the last release's. They take turns, in separate projects."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from harness import ROOT, binary, extract_only_a_summary, measure, new_project
from speed import QUERIES, SECTIONS, fill

# Each binary, with the folder in which it runs.
Sides = list[tuple[str, Path]]


def copies(project: Path, binaries: list[str]) -> Sides:
    sides = [(it, project.with_suffix(f".{side}")) for side, it in enumerate(binaries)]
    for _, folder in sides:
        shutil.copytree(project, folder)
    return sides


def compare(label: str, sides: Sides, *args: str, rounds: int) -> None:
    """Prints each side's median time."""
    times = [[measure([it, *args], folder).seconds for it, folder in sides] for _ in range(rounds)]
    ours, theirs = (statistics.median(side) for side in zip(*times, strict=True))
    print(f"{label}: {ours:.4f} s against {theirs:.4f} s, {ours / theirs:.2f} times as long", flush=True)


def warm_up(sides: Sides, *args: str) -> None:
    for it, folder in sides:
        measure([it, *args], folder)


def ask(project: Path, binaries: list[str]) -> None:
    shutil.copytree(ROOT / "recipes/sample/library/raw", project)
    sides = copies(project, binaries)
    args = ["ask", "How much was spent on new tools in 2025?", ".", "--model", "offline"]
    warm_up(sides, *args)
    compare("The README's question, asked again", sides, *args, rounds=21)


def files(project: Path, binaries: list[str]) -> None:
    fill(project, 10_000, 5)
    sides = copies(project, binaries)
    compare("Ingest of 10,000 files", sides, "ingest", rounds=1)
    compare("The same, unchanged", sides, "ingest", rounds=11)


def search(project: Path, binaries: list[str]) -> None:
    fill(project, 100_000 // SECTIONS, SECTIONS)
    extract_only_a_summary(project)
    sides = copies(project, binaries)
    compare("Ingest of 100,000 passages", sides, "ingest", rounds=1)
    queries = ["search", "--json", "--queries", "queries.txt"]
    compare(f"{QUERIES + 1} queries", sides, *queries, rounds=5)
    query = (project / "queries.txt").read_text().splitlines()[0]
    compare("First result", sides, "search", "--json", query, rounds=41)


def filings(project: Path, binaries: list[str], data: Path) -> None:
    shutil.copytree(data / "filings/pdfs", new_project(project), dirs_exist_ok=True)
    sides = copies(project, binaries)
    warm_up(sides, "ingest")
    compare("Ingest of the filings", sides, "ingest", "--force", rounds=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the binary to compare with")
    parser.add_argument("data", type=Path, help="the folder that holds filings/")
    flags = parser.parse_args()
    binaries = [binary(), str(flags.other.resolve())]
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        ask(work / "ask", binaries)
        files(work / "files", binaries)
        search(work / "search", binaries)
        filings(work / "filings", binaries, flags.data)


if __name__ == "__main__":
    main()
