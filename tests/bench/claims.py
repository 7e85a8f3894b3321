"""How many planted errors the citation checker catches, and how many true answers it flags.

`docs/performance.md` has the figures. It needs openpyxl.
"""

import argparse
import shutil
from collections import defaultdict
from itertools import islice
from pathlib import Path
from random import Random

from checker.cases import ERRORS, TRUTHS, Writer
from checker.corpora import Corpus, filings, library_documents, tatqa
from checker.hitab import hitab
from checker.running import Verdict, by_binary, by_functions
from checker.writing import Case
from harness import new_project, reigner

HUMAN = "People's own sentences and formulas"
# How many facts are drawn for each case wanted, before a kind is given up as not in the documents.
DRAWS = 200


def write_cases(corpus: Corpus, count: int, seed: int) -> list[tuple[str, Case]]:
    """Every case is written before any is checked, so that no verdict can decide which are counted."""
    cases = [(HUMAN, case) for case in corpus.human]
    for kind, write in (TRUTHS | ERRORS).items() if corpus.facts else ():
        writer = Writer(corpus.facts, Random(f"{seed} {kind}"))
        drawn = (write(writer, writer.rng.choice(corpus.facts)) for _ in range(count * DRAWS))
        cases += [(kind, case) for case in islice(filter(None, drawn), count)]
    return cases


def is_flagged(kind: str, case: Case, verdict: Verdict) -> bool:
    """Only a finding on its own words catches an error. Any finding on a true answer is an alarm."""
    findings = [finding for finding in verdict["findings"] if finding["kind"] != "uncited"]
    if kind in ERRORS:
        return bool(case.is_miscited and verdict["refusals"]) or any(
            case.planted in it["text"] for it in findings
        )
    alarms = [it for it in findings if not any(figure in it["text"] for figure in case.foreign)]
    return bool(alarms or verdict["refusals"])


def share(flags: list[bool]) -> str:
    return f"{100 * sum(flags) / len(flags):.1f}% of {len(flags)}" if flags else ""


def report(corpora: dict[str, Corpus], flags: argparse.Namespace) -> None:
    results: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for name, corpus in corpora.items():
        cases = write_cases(corpus, flags.cases, flags.seed)
        verdicts = by_functions(corpus.documents, [case for _, case in cases])
        for (kind, case), verdict in zip(cases, verdicts, strict=True):
            results[kind, name].append(is_flagged(kind, case, verdict))
            if flags.show and results[kind, name][-1] != (kind in ERRORS):
                print(f"{name}: {kind}: {case}\n    {verdict}")
        if flags.binary and name == "TAT-QA":
            sample = Random(flags.seed).sample(range(len(cases)), flags.binary)
            real = by_binary(corpus.documents, [cases[at][1] for at in sample])
            pairs = zip(sample, real, strict=True)
            agree = [
                is_flagged(*cases[at], verdict) == is_flagged(*cases[at], verdicts[at])
                for at, verdict in pairs
            ]
            print(f"The real binary agrees on {share(agree)} cases.\n")

    def row(title: str, kinds: list[str]) -> None:
        cells = [[flag for kind in kinds for flag in results[kind, name]] for name in corpora]
        print("|", " | ".join([title, *map(share, [*cells, [flag for cell in cells for flag in cell]])]), "|")

    print("|", " | ".join(["", *corpora, "All"]), "|\n|" + "---|" * (len(corpora) + 2))
    for kind in ERRORS:
        row(kind, [kind])
    row("**Errors caught**", list(ERRORS))
    for kind in TRUTHS:
        row(kind, [kind])
    row("**False alarms on generated answers**", list(TRUTHS))
    row(f"**False alarms on {HUMAN.lower()}**", [HUMAN])


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filings", type=Path, help="a folder of company filings, each named COMPANY_…")
    parser.add_argument(
        "--work", type=Path, default=Path("target/claims"), help="the project to ingest them into"
    )
    parser.add_argument("--tatqa", type=Path, help="tatqa_dataset_test_gold.json")
    parser.add_argument("--hitab", type=Path, help="a folder of HiTab's annotated workbooks")
    parser.add_argument("--half", type=int, choices=[0, 1], default=1, help="half 0 was used in development")
    parser.add_argument("--cases", type=int, default=200, help="of each kind, from each corpus")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--binary", type=int, default=0, help="also put so many cases through the real binary"
    )
    parser.add_argument("--show", action="store_true", help="print each false alarm and each miss")
    return parser


def main() -> None:
    flags = parser().parse_args()
    corpora = {}
    if flags.filings:
        shutil.copytree(flags.filings, new_project(flags.work), dirs_exist_ok=True)
        reigner(flags.work, "ingest")
        corpora["Filings"] = filings(library_documents(flags.work / "library/artifacts"), flags.half)
    if flags.tatqa:
        corpora["TAT-QA"] = tatqa(flags.tatqa, flags.half)
    if flags.hitab:
        corpora["HiTab"] = hitab(flags.hitab, flags.half)
    report(corpora, flags)


if __name__ == "__main__":
    main()
