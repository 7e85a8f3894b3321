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
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from harness import ROOT, new_project, reigner
from quality import name, records, search
from speed import SECTIONS, fill, show

POSTGRES, OPENSEARCH = "TEST_POSTGRES_URL", "TEST_OPENSEARCH_URL"
MIB = 2**20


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


def opensearch_cpu_seconds() -> float:
    nodes = opensearch("_nodes/stats/process")["nodes"].values()
    return float(sum(node["process"]["cpu"]["total_in_millis"] for node in nodes)) / 1000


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


def time_searches(project: Path, queries: Iterator[str], label: str, *options: str) -> None:
    command = ["search", "--json", *options]
    # OpenSearch remembers the counts that it was asked for, so no query is used twice.
    warm_up, firsts, further = (list(islice(queries, count)) for count in [20, 11, 50])

    def run(lines: list[str]) -> float:
        (project / "queries.txt").write_text("\n".join(lines))
        done = reigner(project, *command, "--queries", "queries.txt")
        assert all(json.loads(line)["hits"] for line in done.stdout.splitlines())
        return done.seconds

    run(warm_up)
    runs = [reigner(project, *command, query) for query in firsts]
    first = statistics.median(run.seconds for run in runs)
    cpu = opensearch_cpu_seconds()
    each = (run(further) - first) / (len(further) - 1)
    cpu = (opensearch_cpu_seconds() - cpu) / len(further)
    print(
        f"  {label}: first result {first * 1000:.0f} ms in {max(run.mebibytes for run in runs):.0f} MiB;",
        f"each further query {each * 1000:.0f} ms, and {cpu * 1000:.0f} ms of OpenSearch's processor time",
        flush=True,
    )


def scale(project: Path, passages: int) -> None:
    """The passages and queries are those of speed.py."""
    fill(project, passages // SECTIONS, SECTIONS)
    (project / "schema.yaml").write_text(
        "version: 1\nsections: [{ name: document_summary, max_chars: 200 }]\n"
    )
    use_cluster(project)
    raw = sum(file.stat().st_size for file in (project / "library/raw").iterdir())
    database, cpu = database_bytes(), opensearch_cpu_seconds()
    ingest = reigner(project, "ingest")
    cpu = opensearch_cpu_seconds() - cpu
    print(f"{passages:,} passages in {passages // SECTIONS:,} files of {raw / MIB:.0f} MiB")
    print(f"  Ingest: {show(ingest)}, and {cpu:.0f} s of OpenSearch's processor time", flush=True)
    queries = iter((project / "queries.txt").read_text().splitlines())
    time_searches(project, queries, "Search")
    time_searches(project, queries, "Search of about nine files in ten", "--in", "!note-*0.md")

    (project / "library/raw/note-0.md").write_text("## Part 0\n\nChanged.\n")
    print(f"  Ingest of one changed file: {show(reigner(project, 'ingest'))}")
    alias = json.loads(reigner(project, "inspect", "index", "--json").stdout)["path"].rsplit("/", 1)[1]
    opensearch(f"{alias}/_flush", "POST")
    index = opensearch(f"{alias}/_stats/store,segments")["_all"]["primaries"]
    for label, size in [("Index", index["store"]["size_in_bytes"]), ("Database", database_bytes() - database)]:
        print(f"  {label}: {size / MIB:.0f} MiB, or {size / passages:.0f} bytes a passage")
    print(f"  The index has {index['segments']['count']} segments", flush=True)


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
            for passages in flags.passages:
                scale(Path(scratch, str(passages)), passages)
        elif not quality(Path(scratch), flags.data, flags.filings):
            raise SystemExit("They differ by more than two questions.")


if __name__ == "__main__":
    main()
