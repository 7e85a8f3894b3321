"""How well and how fast scans are read. It needs Tesseract, and Poppler's `pdftoppm` and `pdftotext`.

    python3 tests/bench/scans.py books FOLDER [--pages N]       each NAME.tiff has its true text in NAME.txt
    python3 tests/bench/scans.py statements FOLDER [--pages N]  FinanceBench's questions.jsonl and pdfs/

Each prints its accuracy, and an ingest's time beside Tesseract's alone, on the same pictures and cores.
"""

import argparse
import difflib
import html
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from harness import cpu_seconds, new_project, reigner

T = TypeVar("T")

STATEMENT = re.compile(r"statements? of|balance sheets?|income statements?", re.IGNORECASE)
FIGURE = re.compile(r"\(?-?\d[\d,]*(\.\d+)?\)?")
WORD = re.compile(r'<word xMin="(.*?)" yMin=".*?" xMax="(.*?)" yMax="(.*?)">(.*?)</word>')
#: In points: how far the baselines of one row, and the right edges of one column, may differ.
ROW_SLACK, COLUMN_SLACK = 3, 10


@dataclass
class Row:
    label: str
    #: Each figure, by the number of its column.
    figures: dict[int, str]


def sample(items: list[T], count: int | None) -> list[T]:
    return (
        items
        if not count or count >= len(items)
        else [items[at * len(items) // count] for at in range(count)]
    )


def read(pictures: list[Path], scratch: Path, *, is_timed: bool) -> dict[str, str]:
    """Ingests the pictures, and returns the text of each by its file's name."""
    project = scratch / "project"
    raw = new_project(project)
    if is_timed:
        # The plugins are compiled on their first use, which is no part of reading.
        shutil.copy(pictures[0], new_project(scratch / "warm"))
        reigner(scratch / "warm", "ingest")
    for picture in pictures:
        shutil.copy(picture, raw)
    cores = len(os.sched_getaffinity(0))
    before = cpu_seconds()
    ours = reigner(project, "ingest", "--concurrency", str(cores)).seconds
    our_cpu = cpu_seconds() - before
    if is_timed:
        started, before = time.perf_counter(), cpu_seconds()
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(tesseract, pictures))
        alone, alone_cpu = time.perf_counter() - started, cpu_seconds() - before
        print(f"wall: {ours:.1f} s, and Tesseract alone {alone:.1f} s: {ours / alone:.2f} times")
        print(f"CPU: {our_cpu:.1f} s, and Tesseract alone {alone_cpu:.1f} s: {our_cpu / alone_cpu:.2f} times")
    manifests = (project / "library/artifacts").glob("*/*/extraction_meta.json")
    return {
        json.loads(it.read_text())["source"]["name"]: it.with_name("source.md").read_text()
        for it in manifests
    }


def tesseract(picture: Path) -> None:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    subprocess.run(["tesseract", picture, "stdout", "tsv"], env=environment, capture_output=True, check=True)


def fold(text: str) -> str:
    """Without the differences of white space, quotation marks and line-end hyphens."""
    text = re.sub(r"-\s*\n\s*", "", text).translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))
    return " ".join(text.split())


def edit_distance(a: str, b: str) -> int:
    """Levenshtein's, by Myers's algorithm, with a column of the table in the bits of an integer."""
    places: dict[str, int] = defaultdict(int)
    for at, char in enumerate(a):
        places[char] |= 1 << at
    mask, last = (1 << len(a)) - 1, 1 << (len(a) - 1)
    plus, minus, distance = mask, 0, len(a)
    for char in b:
        equal = places[char]
        down, across = equal | minus, (((equal & plus) + plus) ^ plus) | equal
        rises, falls = minus | ~(across | plus), plus & across
        distance += bool(rises & last) - bool(falls & last)
        rises, falls = (rises << 1) | 1, falls << 1
        plus, minus = (falls | ~(down | rises)) & mask, rises & down & mask
    return distance


def books(folder: Path, scratch: Path, count: int | None, *, is_timed: bool) -> None:
    pictures = sample(sorted(folder.glob("*.tiff")), count)
    texts = read(pictures, scratch, is_timed=is_timed)
    wrong = total = 0
    for picture in pictures:
        truth = fold(picture.with_suffix(".txt").read_text())
        # The marks of a heading are Markdown, not characters that were read.
        errors = edit_distance(truth, fold(re.sub(r"(?m)^#+ ", "", texts.get(picture.name, ""))))
        print(f"{picture.name}: {errors} of {len(truth)}")
        wrong += errors
        total += len(truth)
    print(f"{len(pictures)} pages: {wrong / total:.2%} of {total} characters wrong")


def poppler(program: str, pdf: Path, page: int, *args: str | Path) -> str:
    command = [program, "-f", str(page), "-l", str(page), pdf, *args]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def true_rows(pdf: Path, page: int) -> list[Row]:
    """From the text layer, with no help from reigner: each line of a label and then two or more figures."""
    found = WORD.findall(poppler("pdftotext", pdf, page, "-bbox", "-"))
    words = sorted(
        (float(y), float(left), float(right), html.unescape(text)) for left, right, y, text in found
    )
    lines: list[list[tuple[float, float, float, str]]] = []
    for word in words:
        if not lines or word[0] - lines[-1][0][0] > ROW_SLACK:
            lines.append([])
        lines[-1].append(word)
    rows = []
    edges: list[float] = []
    for line in lines:
        line = sorted((word for word in line if word[3].strip("$\u2014\u2013-)%")), key=lambda word: word[1])
        figures = {}
        # A figure stands apart from the word before it, where a number in a label does not.
        while len(line) > 1 and FIGURE.fullmatch(figure(line[-1][3])) and line[-1][1] - line[-2][2] > 6:
            *_, right, text = line.pop()
            if all(abs(edge - right) > COLUMN_SLACK for edge in edges):
                edges.append(right)
            figures[min(range(len(edges)), key=lambda at: abs(edges[at] - right))] = figure(text)
        label = " ".join(word[3] for word in line)
        is_years = all(re.fullmatch(r"(19|20)\d\d", text) for text in figures.values())
        if len(figures) > 1 and re.search("[A-Za-z]", label) and not is_years:
            rows.append(Row(label, figures))
    return rows


def figure(cell: str) -> str:
    """Without a currency sign, or a closing bracket that a text layer may set apart."""
    return re.sub(r"[$\s%]|\)$", "", cell.rstrip(" %$"))


def figures_in_their_cells(rows: list[Row], text: str) -> int:
    """A figure is right if it is a whole cell, in its label's row and in line with the rest of its column."""
    cells = []
    for table, block in enumerate(text.split("\n\n")):
        lines = [line for line in block.splitlines() if line.startswith("|")]
        cells += [(table, [cell.strip() for cell in line.strip()[1:-1].split("|")]) for line in lines]
    matched = []
    for row in rows:

        def fit(candidate: tuple[int, list[str]], row: Row = row) -> float:
            label = " ".join(cell for cell in candidate[1] if re.search("[A-Za-z]", cell))
            # A label that wraps has only its last line beside the figures.
            alike = difflib.SequenceMatcher(None, row.label, label[-len(row.label) - 2 :]).ratio()
            shared = len(set(row.figures.values()) & set(map(figure, candidate[1])))
            return alike + shared if alike > 0.7 else 0

        if cells and fit(best := max(cells, key=fit)):
            matched.append((row, best[0], [figure(cell) for cell in best[1]]))
    votes: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for row, table, found in matched:
        for column, value in row.figures.items():
            votes[table, column].update(at for at, cell in enumerate(found) if cell == value)
    return sum(max(counts.values(), default=0) for counts in votes.values())


def statements(folder: Path, scratch: Path, count: int | None, *, is_timed: bool) -> None:
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    cited = {(folder / "pdfs" / it["doc"], page) for it in questions for page in it["evidence_pages"]}
    pages = [it for it in sorted(cited) if STATEMENT.search(poppler("pdftotext", *it, "-")[:400])]
    truths = {it: rows for it in pages if len(rows := true_rows(*it)) >= 8}
    pictures = {}
    for pdf, page in sample(list(truths), count):
        stem = scratch / f"{pdf.stem}-{page}"
        poppler("pdftoppm", pdf, page, "-r", "300", "-gray", "-png", "-singlefile", stem)
        pictures[stem.with_name(f"{stem.name}.png")] = truths[pdf, page]
    texts = read(list(pictures), scratch, is_timed=is_timed)
    right = total = 0
    for picture, rows in pictures.items():
        found = figures_in_their_cells(rows, texts.get(picture.name, ""))
        figures = sum(len(row.figures) for row in rows)
        print(f"{picture.name}: {found} of {figures}")
        right += found
        total += figures
    print(
        f"{len(pictures)} of {len(truths)} pages: {right / total:.1%} of {total} figures right in their cells"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["books", "statements"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, help="use only this many, evenly spread")
    parser.add_argument("--untimed", action="store_true", help="do not also run Tesseract alone")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(exist_ok=True)
        measure = books if args.kind == "books" else statements
        measure(args.folder, scratch.resolve(), args.pages, is_timed=not args.untimed)


if __name__ == "__main__":
    main()
