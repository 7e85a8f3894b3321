"""Documents, and the figures in their tables and sentences. It shares no code with the checker."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
DIGITS = r"(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)"
CELL = re.compile(
    rf"(?P<currency>[$€£])? ?(?P<minus>[(\u2212-])?(?P<inner>[$€£])? ?{DIGITS} ?\)? ?(?P<percent>%)?\)?"
)
AMOUNT = re.compile(
    rf"(?<![\w(.,-])(?P<currency>[$€£])?{DIGITS}(?: (?P<scale>million|billion)|(?P<percent>%))"
)
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass
class Document:
    name: str
    blocks: list[dict[str, Any]]
    # What an answer calls its subject.
    company: str = ""


@dataclass(eq=False)
class Fact:
    document: Document
    page: int | None
    # The row or the sentence, and the figure as it is printed there.
    quote: str
    written: str
    value: Decimal
    negative: bool = False
    percent: bool = False
    currency: str = ""
    # A power of ten, or None if the benchmark cannot tell.
    scale: int | None = None
    label: str = ""
    heading: str = ""
    # For a figure in a sentence, the words on each side. They have no other figure.
    words: tuple[str, str] | None = None
    # What a person's question called it.
    subject: str = ""
    row: list["Fact"] = field(default_factory=list, repr=False)
    column: list["Fact"] = field(default_factory=list, repr=False)

    @property
    def year(self) -> int | None:
        years = set(YEAR.findall(self.heading))
        is_change = re.search(r"(?i)change|increase|decrease|growth|\d/\d\d\b", self.heading)
        return int(years.pop()) if len(years) == 1 and not is_change else None

    @property
    def signed(self) -> Decimal:
        return -self.value if self.negative else self.value


def markdown(rows: list[list[str]]) -> list[str]:
    """One line for each row. The rule is not among them."""
    return [
        "| " + " | ".join(" ".join(cell.replace("|", "/").split()) for cell in row) + " |" for row in rows
    ]


def with_rule(lines: list[str]) -> str:
    return "\n".join([lines[0], "|" + " --- |" * (lines[0].count("|") - 1), *lines[1:]])


def is_data(cell: str) -> bool:
    return bool(CELL.fullmatch(cell)) and not YEAR.fullmatch(cell)


def cell_facts(document: Document, page: int | None, lines: list[str]) -> dict[tuple[int, int], Fact]:
    """The figures of a table that have a label, by row and column. They have no scale yet."""
    rows = [[cell.strip() for cell in line.strip()[1:-1].split("|")] for line in lines]
    top = next((at for at, row in enumerate(rows) if any(map(is_data, row[1:]))), len(rows))
    facts: dict[tuple[int, int], Fact] = {}
    # Below a row of years in the body, the header no longer says which year a column is.
    headed = rows[:top]
    for at, row in list(enumerate(rows))[top:]:
        if not any(map(is_data, row[1:])) and YEAR.search(" ".join(row)):
            headed = []
        label = re.sub(r"\^\S+|\(\w\)|\*", "", row[0]).strip(" .:")
        for column, cell in enumerate(row):
            found = CELL.fullmatch(cell)
            if not column or not found or not is_data(cell) or not re.search("[A-Za-z]{2}", label):
                continue
            value = Decimal(found["digits"].replace(",", ""))
            heading = " ".join(above[column] for above in headed if column < len(above))
            fact = Fact(document, page, lines[at], cell, value, bool(found["minus"]), bool(found["percent"]))
            fact.currency, fact.label, fact.heading = (
                found["currency"] or found["inner"] or "",
                label,
                heading,
            )
            if value:
                facts[at, column] = fact
    for (at, column), fact in facts.items():
        fact.row = [other for (row_at, _), other in facts.items() if row_at == at and other is not fact]
        fact.column = [other for (_, own), other in facts.items() if own == column and other is not fact]
    # Accounts print the currency only on a column's first row and on its totals.
    for fact, column_facts in [(fact, [fact, *fact.column]) for fact in facts.values()]:
        is_count = re.search(r"(?i)shares|number|basic|diluted|ratio|rate|%", fact.label)
        if not is_count and not any(other.percent for other in column_facts):
            fact.currency = next((other.currency for other in column_facts if other.currency), "")
    return facts


def sentence_facts(document: Document, page: int | None, text: str) -> list[Fact]:
    facts = []
    for sentence in re.split(r"(?<=[a-z%)]{2}\.) (?=[A-Z])|\n", text):
        found = list(AMOUNT.finditer(sentence))
        if len(sentence) > 400 or not sentence.endswith(".") or not sentence[:1].isupper() or not found:
            continue
        first = found[0]
        before, after = sentence[: first.start()], sentence[first.end() : -1]
        if len(found) > 1:
            after = re.split(
                r",| and | or | to | from |\(|compared", sentence[first.end() : found[1].start()]
            )[0]
        value = Decimal(first["digits"].replace(",", ""))
        fact = Fact(document, page, sentence, first[0], value, percent=bool(first["percent"]))
        fact.currency, fact.scale = first["currency"] or "", SCALES.get(first["scale"], 0)
        fact.words = (before, after.rstrip())
        if value:
            facts.append(fact)
    return facts
