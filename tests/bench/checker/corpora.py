"""Reads the filings and TAT-QA. Each has two halves, and half 0 was used in development."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .facts import SCALES, Document, Fact, cell_facts, markdown, sentence_facts, with_rule
from .writing import Case, cite


@dataclass
class Corpus:
    documents: list[Document] = field(default_factory=list)
    # What generated answers are about.
    facts: list[Fact] = field(default_factory=list)
    # True answers in people's own words.
    human: list[Case] = field(default_factory=list)


def library_documents(artifacts: Path) -> list[Document]:
    """The blocks that the loaders gave, with the header rows that they found."""
    documents = []
    for path in sorted(artifacts.glob("**/source.map.json")):
        text, source_map = path.with_name("source.md").read_bytes(), json.loads(path.read_text())
        header_rows = {table["start"]: table["header_rows"] for table in source_map.get("tables", [])}
        blocks = []
        for span in source_map["spans"]:
            stated = (
                {"table": {"header_rows": header_rows[span["start"]]}} if span["start"] in header_rows else {}
            )
            words = text[span["start"] : span["end"]].decode()
            blocks.append({"text": words, "page": span.get("page"), "headings": [], "locator": stated})
        documents.append(Document(path.relative_to(artifacts).parts[0], blocks))
    return documents


def filings(documents: list[Document], half: int) -> Corpus:
    for document in documents:
        document.company = re.split("[-_]", document.name)[0].capitalize().replace("3m", "3M")
    companies = sorted({document.company for document in documents})[half::2]
    corpus = Corpus(documents)
    for document in (document for document in documents if document.company in companies):
        for at, block in enumerate(document.blocks):
            if not block["text"].startswith("|"):
                corpus.facts += sentence_facts(document, block["page"], block["text"])
                continue
            lines = [
                line for line in block["text"].splitlines() if "---" not in line and line.startswith("|")
            ]
            above = [it["text"] for it in document.blocks[max(at - 3, 0) : at] if it["page"] == block["page"]]
            note = " ".join([text[-200:] for text in above if not text.startswith("|")] + lines[:3])
            scales = set(re.findall(r"(?:in |\()(thousand|million|billion)s", note.lower()))
            for fact in cell_facts(document, block["page"], lines).values():
                words = f"{fact.label} {fact.heading}"
                has_cents = re.search(r"\.\d\d", fact.written)
                if fact.currency and has_cents and re.search(r"(?i)per (common )?share", words):
                    fact.scale = 0
                elif fact.currency and len(scales) == 1 and not has_cents:
                    fact.scale = SCALES[next(iter(scales))]
                corpus.facts.append(fact)
    return corpus


def tatqa(path: Path, half: int) -> Corpus:
    """Its facts are the cells that its questions name, with the scale that its annotators gave."""
    corpus = Corpus()
    for number, context in list(enumerate(json.loads(path.read_text())))[half::2]:
        lines = markdown(context["table"]["table"])
        paragraphs = [paragraph["text"] for paragraph in context["paragraphs"]]
        # The data does not say where the table stood: here, after the paragraph that leads up to it.
        leading = [
            at for at, text in enumerate(paragraphs) if re.search(r"(?i):\s*$|follow|below", text[-160:])
        ]
        at = leading[0] + 1 if leading else len(paragraphs)
        texts = [*paragraphs[:at], with_rule(lines), *paragraphs[at:]]
        document = Document(
            f"{number}.md", [{"text": it, "page": None, "headings": [], "locator": {}} for it in texts]
        )
        corpus.documents.append(document)
        cells = cell_facts(document, None, lines)
        whole = " ".join(texts).lower()
        stated = any(f"in {scale}s" in " ".join(lines).lower() for scale in SCALES)
        named: dict[Fact, None] = {}
        for question in context["questions"]:
            places = [tuple(mapping.get("table", ())) for mapping in question.get("mappings", [])]
            facts = [cells[place] for place in places if place in cells]
            named |= dict.fromkeys(facts)
            # A few questions give another scale than the only one that their document has.
            is_scaled = question["scale"] in SCALES and (not stated or question["scale"] in whole)
            for fact in (fact for fact in facts if not fact.percent and is_scaled):
                fact.scale = SCALES[question["scale"]]
            asked = re.fullmatch(r"What (?:was|is|were|are) (the .*?)\??", question["question"].strip())
            if asked and facts and len(facts) == len(places):
                if question["answer_type"] == "span" and len(facts) == 1:
                    # A few questions are mapped to another cell than the one that their answer is from.
                    if f"{facts[0].value:f}" not in "".join(question["answer"]).replace(",", ""):
                        continue
                    facts[0].subject = "T" + asked[1][1:]
                elif question["answer_type"] == "arithmetic":
                    corpus.human += derivation(question, "T" + asked[1][1:], facts)
        corpus.facts += named
    return corpus


def derivation(question: dict[str, Any], subject: str, facts: list[Fact]) -> list[Case]:
    unit = {"": "", "percent": "%"}.get(question["scale"], f" {question['scale']}")
    markers = "".join(f"[{number}]" for number in range(1, len(facts) + 1))
    case = Case(f"{subject} was {question['answer']}{unit} {markers}.", [cite(fact) for fact in facts])
    formula = re.sub(r"[$%]| million| thousand", "", question["derivation"])
    # The data multiplies a difference or a mean of percentages by 100, though its answer does not.
    if not re.search(r"/ ?\(?-?\d*[,.]|/ ?\d\d|/ ?\(", formula):
        formula = re.sub(r" ?\* ?100$", "", formula)
    case.calculations = [formula]
    case.question = question["question"]
    return [case]
