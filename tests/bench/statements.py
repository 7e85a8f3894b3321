"""Measures how many rows of companies' main financial statements have each figure under its right heading.

    python tests/bench/statements.py FOLDER_OF_PDFS [--every N] [--verbose]

The second reading shares no code with the loader's. It takes PyMuPDF's word boxes, and gives each figure
the heading that is nearest to it in the last line of headings above. A row is right if a Markdown table on
that page has a row with its label and the same figures, each in a column with that heading. Needs `pip
install pymupdf`.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pymupdf

from harness import new_project, reigner

TITLE = re.compile(
    r"(condensed)?(consolidated)?(balancesheets?|(comprehensive)?incomestatements?|cashflowsstatements?"
    r"|stockholdersequitystatements?|statements?of(consolidated)?"
    r"(income|operations|earnings|comprehensive|cashflow|financialposition|\w*equity)\w{0,40})(continued|unaudited)?"
)
FIGURE = re.compile(r"[$(]*-?\d[\d,]*\.?\d*[)%]*")
YEAR = re.compile(r"(19|20)\d\d\D{0,4}")
FOOTNOTE = re.compile(r"\(\w\)")
SIGNS = re.compile(r"[$()%\u2014\u2013-]+")


@dataclass
class Word:
    left: float
    right: float
    text: str


@dataclass
class Row:
    label: str
    # Each figure's digits, a word of its heading, and how many columns before it have that word too.
    figures: list[tuple[str, str, int]]


def plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def lines_of(page: pymupdf.Page) -> list[list[Word]]:
    lines: list[list[Word]] = []
    middle = float("-inf")
    for left, top, right, bottom, text, *_ in sorted(
        page.get_text("words"), key=lambda word: word[1] + word[3]
    ):
        if (top + bottom) / 2 - middle > 0.4 * (bottom - top):
            middle = (top + bottom) / 2
            lines.append([])
        lines[-1].append(Word(left, right, text))
    return [sorted(line, key=lambda word: word.left) for line in lines]


def split(line: list[Word]) -> tuple[list[Word], list[Word]]:
    """The label, and the figures that end the line and stand apart from the label."""
    start = len(line)
    while start and (FIGURE.fullmatch(line[start - 1].text) or SIGNS.fullmatch(line[start - 1].text)):
        start -= 1
    while 0 < start < len(line) and line[start].left - line[start - 1].right < 5 and line[start].text != "$":
        start += 1
    return line[:start], [word for word in line[start:] if FIGURE.fullmatch(word.text)]


def phrases(line: list[Word]) -> list[list[Word]]:
    found: list[list[Word]] = []
    for word in line:
        if not found or word.left - found[-1][-1].right > 3.5:
            found.append([])
        found[-1].append(word)
    return found


def rows_of(lines: list[list[Word]]) -> Iterator[Row]:
    def is_data(line: list[Word]) -> bool:
        label, figures = split(line)
        return bool(label) and any(not YEAR.fullmatch(word.text) for word in figures)

    edge = min(
        (split(line)[1][0].left for line in lines if is_data(line) and len(split(line)[1]) > 1), default=0
    )
    headings: list[Word] = []
    # The last line is the page's footer.
    for line in lines[:-1]:
        label, figures = split(line)
        over_figures = [
            phrase for phrase in phrases(line) if phrase[0].left > edge - 60 and phrase[-1].right > edge - 20
        ]
        unmarked = [[word for word in phrase if not FOOTNOTE.fullmatch(word.text)] for phrase in over_figures]
        names = [Word(p[0].left, p[-1].right, plain(p[-1].text)) for p in unmarked if p and plain(p[-1].text)]
        if len(names) > 1 and not any(
            FIGURE.fullmatch(p[0].text) and not YEAR.fullmatch(p[0].text) for p in over_figures
        ):
            headings = names
        elif headings and is_data(line) and (len(figures) > 1 or figures[0].right < headings[-1].right + 20):
            found = []
            for figure in figures:
                # Figures are set to the right, so a heading is over them or somewhat to their left.
                at = min(range(len(headings)), key=lambda i: distance(headings[i], figure))
                earlier = sum(heading.text == headings[at].text for heading in headings[:at])
                found.append((plain(figure.text), headings[at].text, earlier))
            yield Row(plain("".join(word.text for word in label)), found)


def distance(heading: Word, figure: Word) -> float:
    return max(0.5 * (figure.left - heading.right), heading.left - figure.right)


def statements(pdf: Path) -> Iterator[tuple[int, list[Row]]]:
    """Each page that has a statement's title among its first lines, with its rows."""
    for number, page in enumerate(pymupdf.open(pdf).pages(), 1):
        lines = lines_of(page)
        if any(TITLE.fullmatch(plain("".join(word.text for word in line))) for line in lines[:7]):
            rows = list(rows_of(lines))
            # A contents page lists the titles too, with one number each.
            if sum(len(row.figures) > 1 for row in rows) >= 5:
                yield number, rows


def table_rows(markdown: str, header_rows: int) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, with the headings of the columns."""
    rows = [line[1:-1].split("|") for index, line in enumerate(markdown.splitlines()) if index != 1]
    headings = [" ".join(column) for column in zip(*rows[:header_rows], strict=True)]
    for row in rows[header_rows:]:
        yield row, headings


def is_right(row: Row, cells: list[str], headings: list[str]) -> bool:
    # A footnote's mark is no part of a figure.
    values = [
        (plain(cell.split("^")[0]), at)
        for at, cell in enumerate(cells)
        if at and re.search(r"\d", cell.split("^")[0])
    ]
    label = plain("".join(cells[: values[0][1]])) if values else ""
    if row.label not in label or [value for value, _ in values] != [figure for figure, _, _ in row.figures]:
        return False
    for (_, word, earlier), (_, at) in zip(row.figures, values, strict=True):
        columns = [i for i, heading in enumerate(headings) if i and word in map(plain, heading.split())]
        columns = columns or [i for i, heading in enumerate(headings) if i and plain(heading).endswith(word)]
        last = [i for i in columns if plain(headings[i]).endswith(word)]
        if at not in columns[earlier : earlier + 1] + last[earlier : earlier + 1]:
            return False
    return True


Tables = dict[int, list[tuple[list[str], list[str]]]]


def loaded(project: Path) -> dict[str, Tables]:
    """By the name of each PDF, and then by page, the rows of its tables."""
    found = {}
    for manifest in project.glob("library/artifacts/*/*/extraction_meta.json"):
        text = manifest.with_name("source.md").read_bytes()
        source_map = json.loads(manifest.with_name("source.map.json").read_text())
        pages = {span["start"]: span["page"] for span in source_map["spans"]}
        tables: Tables = defaultdict(list)
        for table in source_map.get("tables", []):
            tables[pages.get(table["start"], 0)] += table_rows(
                text[table["start"] : table["end"]].decode(), table["header_rows"]
            )
        found[re.findall(r'([^/"]+\.pdf)"', manifest.read_text())[0]] = tables
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--verbose", action="store_true", help="print each row that differs")
    options = parser.parse_args()
    pdfs = sorted(options.folder.glob("*.pdf"))[:: options.every]
    with tempfile.TemporaryDirectory() as scratch:
        raw = new_project(Path(scratch))
        for pdf in pdfs:
            shutil.copy(pdf, raw)
        reigner(Path(scratch), "ingest")
        tables = loaded(Path(scratch))
    pages = right = total = 0
    for pdf in pdfs:
        for page, rows in statements(pdf):
            pages += 1
            for row in rows:
                agrees = any(is_right(row, *ours) for ours in tables[pdf.name][page])
                right += agrees
                total += 1
                if options.verbose and not agrees:
                    print(pdf.name, page, row)
    print(f"{right} of {total} rows ({right / total:.2%}), on {pages} pages of {len(pdfs)} files")


if __name__ == "__main__":
    main()
