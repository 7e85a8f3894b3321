"""HiTab: analysts' own sentences about statistical tables, each cited as a careful model would cite it."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl  # type: ignore[import-untyped, import-not-found, unused-ignore]

from .corpora import Corpus
from .facts import DIGITS, YEAR, Document, markdown, with_rule
from .writing import Case

Cells = dict[str, tuple[Decimal, dict[str, Any]]]
REFERENCE = re.compile(r"[A-Z]\d+")


def hitab(folder: Path, half: int) -> Corpus:
    corpus = Corpus()
    for path in sorted(path for path in folder.glob("*.xlsx") if int(path.stem) % 2 != half):
        sheet = openpyxl.load_workbook(path)["labeling"]
        rows = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
        end = next(at for at, row in enumerate(rows) if row[0].startswith("table descriptive"))
        title = rows[0][0].split("Table summary")[0].strip()
        for merged in (merged for merged in sheet.merged_cells.ranges if 1 < merged.min_row <= end):
            for row, column in merged.cells:
                rows[row - 1][column - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        kept = [at for at in range(1, end) if any(rows[at])]
        width = max(column for at in kept for column, cell in enumerate(rows[at]) if cell) + 1
        lines = markdown([rows[at][:width] for at in kept])
        blocks: list[dict[str, Any]] = [
            {"text": text, "page": None, "headings": [], "locator": {}} for text in (title, with_rule(lines))
        ]
        document = Document(f"{path.stem}.md", blocks)
        corpus.documents.append(document)
        cells: Cells = {}
        labels = title
        for at, line in zip(kept, lines, strict=True):
            for column, cell in enumerate(rows[at][:width]):
                found = re.fullmatch(rf"[-$]?{DIGITS}\W*[A-Z]?", cell)
                if found and column and not YEAR.fullmatch(cell):
                    citation = {"source": document.name, "value": found["digits"], "quote": line}
                    cells[f"{chr(ord('A') + column)}{at + 1}"] = (
                        Decimal(found["digits"].replace(",", "")),
                        citation,
                    )
                else:
                    labels += f" {cell}"
        corpus.human += sentences(rows[end:], cells, labels)
    return corpus


def sentences(rows: list[list[str]], cells: Cells, labels: str) -> list[Case]:
    """Every sentence that has a figure other than a year."""
    entries: list[dict[str, list[str]]] = []
    for key, *values in rows:
        if key.startswith("sub-sentence ("):
            entries.append({})
        if entries and key:
            entries[-1].setdefault(key[:16], [value for value in values if value])
    cases = []
    for entry in entries:
        text = " ".join(" ".join(entry["sub-sentence (co"][:1]).split()).rstrip(".,; ")
        stated = [
            it for it in re.finditer(rf"(?<![\w.]){DIGITS}( million)?", text) if not YEAR.fullmatch(it[0])
        ]
        if stated:
            cases.append(cited(text, stated, entry, cells, labels))
    return cases


def cited(
    text: str, stated: list[re.Match[str]], entry: dict[str, list[str]], cells: Cells, labels: str
) -> Case:
    formulas = [
        expand(it[1:].upper(), cells) for it in entry.get("answer (formula)", []) if it.startswith("=")
    ]
    names = [name for formula in formulas for name in REFERENCE.findall(formula) if name in cells]
    calculations = [
        REFERENCE.sub(lambda name: str(cells[name[0]][0]), formula)
        for formula in formulas
        if re.fullmatch(r"[-+*/().\d ]*[-+*/][-+*/().\d ]*", REFERENCE.sub("1", formula))
        and all(name in cells for name in REFERENCE.findall(formula))
    ]
    # Only digits and signs of arithmetic are left in these.
    results = [abs(Decimal(eval(formula))) for formula in calculations]
    linked = REFERENCE.findall(
        " ".join(entry.get("schema linking p", []) + entry.get("answer (formula)", []))
    )
    foreign = []
    for figure in stated:
        if any(rounds_to(value, figure) for value in results + [cells[name][0] for name in names]):
            continue
        matching = [name for name, (value, _) in cells.items() if rounds_to(value, figure, exactly=True)]
        is_label = re.search(rf"(?<![\d.]){re.escape(figure['digits'])}(?!\d)", labels)
        if matching and not is_label:
            near = [name for name in matching if any(name[1:] == it[1:] or name[0] == it[0] for it in linked)]
            names += near or matching
        elif not is_label:
            foreign.append(figure["digits"])
    citations = [cells[name][1] for name in dict.fromkeys(names)]
    markers = "".join(f"[{number}]" for number in range(1, len(citations) + 1))
    return Case(
        f"{text} {markers}.", citations or [next(iter(cells.values()))[1]], calculations, foreign=foreign
    )


def expand(formula: str, cells: Cells) -> str:
    """Writes out the ranges of `SUM` and `AVERAGE`."""

    def members(found: re.Match[str]) -> str:
        names = []
        for part in found[2].split(","):
            ends = REFERENCE.findall(part)
            if ends:
                first, last = ends[0], ends[-1]
                rows = range(int(first[1:]), int(last[1:]) + 1)
                names += [name for name in cells if first[0] <= name[0] <= last[0] and int(name[1:]) in rows]
        total = f"({'+'.join(names) or 0})"
        return total if found[1] == "SUM" else f"({total}/{len(names) or 1})"

    return re.sub(r"(SUM|AVERAGE)\(([^()]*)\)", members, formula)


def rounds_to(value: Decimal, figure: re.Match[str], exactly: bool = False) -> bool:
    stated = Decimal(figure["digits"].replace(",", ""))
    half = Decimal(1).scaleb(int(stated.as_tuple().exponent)) / 2
    factors = ["1e-6", "1e-3"] if figure[2] else ["1"] if exactly else ["1", "100", "1000"]
    return any(abs(value * Decimal(factor) - stated) <= half for factor in factors)
