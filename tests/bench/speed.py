"""Search and ingest, side by side with the Python original and PyMuPDF. docs/performance.md has the method.

Run it with Python 3.12, after `pip install reigner==0.10.0 pymupdf tantivy`. It needs GNU time.
"""

import argparse
import itertools
import json
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Measured, extract_only_a_summary, measure, new_project, reigner

# The sections of a file, and the words of a section.
SECTIONS = 100
WORDS = 100
QUERIES = 500
SYLLABLES = [a + b for a in "bdfgklmnprtvz" for b in "aiou"]
VOCABULARY = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)][:50_000]
# Zipf's law, from the rank at which English stops being stop words.
WEIGHTS = list(itertools.accumulate(1 / (rank + 50) for rank in range(len(VOCABULARY))))

ORIGINAL = """
import time
from reigner.tools.search import Bm25Index
index, queries = Bm25Index("documents.json"), open("queries.txt").read().splitlines()[:21]
assert index._search_text(queries[0], None, 5)["hits"]
started = time.perf_counter()
for query in queries[1:]:
    index._search_text(query, None, 5)
print(time.perf_counter() - started, len(queries) - 1)
"""

PYMUPDF = """
import pathlib, pymupdf, tantivy, tempfile
schema = tantivy.SchemaBuilder()
schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
writer = tantivy.Index(schema.build(), path=tempfile.mkdtemp(dir=".")).writer()
for file in pathlib.Path("library/raw").iterdir():
    for page in pymupdf.open(file):
        writer.add_document(tantivy.Document(text=page.get_text()))
writer.commit()
writer.wait_merging_threads()
"""


def texts(count: int, words: int, seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    return (" ".join(rng.choices(VOCABULARY, cum_weights=WEIGHTS, k=words)) for _ in range(count))


def fill(project: Path, files: int, sections: int) -> None:
    """Each section is one passage."""
    raw, bodies = new_project(project), texts(files * sections, WORDS, seed=1)
    for number in range(files):
        parts = (f"## Part {part}\n\n{next(bodies)}.\n\n" for part in range(sections))
        (raw / f"note-{number}.md").write_text("".join(parts))
    (project / "queries.txt").write_text("\n".join(texts(QUERIES + 1, 6, seed=2)))


def first_result(project: Path) -> Measured:
    queries = (project / "queries.txt").read_text().splitlines()[:21]
    passes = [[reigner(project, "search", "--json", query) for query in queries] for _ in range(3)]
    # The first pass may read the index from disk. The original's file, just written, is always in memory.
    print(f"  First pass: {statistics.median(run.seconds for run in passes[0]):.3f} s")
    runs = sorted(passes[-1], key=lambda it: it.seconds)
    return runs[len(runs) // 2]


def library(project: Path, passages: int) -> tuple[Measured, Measured]:
    fill(project, passages // SECTIONS, SECTIONS)
    extract_only_a_summary(project)
    ingest = reigner(project, "ingest")
    first = first_result(project)
    print(f"{passages:,} passages: ingest {show(ingest)}; first result {show(first)}", flush=True)
    return ingest, first


def show(run: Measured) -> str:
    return f"{run.seconds:.3f} s in {run.mebibytes:.0f} MiB"


def against_the_original(project: Path, first: Measured) -> None:
    further = (
        reigner(project, "search", "--json", "--queries", "queries.txt").seconds - first.seconds
    ) / QUERIES
    # The original ranks whole entries, so each passage is one.
    documents = [{"id": str(n), "text": text} for n, text in enumerate(texts(100_000, WORDS, seed=1))]
    (project / "documents.json").write_text(json.dumps(documents))
    original = measure([sys.executable, "-c", ORIGINAL], project)
    later, count = map(float, original.stdout.split())
    original.seconds -= later
    print(f"The original's first result: {show(original)}; then {later / count * 1000:.0f} ms a query")
    print(f"First result: {original.seconds / first.seconds:.0f} times as fast")
    print(f"  in 1/{original.mebibytes / first.mebibytes:.0f} of its memory")
    print(
        f"Each further query: {further * 1000:.2f} ms, {later / count / further:.0f} times as fast",
        flush=True,
    )


def filings(project: Path, data: Path) -> None:
    raw, files = new_project(project), sorted((data / "filings/pdfs").iterdir())
    # The first ingest on a machine compiles the loader.
    shutil.copy(min(files, key=lambda file: file.stat().st_size), raw)
    reigner(project, "ingest")
    shutil.copytree(data / "filings/pdfs", raw, dirs_exist_ok=True)
    ours = reigner(project, "ingest", "--force")
    theirs = measure([sys.executable, "-c", PYMUPDF], project)
    print(
        f"Filings: {show(ours)}, {theirs.seconds / ours.seconds:.2f} times as fast as {show(theirs)}",
        flush=True,
    )


def unchanged(project: Path) -> None:
    fill(project, 10_000, 5)
    first = reigner(project, "ingest")
    again = statistics.median(reigner(project, "ingest").seconds for _ in range(3))
    print(
        f"10,000 files: {show(first)}; unchanged {again:.3f} s, {100 * again / first.seconds:.2f}%",
        flush=True,
    )


def main() -> None:
    parts = ["original", "filings", "unchanged", "million"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds filings/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        if "filings" in flags.parts:
            filings(work / "filings", flags.data)
        if "unchanged" in flags.parts:
            unchanged(work / "unchanged")
        if {"original", "million"} & set(flags.parts):
            ingest, first = library(work / "small", 100_000)
        if "original" in flags.parts:
            against_the_original(work / "small", first)
        if "million" in flags.parts:
            large, later = library(work / "large", 1_000_000)
            print(
                f"Ten times the passages: ingest takes {large.seconds / ingest.seconds:.1f} times as long,",
                end=" ",
            )
            print(f"and the first result {later.seconds / first.seconds:.1f}")


if __name__ == "__main__":
    main()
