"""Search on PostgreSQL and OpenSearch: its quality beside one machine's, and its speed and size.

It starts both servers with tests/cluster/servers, unless that script's variables are set. It needs GNU time.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from harness import ROOT, extract_only_a_summary, new_project, reigner
from quality import name, records, search
from speed import SECTIONS, WORDS, show, texts

POSTGRES, OPENSEARCH = "TEST_POSTGRES_URL", "TEST_OPENSEARCH_URL"
MIB = 2**20
# The size to which the last two measurements are extrapolated.
EXTRAPOLATED = 100_000_000
# How many queries run before any is timed, so that the JVM has compiled its search code.
WARM_UP = 150

# Numbers by what they count.
Figures = dict[str, float]


@contextmanager
def servers() -> Iterator[None]:
    if POSTGRES in os.environ:
        yield
        return
    script = ROOT / "tests/cluster/servers"
    # A larger buffer means fewer segments to merge.
    os.environ.setdefault("OPENSEARCH_HEAP", "4g")
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run([script, "start", folder], check=True)
            for line in Path(folder, "env").read_text().splitlines():
                variable, value = line.removeprefix("export ").split("=", 1)
                os.environ[variable] = value.strip("'")
            yield
        finally:
            subprocess.run([script, "stop", folder], check=True)


def use_cluster(project: Path) -> None:
    new_project(project)
    config = project / "reigner.yaml"
    lines = [line for line in config.read_text().splitlines() if not line.startswith("name:")]
    storage = f"storage: {{ postgres_url_env: {POSTGRES}, opensearch_url_env: {OPENSEARCH} }}"
    config.write_text("\n".join([f"name: bench-{uuid.uuid4().hex}", *lines, storage, ""]))


def opensearch(path: str, method: str = "GET") -> Any:
    request = urllib.request.Request(f"{os.environ[OPENSEARCH]}/{path}", method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


@contextmanager
def processor_time() -> Iterator[list[float]]:
    """When the block ends, the list has the seconds that its commands took, and those that OpenSearch did."""

    def now() -> list[float]:
        # OpenSearch renews its figure once a second.
        time.sleep(1.1)
        nodes = opensearch("_nodes/stats/process")["nodes"].values()
        times = os.times()
        theirs = sum(node["process"]["cpu"]["total_in_millis"] for node in nodes) / 1000
        return [times.children_user + times.children_system, theirs]

    before = now()
    spent: list[float] = []
    yield spent
    spent.extend(end - start for start, end in zip(before, now(), strict=True))


def database_bytes() -> int:
    prefix = os.environ.get("CLUSTER_PREFIX", ROOT / "target/cluster")
    psql = shutil.which("psql") or f"{prefix}/bin/psql"
    query = "SELECT pg_database_size(current_database())"
    return int(subprocess.check_output([psql, "-XAtc", query, os.environ[POSTGRES]]))


def quality(work: Path, data: Path, filings: int | None) -> bool:
    """Whether OpenSearch finds an evidence page for within two questions of what one machine does."""
    files = sorted((data / "filings/pdfs").iterdir(), key=lambda file: file.stat().st_size)[:filings]
    cases = records(data / "filings/questions.jsonl")
    cases = [case for case in cases if case["doc"] in {file.name for file in files}]
    use_cluster(work / "cluster")
    pages, found = [], []
    for project in [work / "files", work / "cluster"]:
        raw = new_project(project)
        for file in files:
            shutil.copy(file, raw)
        results = search(project, "bm25", [case["question"] for case in cases], 10)
        pages.append([[(name(hit), hit["page"]) for hit in hits] for hits in results])
        wanted = [{(case["doc"], page) for page in case["evidence_pages"]} for case in cases]
        found.append(sum(not it.isdisjoint(hits) for it, hits in zip(wanted, pages[-1], strict=True)))
    same = sum(ours == theirs for ours, theirs in zip(*pages, strict=True))
    print(f"{len(files)} filings, {len(cases)} questions, an evidence page in the top 10:")
    print(f"  one machine {found[0]}, OpenSearch {found[1]}; the same ten pages in order for {same}")
    return abs(found[0] - found[1]) <= 2


def time_searches(project: Path, queries: Iterator[str], label: str, *options: str) -> Figures:
    command = ["search", "--json", *options]
    # OpenSearch remembers the counts that it was asked for, so no query is used twice.
    firsts, further = (list(islice(queries, count)) for count in [11, 50])
    runs = [reigner(project, *command, query) for query in firsts]
    first = statistics.median(run.seconds for run in runs)
    memory = max(run.mebibytes for run in runs)
    with processor_time() as cpu:
        each = (search_each(project, further, *options) - first) / (len(further) - 1)
    ours, theirs = (1000 * seconds / len(further) for seconds in cpu)
    print(
        f"  {label}: first result {first * 1000:.0f} ms in {memory:.0f} MiB; each further query",
        f"{each * 1000:.0f} ms (processor time: reigner {ours:.0f} ms, OpenSearch {theirs:.0f} ms)",
        flush=True,
    )
    return {
        "ms of reigner's processor time for a query": ours,
        "ms of OpenSearch's processor time for a query, over all shards": theirs,
        "MiB of reigner's memory for a search": memory,
    }


def search_each(project: Path, queries: list[str], *options: str) -> float:
    (project / "some-queries.txt").write_text("\n".join(queries))
    done = reigner(project, "search", "--json", *options, "--queries", "some-queries.txt")
    assert all(json.loads(line)["hits"] for line in done.stdout.splitlines())
    return done.seconds


def scale(project: Path, sizes: list[int]) -> None:
    """Grows one library to each size in turn. Its passages and queries are drawn as those of speed.py are."""
    use_cluster(project)
    extract_only_a_summary(project)
    raw = project / "library/raw"
    bodies = texts(sizes[-1], WORDS, seed=1)
    queries = texts(10**6, 6, seed=2)
    empty = database_bytes()
    seconds = ours = theirs = 0.0
    measured = []
    for before, passages in zip([0, *sizes], sizes, strict=False):
        for number in range(before // SECTIONS, passages // SECTIONS):
            parts = (f"## Part {part}\n\n{next(bodies)}.\n\n" for part in range(SECTIONS))
            (raw / f"note-{number}.md").write_text("".join(parts))
        with processor_time() as cpu:
            ingest = reigner(project, "ingest")
            health = json.loads(reigner(project, "inspect", "index", "--json").stdout)
            alias = health["path"].rsplit("/", 1)[1]
            settle(alias)
        seconds += ingest.seconds
        ours += cpu[0]
        theirs += cpu[1]
        assert health["documents"] == passages // SECTIONS and health["passages"] >= passages
        text = sum(file.stat().st_size for file in raw.iterdir())
        print(f"{passages:,} passages in {health['documents']:,} files of {text / MIB:.0f} MiB")
        print(f"  Ingest of the last {passages - before:,}: {show(ingest)}")
        print(f"  Of all: {seconds:.0f} s (processor time: reigner {ours:.0f} s, OpenSearch {theirs:.0f} s)")
        index = opensearch(f"{alias}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
        database = database_bytes() - empty
        for label, size in [("Index", index), ("Database", database)]:
            print(f"  {label}: {size / MIB:.0f} MiB, or {size / passages:.0f} bytes a passage", flush=True)

        search_each(project, list(islice(queries, 20 if before else WARM_UP)))
        searching = time_searches(project, queries, "Search")
        time_searches(project, queries, "Search of nine files in ten", "--in", "!note-*0.md")
        (raw / "note-0.md").write_text(f"{(raw / 'note-0.md').read_text()}Changed.\n")
        change = reigner(project, "ingest")
        print(f"  Ingest of one changed file: {show(change)}", flush=True)
        measured.append(
            {
                "GiB of index, for each copy": index / 2**30,
                "GiB of database": database / 2**30,
                "hours of reigner's processor time to ingest": ours / 3600,
                "hours of OpenSearch's processor time to ingest": theirs / 3600,
                "seconds to ingest one changed file": change.seconds,
                "MiB of reigner's memory for that": change.mebibytes,
                **searching,
            }
        )
    opensearch(next(iter(opensearch(f"{alias}/_alias"))), "DELETE")
    if len(sizes) > 1:
        print(f"Not measured: {EXTRAPOLATED:,} passages, on a straight line through the last two sizes")
        steps = (EXTRAPOLATED - sizes[-1]) / (sizes[-1] - sizes[-2])
        for label, last in measured[-1].items():
            print(f"  {last + steps * max(last - measured[-2][label], 0):,.0f} {label}")


def settle(alias: str) -> None:
    """Waits for the merges that an ingest set off, which belong to its cost and would slow the searches."""
    opensearch(f"{alias}/_flush", "POST")
    while opensearch(f"{alias}/_stats/merge")["_all"]["total"]["merges"]["current"]:
        time.sleep(1)
    # The segments that were merged stay on disk until no commit or reader has them.
    opensearch(f"{alias}/_refresh", "POST")
    opensearch(f"{alias}/_flush?force=true", "POST")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    of_quality = parts.add_parser("quality", help="evidence pages of the filings, on both")
    of_quality.add_argument("data", type=Path, help="the folder that holds filings/")
    of_quality.add_argument("--filings", type=int, help="only this many, the smallest")
    of_scale = parts.add_parser("scale", help="ingest, search and sizes")
    of_scale.add_argument("--passages", type=int, nargs="+", default=[100_000, 1_000_000])
    flags = parser.parse_args()
    with servers(), tempfile.TemporaryDirectory() as scratch:
        if flags.part == "scale":
            scale(Path(scratch), sorted(set(flags.passages)))
        elif not quality(Path(scratch), flags.data, flags.filings):
            raise SystemExit("They differ by more than two questions.")


if __name__ == "__main__":
    main()
