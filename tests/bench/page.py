"""Times what the web page waits for: the list of documents, a watched change, and a cited page.

python tests/bench/page.py --documents 20000 --pdfs FOLDER
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from harness import new_project, reigner, serving

IDLE_SECONDS = 10


class Server:
    def __init__(self, url: str, pid: int) -> None:
        self.url = url
        self.pid = pid

    def fetch(self, path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        with build_opener(ProxyHandler({})).open(self.url + path, data) as reply:
            return bytes(reply.read())

    def seconds(self, path: str) -> float:
        started = time.perf_counter()
        self.fetch(path)
        return time.perf_counter() - started

    def revision(self) -> object:
        return json.loads(self.fetch("/ingest"))["revision"]

    def ticks(self) -> int:
        """Its processor time so far, in hundredths of a second, on Linux."""
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]))


@contextmanager
def connected(project: Path, *flags: str) -> Iterator[Server]:
    with serving(project, *flags) as server:
        yield Server(server.url, server.pid)


def seconds_to_add(server: Server, file: Path) -> float:
    before = server.revision()
    file.write_text(f"# {file.stem}\n\nNew.\n")
    started = time.perf_counter()
    while server.revision() in (None, before):
        time.sleep(0.1)
    return time.perf_counter() - started


def library(project: Path, count: int) -> None:
    raw = new_project(project)
    for number in range(count):
        file = raw / f"team-{number % 50}" / f"note-{number}.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"# Note {number}\n\nShelf {number} holds {number % 97} tools.\n")
    reigner(project, "ingest")
    with connected(project) as server:
        first, again = server.seconds("/documents"), server.seconds("/documents")
        print(f"listing {count} documents: {first:.3f} s at first, {again:.3f} s again")
    with connected(project, "--watch") as server:
        # The first change may wait for the update with which a watch starts.
        seconds_to_add(server, raw / "first.md")
        delay = seconds_to_add(server, raw / "second.md")
        listing = server.seconds("/documents")
        print(f"a new file is in the library after {delay:.1f} s, and listed in {listing:.3f} s")
        time.sleep(1)
        ticks = server.ticks()
        time.sleep(IDLE_SECONDS)
        print(f"an idle watch took {(server.ticks() - ticks) * 10} ms of processor time in {IDLE_SECONDS} s")


def pictures(project: Path, pdfs: list[Path], question: str) -> None:
    raw = new_project(project)
    for pdf in pdfs:
        shutil.copy(pdf, raw)
    reigner(project, "ingest")
    drawn, cached = [], []
    with connected(project) as server:
        for pdf in pdfs:
            stream = server.fetch("/run", {"query": question, "scope": [pdf.name]}).decode()
            answer = json.loads(stream.rstrip().rsplit("\ndata: ", 1)[1])
            for source in answer["metadata"]["sources"][:1]:
                path = f"/sessions/{answer['session_id']}/citations/{source['number']}/page.png"
                drawn.append(server.seconds(path))
                cached.append(server.seconds(path))
    print(f"the first page, which may compile the renderer: {drawn.pop(0):.3f} s")
    print(f"{len(drawn)} more pages: median {statistics.median(drawn):.3f} s, slowest {max(drawn):.3f} s")
    print(f"from the cache: median {statistics.median(cached):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=20_000, help="how many to list; 0 skips that")
    parser.add_argument("--pdfs", type=Path, help="a folder of PDFs, of each of which one page is drawn")
    parser.add_argument("--sample", type=int, help="take only so many of them")
    parser.add_argument("--question", default="total assets", help="its first citation chooses the page")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.documents:
            library(Path(scratch, "library"), args.documents)
        if args.pdfs:
            pictures(Path(scratch, "pdfs"), sorted(args.pdfs.glob("*.pdf"))[: args.sample], args.question)


if __name__ == "__main__":
    main()
