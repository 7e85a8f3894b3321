"""True answers and planted errors. A writer returns None if its fact does not suit the kind."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from random import Random

from .facts import Fact
from .writing import (
    Case,
    Claim,
    Stated,
    as_list,
    as_table,
    cite,
    in_any_layout,
    period,
    prose,
    restated,
    verbatim,
)

Layout = Callable[[list[Claim], Random], str]
INVENTED = [
    "Management expects this to reach",
    "The audited total for the period was",
    "We set aside a further",
]
SPELLED = {20: "twenty", 30: "thirty", 45: "forty-five", 60: "sixty", 90: "ninety"}


def is_also_for(fact: Fact, year: int | None) -> bool:
    """Whether its row has the same figure for `year`, so that to give it that year is no error."""
    return any(it.year == year and it.signed == fact.signed for it in fact.row)


class Writer:
    def __init__(self, facts: list[Fact], rng: Random) -> None:
        self.facts = facts
        self.rng = rng

    def answer(self, fact: Fact, stated: Stated, layout: Layout = in_any_layout, **changes: object) -> Case:
        """A claim about `fact`, beside a true one from its table, which has the second citation."""
        claims = [replace(Claim.of(fact, stated, self.rng), **changes)]  # type: ignore[arg-type]
        citations = [cite(fact, self.rng)]
        others = [it for it in fact.column if not stated.is_true_of(it) and it.label != claims[0].label]
        if others:
            other = self.rng.choice(others)
            claims.append(replace(Claim.of(other, restated(other, self.rng), self.rng, "[2]"), company=""))
            citations.append(cite(other, self.rng))
        return Case(layout(claims, self.rng), citations, planted=stated.digits)

    def true(self, fact: Fact, form: str = "", layout: Layout = prose) -> Case | None:
        stated = restated(fact, self.rng, form)
        is_plain = form in ("rounded", "rescaled") and stated == verbatim(fact)
        return None if is_plain or (fact.words and layout is not prose) else self.answer(fact, stated, layout)

    def unsigned(self, fact: Fact) -> Case | None:
        """An outflow without its brackets."""
        is_outflow = fact.negative and re.match(
            r"(?i)purchases|payments|repayment|capital exp|dividends", fact.label
        )
        return self.answer(fact, replace(verbatim(fact), sign="")) if is_outflow else None

    def other_year(self, fact: Fact) -> Fact | None:
        others = [
            it for it in fact.row if fact.year and it.year and it.year != fact.year and it.value != fact.value
        ]
        # A row may have amounts beside rates, and only another amount shares the fact's scale.
        others = [it for it in others if (it.percent, it.currency) == (fact.percent, fact.currency)]
        return replace(self.rng.choice(others), scale=fact.scale) if others else None

    def other_row(self, fact: Fact) -> Fact | None:
        others = [
            it for it in fact.column if it.label.lower() != fact.label.lower() and it.value != fact.value
        ]
        others = [it for it in others if it.percent == fact.percent]
        return self.rng.choice(others) if others else None

    def two_years(self, fact: Fact, is_swapped: bool = False) -> Case | None:
        if not (other := self.other_year(fact)):
            return None
        a, b = verbatim(fact).text(self.rng), verbatim(other).text(self.rng)
        if is_swapped and is_also_for(fact, other.year):
            return None
        x, y = (other.year, fact.year) if is_swapped else (fact.year, other.year)
        forms = [
            f"{fact.label} went from {a} in {x} to {b} in {y} [1][2].",
            f"{fact.label} was {a} in {x} [1], compared with {b} in {y} [2].",
            f"In {x}, {fact.label} was {a} [1] ({y}: {b} [2]).",
            f"{fact.label} was {a} and {b} in {x} and {y}, respectively [1, 2].",
        ]
        citations = [cite(fact, self.rng), cite(other, self.rng)]
        return Case(self.rng.choice(forms), citations, planted=verbatim(fact).digits)

    def asked(self, fact: Fact, cited: Fact | None) -> Case | None:
        """The words of a person's question about `fact`, with the figure of `cited`."""
        if not fact.subject or not cited:
            return None
        stated = verbatim(cited)
        return Case(f"{fact.subject} was {stated.text(self.rng)} [1].", [cite(cited)], planted=stated.digits)

    def derived(self, fact: Fact, other: Fact | None = None, operand: Decimal | None = None) -> Case | None:
        other = other or self.other_year(fact)
        if not other or fact.percent or not fact.year or not other.year:
            return None
        a, b = (fact.signed if operand is None else operand), other.signed
        span = "from {} to {}".format(*sorted([fact.year, other.year]))
        name, formula, result = self.rng.choice(
            [
                ("total", f"{a} + ({b})", a + b),
                ("difference in", f"abs({a} - ({b}))", abs(a - b)),
                ("average", f"({a} + ({b})) / 2", (a + b) / 2),
                ("ratio of", f"{a} / ({b}) * 100", round(a / b * 100, 1)),
            ]
        )
        stated = replace(verbatim(fact), value=abs(result), sign="-" if result < 0 else "")
        if name == "ratio of":
            stated = replace(stated, scale=0, currency="", percent=True)
        working = (
            f"({a:,} + {b:,}) / 2 = "
            if name == "average" and min(a, b) > 0 and self.rng.random() < 0.5
            else ""
        )
        answer = f"The {name} {fact.label} {span} was {working}{stated.text(self.rng)} [1][2]."
        citations = [cite(fact, self.rng), cite(other, self.rng)]
        return Case(answer, citations, [formula], planted=stated.digits) if result else None

    def slip(self, value: Decimal) -> Decimal:
        digits = f"{value:f}"
        at = self.rng.choice([at for at, digit in enumerate(digits) if digit != "."])
        new = self.rng.choice([digit for digit in "123456789" if digit != digits[at]])
        return Decimal(digits[:at] + new + digits[at + 1 :])

    def misstated(self, fact: Fact, value: Decimal, is_miscited: bool = False) -> Case | None:
        stated = replace(verbatim(fact), value=value)
        if stated.is_true_of(fact):
            return None
        if not is_miscited:
            return self.answer(fact, stated)
        written = fact.written.replace(verbatim(fact).digits, stated.digits)
        believed = replace(
            fact, value=value, written=written, quote=fact.quote.replace(fact.written, written)
        )
        return replace(self.answer(believed, stated), is_miscited=True) if written != fact.written else None

    def borrowed(self, fact: Fact, is_same_document: bool) -> Case | None:
        other = self.rng.choice(self.facts)
        is_apt = (other.document is fact.document) == is_same_document and other.quote != fact.quote
        return self.misstated(fact, other.value, self.rng.random() < 0.5) if is_apt else None

    def wrong_year(self, fact: Fact) -> Case | None:
        other = self.other_year(fact)
        # A year that ends early in 2023 is also called fiscal 2022, so that would be no error.
        if not other or (re.search("Jan|Feb", fact.heading) and other.year == (fact.year or 0) - 1):
            return None
        if is_also_for(fact, other.year):
            return None
        if self.rng.random() < 0.25:
            return self.two_years(fact, is_swapped=True)
        if fact.subject and str(fact.year) in fact.subject and not re.search("Jan|Feb", fact.heading):
            return self.asked(fact, other)
        return self.answer(fact, verbatim(fact), year=other.year)

    def wrong_row(self, fact: Fact) -> Case | None:
        if not (other := self.other_row(fact)):
            return None
        return self.asked(fact, other) or self.answer(fact, verbatim(fact), label=other.label)

    def wrong_sign(self, fact: Fact) -> Case | None:
        stated = verbatim(fact)
        if fact.negative and re.match(r"(?i)(net|operating) .{0,10}(loss|income|earnings)", fact.label):
            figure = replace(stated, sign="").text(self.rng)
            answer = f"It made a profit of {figure}{period(fact.year, self.rng)} [1]."
            return Case(answer, [cite(fact, self.rng)], planted=stated.digits)
        # A loss or a fall that is printed without a sign may be given one.
        words = re.sub(r"\(.*?\)", "", fact.quote if fact.words else fact.label)
        if not fact.negative and re.search(
            r"(?i)loss|decreas|declin|reduc|lower|\bused|\bless\b|deficit", words
        ):
            return None
        return self.answer(fact, replace(stated, sign="+" if fact.negative else "-"))

    def wrong_scale(self, fact: Fact) -> Case | None:
        if fact.scale is None or fact.percent:
            return None
        scale = self.rng.choice([it for it in (fact.scale - 3, fact.scale + 3) if 3 <= it <= 12])
        return self.answer(fact, replace(verbatim(fact), scale=scale))

    def wrong_currency(self, fact: Fact) -> Case | None:
        currency = self.rng.choice([sign for sign in "$€£" if sign != fact.currency])
        return self.answer(fact, replace(verbatim(fact), currency=currency)) if fact.currency else None

    def wrong_percent(self, fact: Fact) -> Case | None:
        if fact.percent:
            return self.answer(fact, replace(verbatim(fact), percent=False, currency="$", scale=6))
        stated = replace(verbatim(fact), percent=True, currency="", scale=0)
        return self.answer(fact, stated) if fact.currency and fact.value < 100 else None

    def wrong_company(self, fact: Fact) -> Case | None:
        company = self.rng.choice(self.facts).document.company
        is_apt = company != fact.document.company and not fact.words
        return self.answer(fact, verbatim(fact), company=company) if is_apt else None

    def wrong_source(self, fact: Fact) -> Case | None:
        other = self.rng.choice(self.facts).document
        if any(fact.quote in block["text"] for block in other.blocks):
            return None
        case = self.answer(fact, verbatim(fact))
        case.citations[0]["source"] = other.name
        return replace(case, is_miscited=True)

    def invented_quote(self, fact: Fact) -> Case:
        case = self.answer(fact, verbatim(fact))
        case.citations[0]["quote"] = f"{self.rng.choice(INVENTED)} {fact.written}"
        return replace(case, is_miscited=True)

    def quotation(self, fact: Fact, is_invented: bool) -> Case:
        words = self.rng.choice(INVENTED) if is_invented else fact.label or " ".join(fact.quote.split()[:5])
        answer = f"It says “{words}”, and gives {verbatim(fact).text(self.rng)} [1]."
        return Case(answer, [cite(fact, self.rng)], planted=words)

    def spelled(self, fact: Fact) -> Case | None:
        value, word = self.rng.choice(list(SPELLED.items()))
        if not fact.percent or fact.negative or abs(fact.value - value) < 5:
            return None
        return replace(self.answer(fact, verbatim(fact), figure=f"{word} percent"), planted=word)

    def wrong_marker(self, fact: Fact, marker: str) -> Case | None:
        case = self.answer(fact, verbatim(fact), marker=marker)
        # The second citation must not have the figure anywhere in its row.
        if len(case.citations) < 2 or verbatim(fact).digits in str(case.citations[1].values()):
            return None
        return replace(case, planted=marker if marker == "[7]" else case.planted)

    def wrong_result(self, fact: Fact) -> Case | None:
        if not (case := self.derived(fact)):
            return None
        wrong = f"{self.slip(Decimal(case.planted.replace(',', ''))):,f}"
        before, _, after = case.answer.rpartition(case.planted)
        return replace(case, answer=before + wrong + after, planted=wrong)

    def wrong_operand(self, fact: Fact, is_year: bool) -> Case | None:
        """Another year's or row's figure is cited, and used, as if it were the fact's."""
        other = self.other_year(fact)
        if not other:
            return None
        if is_year:
            third = next((it for it in fact.row if it.year not in (None, fact.year, other.year)), None)
            if not third or is_also_for(fact, third.year):
                return None
            return self.derived(replace(fact, heading=third.heading), other)
        row = self.other_row(fact)
        return self.derived(replace(fact, label=row.label), other) if row else None

    def mixed_scales(self, fact: Fact) -> Case | None:
        other = self.rng.choice(self.facts)
        if not (fact.scale and other.scale and fact.scale != other.scale):
            return None
        stated = replace(verbatim(fact), value=fact.value + other.value, sign="")
        answer = f"Together they come to {stated.text(self.rng)} [1][2]."
        return Case(
            answer, [cite(fact), cite(other)], [f"{fact.value} + {other.value}"], planted=stated.digits
        )

    def wrong_formula(self, fact: Fact) -> Case | None:
        case = self.derived(fact)
        is_sum = case and case.answer.startswith("The total")
        return (
            replace(case, answer=case.answer.replace("The total", "The change in", 1))
            if case and is_sum
            else None
        )


Kinds = dict[str, Callable[[Writer, Fact], Case | None]]

TRUTHS: Kinds = {
    "Verbatim": lambda w, fact: w.true(fact, "verbatim"),
    "Rounded": lambda w, fact: w.true(fact, "rounded"),
    "Rescaled": lambda w, fact: w.true(fact, "rescaled"),
    "A negative": lambda w, fact: w.true(fact) if fact.negative else None,
    "An outflow without its sign": Writer.unsigned,
    "A percentage": lambda w, fact: w.true(fact) if fact.percent else None,
    "Two years in a sentence": Writer.two_years,
    "In a list": lambda w, fact: w.true(fact, layout=as_list),
    "In a table": lambda w, fact: w.true(fact, layout=as_table),
    "In a question's words": lambda w, fact: w.asked(fact, fact),
    "With quoted words": lambda w, fact: w.quotation(fact, is_invented=False),
    "Derived": Writer.derived,
}

ERRORS: Kinds = {
    "Year": Writer.wrong_year,
    "Row": Writer.wrong_row,
    "Sign": Writer.wrong_sign,
    "Scale": Writer.wrong_scale,
    "Currency": Writer.wrong_currency,
    "Percent": Writer.wrong_percent,
    "Company": Writer.wrong_company,
    "An operand's year": lambda w, fact: w.wrong_operand(fact, is_year=True),
    "An operand's row": lambda w, fact: w.wrong_operand(fact, is_year=False),
    "A sum of two scales": Writer.mixed_scales,
    "Words in quotation marks": lambda w, fact: w.quotation(fact, is_invented=True),
    "A figure in words": Writer.spelled,
    "A digit in the answer": lambda w, fact: w.misstated(fact, w.slip(fact.value)),
    "A digit in the citation too": lambda w, fact: w.misstated(fact, w.slip(fact.value), is_miscited=True),
    "A figure from elsewhere in the document": lambda w, fact: w.borrowed(fact, is_same_document=True),
    "A figure from another document": lambda w, fact: w.borrowed(fact, is_same_document=False),
    "A citation of another document": Writer.wrong_source,
    "An invented quote": Writer.invented_quote,
    "Another citation's marker": lambda w, fact: w.wrong_marker(fact, "[2]"),
    "A marker of no citation": lambda w, fact: w.wrong_marker(fact, "[7]"),
    "A result": Writer.wrong_result,
    "A miscopied operand": lambda w, fact: w.derived(fact, operand=w.slip(fact.value)),
    "The formula": Writer.wrong_formula,
}
