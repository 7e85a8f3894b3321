"""How often `reigner search` finds the right page, on raw questions. docs/performance.md has the method."""

import argparse
import json
import math
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import new_project, reigner

Hits = list[dict[str, Any]]


def records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().split("\n") if line.strip()]


def search(project: Path, kind: str, questions: list[str], top_k: int) -> list[Hits]:
    config = project / "reigner.yaml"
    config.write_text(re.sub(r"type: \w+", f"type: {kind}", config.read_text()))
    reigner(project, "ingest")
    (project / "queries.txt").write_text("".join(" ".join(text.split()) + "\n" for text in questions))
    found = reigner(project, "search", "--json", "--top-k", str(top_k), "--queries", "queries.txt").stdout
    return [json.loads(line)["hits"] for line in found.split("\n") if line]


def name(hit: dict[str, Any]) -> str:
    return Path(hit["source"]).name


def terms(text: str) -> set[str]:
    """Its figures without their commas, and its words of four letters or more."""
    return set(re.findall(r"\d+(?:\.\d+)?|[a-z]{4,}", re.sub(r"(?<=\d),(?=\d)", "", text.lower())))


def page_text(artifact: Path, page: int) -> str:
    spans = json.loads(artifact.with_name("source.map.json").read_text())["spans"]
    on_page = [span for span in spans if span.get("page") == page]
    return artifact.read_bytes()[on_page[0]["start"] : on_page[-1]["end"]].decode()


def holds_evidence(project: Path, case: dict[str, Any], hits: Hits) -> bool:
    """A proxy for "a model could answer from these hits", which are those on evidence pages.

    Every evidence page is there. Of the question's and the answer's terms that such a page has, its
    snippet has every figure and nine words in ten.
    """
    wanted = terms(f"{case['question']} {case['answer']}")

    def shows_enough(hit: dict[str, Any]) -> bool:
        on_page = wanted & terms(page_text(project / "library/artifacts" / hit["path"], hit["page"]))
        lacking = on_page - terms(hit["snippet"])
        return len(lacking) <= len(on_page) / 10 and not any(term[0].isdigit() for term in lacking)

    shown = {hit["page"] for hit in hits if hit["path"].endswith("/source.md") and shows_enough(hit)}
    return shown == set(case["evidence_pages"])


def filings(data: Path, project: Path, kind: str, renamed: bool) -> Iterator[tuple[str, float]]:
    """Settings are chosen on the questions of the file's odd lines. Those of its even lines are held out."""
    raw, files = new_project(project), sorted((data / "filings/pdfs").iterdir())
    names = {file.name: f"doc{n:03}.pdf" if renamed else file.name for n, file in enumerate(files, 1)}
    for file in files:
        if not (raw / names[file.name]).exists():
            shutil.copy(file, raw / names[file.name])
    cases = records(data / "filings/questions.jsonl")
    results = search(project, kind, [case["question"] for case in cases], 10)
    evidence = [
        [hit for hit in hits if name(hit) == names[case["doc"]] and hit["page"] in case["evidence_pages"]]
        for case, hits in zip(cases, results, strict=True)
    ]
    measures = {
        "an evidence page in the top 10": [bool(hits) for hits in evidence],
        "all the evidence in the top 10's snippets (a proxy)": [
            holds_evidence(project, case, hits) for case, hits in zip(cases, evidence, strict=True)
        ],
    }
    for measure, passed in measures.items():
        for half, part in [("tuning half", passed[0::2]), ("held-out half", passed[1::2]), ("all", passed)]:
            yield f"Filings{', renamed' if renamed else ''}, {measure}: {half}", sum(part) / len(part)


def scifact(data: Path, project: Path, kind: str) -> float:
    """nDCG@10 over documents, each at the rank of its first hit."""
    raw = new_project(project)
    for paper in records(data / "scifact/corpus.jsonl"):
        (raw / f"{paper['_id']}.md").write_text(f"# {paper['title']}\n\n{paper['text']}\n")
    relevant: dict[str, set[str]] = {}
    for line in (data / "scifact/qrels/test.tsv").read_text().splitlines()[1:]:
        query, paper, _ = line.split("\t")
        relevant.setdefault(query, set()).add(f"{paper}.md")
    queries = [query for query in records(data / "scifact/queries.jsonl") if query["_id"] in relevant]
    total = 0.0
    for query, hits in zip(queries, search(project, kind, [q["text"] for q in queries], 30), strict=True):
        ranked, wanted = list(dict.fromkeys(map(name, hits)))[:10], relevant[query["_id"]]
        gain = sum(1 / math.log2(rank + 2) for rank, paper in enumerate(ranked) if paper in wanted)
        total += gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(wanted))))
    return total / len(queries)


def xquad(file: Path, project: Path, kind: str) -> float:
    """The share of questions whose own paragraph is the first hit. Each paragraph is a file."""
    raw, cases = new_project(project), []
    paragraphs = [it for article in json.loads(file.read_text())["data"] for it in article["paragraphs"]]
    for number, paragraph in enumerate(paragraphs):
        (raw / f"p{number:03}.txt").write_text(paragraph["context"])
        cases += [(asked["question"], f"p{number:03}.txt") for asked in paragraph["qas"]]
    results = search(project, kind, [question for question, _ in cases], 1)
    firsts = [name(hits[0]) if hits else None for hits in results]
    return sum(first == wanted for first, (_, wanted) in zip(firsts, cases, strict=True)) / len(cases)


def scores(data: Path, work: Path, kind: str, sets: list[str]) -> Iterator[tuple[str, float]]:
    if "filings" in sets:
        yield from filings(data, work / "filings", kind, renamed=False)
    if "renamed" in sets:
        yield from filings(data, work / "renamed", kind, renamed=True)
    if "scifact" in sets:
        yield "SciFact, nDCG@10", scifact(data, work / "scifact", kind)
    for file in sorted((data / "xquad").glob("xquad.*.json")) if "xquad" in sets else []:
        yield f"XQuAD {file.suffixes[0][1:]}, first hit", xquad(file, work / file.stem, kind)


def main() -> None:
    sets, kinds = ["filings", "renamed", "scifact", "xquad"], ["bm25", "hybrid"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds filings/, scifact/ and xquad/")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--types", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--work", type=Path, help="keep the projects here, so that a second run is quick")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for kind in flags.types:
            for label, score in scores(flags.data, flags.work or Path(scratch), kind, flags.sets):
                print(f"| {label} | {kind} | {score:.3f} |", flush=True)


if __name__ == "__main__":
    main()
