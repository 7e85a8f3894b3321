"""How a scripted model writes a figure, cites it and sets it in an answer."""

import re
from dataclasses import dataclass, field, replace
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from typing import Any

from .facts import SCALES, Fact

WORDS = {power: word for word, power in SCALES.items()}


@dataclass
class Case:
    answer: str
    # The arguments of `register_citation`. The first is `[1]`.
    citations: list[dict[str, Any]]
    calculations: list[str] = field(default_factory=list)
    question: str = "What do the documents report?"
    # Of a planted error: what a finding must have, and whether a refused citation counts too.
    planted: str = ""
    is_miscited: bool = False
    # Of a person's sentence: its figures that are nowhere in the table, and are rightly flagged.
    foreign: list[str] = field(default_factory=list)


@dataclass
class Stated:
    """A figure as an answer gives it."""

    value: Decimal
    scale: int
    currency: str
    percent: bool
    # "-", "+", or nothing.
    sign: str
    hedge: str = ""

    @property
    def digits(self) -> str:
        return f"{self.value:,f}"

    def text(self, rng: Random) -> str:
        unit = rng.choice(["%", "%", "%", " percent"]) if self.percent else ""
        if self.scale:
            word = WORDS[self.scale]
            unit = rng.choice([f" {word}"] * 4 + [word[0].upper()] * bool(self.currency and self.scale > 3))
        currency = "USD " if self.currency == "$" and rng.random() < 0.05 else self.currency
        plain = f"{currency}{self.digits}{unit}"
        forms = {
            "": [plain],
            "+": [f"+{plain}", f"positive {plain}"],
            "-": [f"-{plain}", f"\u2212{plain}", f"negative {plain}", f"({plain})"]
            + [f"{currency}({self.digits}){unit}"] * (not self.percent or unit == "%"),
        }
        return self.hedge + rng.choice(forms[self.sign])

    def is_true_of(self, fact: Fact) -> bool:
        """Whether it is the fact's figure to the precision that it shows. Final zeros may be rounding."""
        shown = self.value.normalize() if self.value == self.value.to_integral() else self.value
        half = Decimal(1).scaleb(int(shown.as_tuple().exponent)) / 2
        return abs(fact.value.scaleb((fact.scale or 0) - self.scale) - self.value) <= half


def verbatim(fact: Fact) -> Stated:
    return Stated(fact.value, fact.scale or 0, fact.currency, fact.percent, "-" if fact.negative else "")


def restated(fact: Fact, rng: Random, form: str = "") -> Stated:
    stated = verbatim(fact)
    form = form or rng.choice(["verbatim", "verbatim", "rounded", "rescaled"])
    places = None
    if form == "rescaled" and 0 < stated.scale < 12 and fact.value >= 1000:
        stated = replace(stated, value=fact.value / 1000, scale=stated.scale + 3)
        places = rng.choice([1, 1, 2, 3])
    elif form == "rounded" and fact.value >= 10:
        places = -int(fact.value.as_tuple().exponent) - 1 if fact.value % 1 else 2 - fact.value.adjusted() - 1
    if places is not None:
        rounded = stated.value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
        if rounded != stated.value and (places <= 0 or rng.random() < 0.5):
            stated.hedge = rng.choice(["about ", "approximately ", "roughly ", "~"])
        stated.value = Decimal(f"{rounded:f}")
    return stated


def cite(fact: Fact, rng: Random | None = None) -> dict[str, Any]:
    """With `rng`, as models cite: with a quote or only a page, and a figure or a whole row."""
    citation: dict[str, Any] = {"source": fact.document.name, "value": fact.written, "quote": fact.quote}
    if fact.page:
        citation["locator"] = {"page": fact.page}
    style = rng.random() if rng else 1
    if style < 0.15:
        citation["value"] = fact.quote
    elif style < 0.3 and fact.page:
        del citation["quote"]
    elif style < 0.5 and not fact.words:
        citation["value"] = f"{fact.value:,f}"
        citation["quote"] = " ".join(fact.quote.replace("|", " ").split())
    return citation


@dataclass
class Claim:
    figure: str
    label: str = ""
    year: int | None = None
    company: str = ""
    marker: str = "[1]"
    words: tuple[str, str] | None = None

    @classmethod
    def of(cls, fact: Fact, stated: Stated, rng: Random, marker: str = "[1]") -> "Claim":
        company = fact.document.company if rng.random() < 0.3 else ""
        return cls(stated.text(rng), fact.label, fact.year, company, marker, fact.words)

    def sentence(self, rng: Random) -> str:
        figure = rng.choice([self.figure] * 3 + [f"**{self.figure}**"])
        if self.words:
            return f"{self.words[0]}{figure}{self.words[1]} {self.marker}."
        when = period(self.year, rng)
        label = (
            self.label[0].lower() + self.label[1:]
            if re.match("[A-Z][a-z]+ ?[a-z]*$", self.label)
            else self.label
        )
        owned = f"{self.company}'s {label}" if self.company else self.label
        forms = [
            f"{owned} was {figure}{when} {self.marker}.",
            f"{owned}{when} came to {figure}. {self.marker}",
            f"{self.company or 'The company'} reported {label} of {figure} {self.marker}{when}.",
            f"According to the statement, {owned} stood at {figure}{when} {self.marker}.",
        ]
        if when:
            forms.append(
                f"{when.strip().capitalize().replace('fy', 'FY')}, {owned} totaled {figure} {self.marker}."
            )
        return rng.choice(forms)


def period(year: int | None, rng: Random) -> str:
    return (
        rng.choice([" in {}", " in {}", " for fiscal {}", " in FY{}", " for the year {}"]).format(year)
        if year
        else ""
    )


def prose(claims: list[Claim], rng: Random) -> str:
    return " ".join(claim.sentence(rng) for claim in rng.sample(claims, len(claims)))


def as_list(claims: list[Claim], rng: Random) -> str:
    years = {claim.year for claim in claims}
    shared = period(next(iter(years)), rng) if len(years) == 1 else ""
    items = [
        f"- **{it.label}**{'' if shared else period(it.year, rng)}: {it.figure} {it.marker}" for it in claims
    ]
    return "\n".join([f"{claims[0].company or 'The document'} gives these figures{shared}:", "", *items])


def as_table(claims: list[Claim], rng: Random) -> str:
    years = list(dict.fromkeys(claim.year for claim in claims))
    rows = [
        [claims[0].company or "Item", *(rng.choice(["FY", ""]) + str(it) if it else "Value" for it in years)]
    ]
    rows.append(["---"] * len(rows[0]))
    for claim in claims:
        rows.append(
            [claim.label, *(f"{claim.figure} {claim.marker}" if it == claim.year else "" for it in years)]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def in_any_layout(claims: list[Claim], rng: Random) -> str:
    layouts = [prose] if any(claim.words for claim in claims) else [prose, prose, prose, as_list, as_table]
    return rng.choice(layouts)(claims, rng)
