"""How often `offline` gives the right cell of a filing's main statements. docs/performance.md has the method.

The truth is read from the PDFs with PyMuPDF (`pip install pymupdf`), and shares no code with reigner.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pymupdf

from harness import new_project, reigner

# Without spaces, since a title's letters are often set apart.
STATEMENT = re.compile(
    r"(consolidated)?(balancesheets?|statements?of(operations|income|earnings|financialposition|cashflows))"
    r"|(income|cashflows)statements",
    re.IGNORECASE,
)
FIGURE = re.compile(r"\(?\$?\(?\d[\d,]*(\.\d+)?\)?|[\u2014\u2013-]")
# The names that the files run together.
FIRMS = {
    "ACTIVISIONBLIZZARD": "Activision Blizzard",
    "AMERICANEXPRESS": "American Express",
    "BESTBUY": "Best Buy",
    "COCACOLA": "Coca-Cola",
    "GENERALMILLS": "General Mills",
    "JOHNSON_JOHNSON": "Johnson & Johnson",
    "LOCKHEEDMARTIN": "Lockheed Martin",
}
WORDINGS = [
    "What was {firm}'s {label} in {year}?",
    "What were the {label} of {firm} for FY{year}?",
    "How much {label} did {firm} report in fiscal {year}?",
]


@dataclass
class Case:
    question: str
    file: str
    page: int
    figure: str


def lines(page: pymupdf.Page) -> list[list[str]]:
    """The words of each printed line, from the top."""
    rows: list[list[tuple[float, float, str]]] = []
    for left, _, _, bottom, word, *_ in sorted(page.get_text("words"), key=lambda word: word[3]):
        if not rows or bottom - rows[-1][0][1] > 3:
            rows.append([])
        rows[-1].append((left, bottom, word))
    return [[word for *_, word in sorted(row) if word not in ("$", ")")] for row in rows]


def digits(text: str) -> str:
    return re.sub(r"[^\d.]", "", text)


def rows(page: pymupdf.Page, year: str) -> Iterator[tuple[str, str | None]]:
    """Each label of a main statement, with its figure for `year` if that is one that a question can name."""
    printed = lines(page)
    if not any(STATEMENT.fullmatch("".join(line)) for line in printed[:7]):
        return
    years: list[str] = []
    previous, is_change, has_rows = "", False, False
    for line in printed:
        named = [word for word in map(digits, line) if re.fullmatch(r"20\d\d", word)]
        if not has_rows and len(named) > 1:
            years = named
        elif year in years:
            label, figures = " ".join(line[: -len(years)]), line[-len(years) :]
            is_row = bool(label) and all(map(FIGURE.fullmatch, figures))
            text = " ".join(line).lower()
            # Under "Changes in assets", the row "Inventories" is not the inventories.
            is_change = (is_change or (not is_row and "change" in text)) and "activities" not in text
            # A label that wraps is not all on this line.
            is_whole = label[:1].isupper() and not re.search(r"\b(and|of|to|in|for)$|,$", previous)
            if is_row:
                has_rows = True
                yield label, digits(figures[years.index(year)]) if is_whole and not is_change else None
            previous = "" if is_row else text


def cases_of(file: Path) -> Iterator[Case]:
    """A question for each row whose label, up to its first comma or bracket, has only one figure."""
    firm, year, _ = file.stem.rsplit("_", 2)
    firm = FIRMS.get(firm, firm.title())
    found: dict[str, list[tuple[int, str | None]]] = {}
    for number, page in enumerate(pymupdf.open(file).pages(), 1):
        for label, figure in rows(page, year):
            name = re.sub(r" ?\([^)]*\)|, net\b.*", "", label.lower()).strip()
            found.setdefault(name, []).append((number, figure))
    for at, (label, places) in enumerate(found.items()):
        page, figure = places[0]
        is_a_name = re.fullmatch(r"[a-z][a-z ,'\u2019-]+", label) and label not in (
            "other",
            "total",
            "basic",
            "diluted",
        )
        if figure and is_a_name and all(other == figure for _, other in places):
            question = WORDINGS[at % len(WORDINGS)].format(firm=firm, label=label, year=year)
            yield Case(question, file.name, page, figure)


def outcome(project: Path, case: Case) -> tuple[str, str]:
    """Right if the first citation's value has the figure, and wrong if the answer cites anything else."""
    printed = reigner(project, "chat", "--print", case.question, "--json").stdout
    values = [
        event["value"] for event in map(json.loads, printed.splitlines()) if event["type"] == "citation"
    ]
    if not values:
        return "not found", ""
    figures = [digits(word).strip(".") for word in str(values[0]).split()]
    return "right" if case.figure in figures else "wrong", str(values[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds filings/")
    parser.add_argument("--cases", type=int, default=200, help="how many to draw from each half")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, help="keep the project here, so that a second run is quick")
    parser.add_argument(
        "--show", action="store_true", help="print each question that is not answered rightly"
    )
    flags = parser.parse_args()
    files = sorted((flags.data / "filings/pdfs").iterdir())
    annual = [file for file in files if file.stem.endswith("_10K")]
    with tempfile.TemporaryDirectory() as scratch:
        project = (flags.work or Path(scratch)) / "filings"
        raw = new_project(project)
        for file in files:
            if not (raw / file.name).exists():
                shutil.copy(file, raw)
        reigner(project, "ingest")
        # The rules were chosen on the first, third and so on of the annual reports.
        for half, reports in [("tuning half", annual[0::2]), ("held-out half", annual[1::2])]:
            cases = [case for file in reports for case in cases_of(file)]
            cases = random.Random(flags.seed).sample(cases, min(flags.cases, len(cases)))
            counts: Counter[str] = Counter()
            for case in cases:
                result, value = outcome(project, case)
                counts[result] += 1
                if flags.show and result != "right":
                    print(f"  {result}: {case}: {value}")
            shares = [f"{key} {counts[key] / len(cases):.1%}" for key in ("right", "wrong", "not found")]
            print(f"| Look-ups, {half} | {len(cases)} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
