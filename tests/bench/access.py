"""Search over HTTP for a user who may read 1% of the library, beside an open search of all of it.

The open search is on a server that has no users, and so checks no rule and keeps no record. It exits 1 if the
user's median is over twice that one's, or a page has a forbidden document, or is short although more of the
user's passages have a word of the query.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from harness import extract_only_a_summary, new_project, reigner, serving
from speed import SECTIONS, WORDS, texts

FOLDERS = 100
PAGE = 10
TEAM = "team-7"


class Client:
    """One MCP session."""

    def __init__(self, port: int, token: str | None = None) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)
        self.headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        if token:
            self.headers["Authorization"] = f"Bearer {token}"
        about = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
        self.send({"id": 0, "method": "initialize", "params": hello})
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> str:
        self.connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}), self.headers)
        reply = self.connection.getresponse()
        if session := reply.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return reply.read().decode()

    def search(self, query: str) -> tuple[float, list[str]]:
        """The milliseconds that it took, and the raw file of each hit."""
        params = {"name": "bm25_search", "arguments": {"query": query, "top_k": PAGE}}
        started = time.perf_counter()
        stream = self.send({"id": 1, "method": "tools/call", "params": params})
        milliseconds = (time.perf_counter() - started) * 1000
        result = json.loads(stream[stream.index("{") :].splitlines()[0])["result"]["structuredContent"]
        return milliseconds, [hit["source"] for hit in result["hits"]]


def fill(project: Path, passages: int) -> list[set[str]]:
    """Spreads each team's files through the index, and returns the words of each passage of `TEAM`."""
    raw = new_project(project)
    sections = min(SECTIONS, passages // FOLDERS)
    bodies = texts(passages, WORDS, seed=1)
    own = []
    for number in range(passages // sections):
        file = raw / f"{number // FOLDERS}/team-{number % FOLDERS}/note.md"
        file.parent.mkdir(parents=True)
        parts = [next(bodies) for _ in range(sections)]
        file.write_text("".join(f"## Part {at}\n\n{part}.\n\n" for at, part in enumerate(parts)))
        if file.parent.name == TEAM:
            own += [set(part.split()) for part in parts]
    extract_only_a_summary(project)
    reigner(project, "ingest")
    return own


def share(project: Path, shared: Path) -> dict[str, str]:
    """Makes a project with the same library and a rule for each team, and returns its users' tokens."""
    new_project(shared)
    for name in ["library", "search-index", "schema.yaml"]:
        subprocess.run(["cp", "-a", project / name, shared], check=True)
    rules = [{"path": f"*/team-{n}/**", "groups": [f"team-{n}", "all"]} for n in range(FOLDERS)]
    with (shared / "reigner.yaml").open("a") as config:
        config.write(f"\naccess: {json.dumps(rules)}\n")

    def add(group: str) -> str:
        return str(
            json.loads(reigner(shared, "user", "add", group, "--group", group, "--json").stdout)["token"]
        )

    return {"A user who may read all": add("all"), "A user who may read 1%": add(TEAM)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=500)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        project = Path(scratch) / "open"
        shared = Path(scratch) / "shared"
        own = fill(project, flags.passages)
        tokens = share(project, shared)
        clients = {"Open, with no users": Client(servers.enter_context(serving(project)).port)}
        port = servers.enter_context(serving(shared)).port
        clients |= {name: Client(port, token) for name, token in tokens.items()}
        # The clients take turns, so that a busy moment slows them alike.
        queries = list(texts(flags.queries + 1, 6, seed=2))
        rounds = [[client.search(query) for client in clients.values()] for query in queries]

    medians = []
    for name, (first, *searches) in zip(clients, zip(*rounds, strict=True), strict=True):
        times = sorted(milliseconds for milliseconds, _ in searches)
        medians.append(statistics.median(times))
        full = sum(len(files) == PAGE for _, files in searches)
        print(
            f"{name}: median {medians[-1]:.1f} ms, p95 {times[len(times) * 95 // 100]:.1f} ms, "
            f"first {first[0]:.0f} ms; {full} of {len(searches)} pages of {PAGE} are full"
        )
    pages = [searches[-1][1] for searches in rounds]
    forbidden = sum(f"/{TEAM}/" not in file for files in pages for file in files)
    matching = [sum(not words.isdisjoint(query.split()) for words in own) for query in queries]
    short = sum(len(files) < min(PAGE, count) for files, count in zip(pages, matching, strict=True))
    ratio = medians[-1] / medians[0]
    print(f"{flags.passages:,} passages: {ratio:.2f} times the open search; {forbidden} forbidden hits")
    print(f"{short} of the user's pages are short although more of their passages match")
    if ratio > 2 or forbidden or short:
        sys.exit(1)


if __name__ == "__main__":
    main()
