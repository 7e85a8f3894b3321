"""Two servers on one PostgreSQL and OpenSearch under load, while one of them is killed.

Each client has one session, and sends each question to either server. A scripted model searches, cites and
answers. At the end every event that a client saw must be in its session's log, and no log may hold another's.
It exits 1 if not.

It starts both stores with tests/cluster/servers, unless that script's variables are set.
"""

import argparse
import asyncio
import json
import random
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cluster_search import servers, use_cluster
from harness import binary, reigner

Event = dict[str, Any]
# Less its citation, which a round that is asked again may have made already.
ROUND = ["user_query", "tool_call", "tool_result", "tool_call", "tool_result", "final_answer"]
PATIENCE_SECONDS = 120


def word(number: int) -> str:
    """A different word for each number, which stemming leaves alone."""
    return "z" + "".join("bcfghjkmpq"[int(digit)] for digit in str(number)) + "z"


def fee(item: int) -> str:
    return f"${100 + item}"


class Model:
    """An OpenAI endpoint. A question is `What is the fee for ITEM, asks CLIENT?`."""

    def __init__(self, items: int, seconds: float) -> None:
        self.fees = {word(item): fee(item) for item in range(items)}
        self.seconds = seconds
        self.random = random.Random(1)

    def reply(self, messages: list[Event]) -> Event:
        asked = max(at for at, it in enumerate(messages) if str(it["content"]).startswith("What is the fee"))
        *_, item, _, client = messages[asked]["content"].splitlines()[0].strip("?").replace(",", "").split()
        results = [json.loads(it["content"]) for it in messages[asked:] if it["role"] == "tool"]
        if len(results) == 2:
            answer = f"The fee is {self.fees[item]} [{results[1]['number']}], {client}."
            return {"delta": {"content": answer}, "finish_reason": "stop"}
        name, args = "bm25_search", {"query": f"fee for {item}", "top_k": 1}
        if results:
            name, args = (
                "register_citation",
                {"source": results[0]["hits"][0]["path"], "value": self.fees[item]},
            )
        function = {"name": name, "arguments": json.dumps(args)}
        call = {"index": 0, "id": f"call{len(messages)}", "type": "function", "function": function}
        return {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            choice = {"index": 0, **self.reply(json.loads(body)["messages"])}
            await asyncio.sleep(self.seconds * self.random.uniform(0.5, 1.5))
            head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n"
            writer.write(head + f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())
        except (OSError, asyncio.IncompleteReadError):
            pass  # Its server was killed.
        finally:
            writer.close()


class BusyError(Exception):
    """The session has another writer."""


async def request(port: int, path: str, body: Event | None = None) -> AsyncIterator[bytes]:
    """The lines of the reply. It asks in HTTP/1.0, so that they do not come in chunks."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**26)
    try:
        content = json.dumps(body) if body else ""
        method = "POST" if body else "GET"
        head = f"{method} {path} HTTP/1.0\r\nHost: localhost\r\nContent-Length: {len(content)}"
        writer.write(f"{head}\r\n\r\n{content}".encode())
        status = (await reader.readuntil(b"\r\n\r\n")).split()[1]
        if status == b"409":
            raise BusyError
        assert status == b"200", f"{path}: {status!r} {await reader.read()!r}"
        async for line in reader:
            yield line
    finally:
        writer.close()


async def get(port: int, path: str) -> Any:
    return json.loads(b"".join([line async for line in request(port, path)]))


@dataclass
class Client:
    name: str
    session: str | None = None
    seen: list[Event] = field(default_factory=list)

    async def ask(self, port: int, item: int) -> bool:
        """Whether it got its answer, which must then be the right one."""
        body = {"query": f"What is the fee for {word(item)}, asks {self.name}?", "session_id": self.session}
        events: list[Event] = []
        try:
            async for line in request(port, "/run", body):
                if line.startswith(b"data: ") and line.endswith(b"\n"):
                    events.append(json.loads(line[6:]))
                    self.session = self.session or events[0]["session_id"]
        except (OSError, asyncio.IncompleteReadError):
            pass
        self.seen += events
        types = [event["type"] for event in events]
        # A round that was cut off is closed at the start of the next.
        own = types[types.index("user_query") :] if "user_query" in types else []
        if own[-1:] != ["final_answer"]:
            assert "error" not in own, events
            return False
        assert [kind for kind in own if kind != "citation"] == ROUND, events
        text, metadata = events[-1]["text"], events[-1]["metadata"]
        assert fee(item) in text and self.name in text and not metadata["unsupported"], events
        return True


@dataclass
class Load:
    ports: list[int]
    doomed: asyncio.subprocess.Process
    kill_after: int
    killed_at: float | None = None
    # When each answer came, and how long after its question.
    answers: list[tuple[float, float]] = field(default_factory=list)
    # For each run that the kill cut off, the time from the kill to its answer from the other server.
    recoveries: list[float] = field(default_factory=list)

    async def drive(self, client: Client, items: list[int], delay: float) -> None:
        choose = random.Random(client.name).choice
        await asyncio.sleep(delay)
        for item in items:
            started, port = time.perf_counter(), choose(self.ports)
            async with asyncio.timeout(PATIENCE_SECONDS):
                if await client.ask(port, item):
                    self.answers.append((time.perf_counter(), time.perf_counter() - started))
                else:
                    assert self.killed_at and port not in self.ports, "a live server broke off a run"
                    await self.ask_again(client, item)
                    self.recoveries.append(time.perf_counter() - self.killed_at)
            if len(self.answers) >= self.kill_after and not self.killed_at:
                self.doomed.kill()
                self.killed_at = time.perf_counter()
                del self.ports[0]

    async def ask_again(self, client: Client, item: int) -> None:
        while True:
            try:
                assert await client.ask(self.ports[0], item), "a live server broke off a run"
                return
            except BusyError:
                await asyncio.sleep(0.05)  # PostgreSQL has yet to see that the writer is gone.


async def audit(port: int, clients: list[Client]) -> tuple[int, int]:
    """Counts the events that are lost, and those that are crossed: out of order, or with another client's."""
    logs = {}
    for session in (await get(port, "/sessions"))["sessions"]:
        logs[session["session_id"]] = (await get(port, f"/sessions/{session['session_id']}/events"))["events"]
    owners = {client.session: client.name for client in clients}
    lost = crossed = 0
    for session, log in logs.items():
        # A client that never saw its first event began another session.
        owner = owners.get(session) or log[0]["query"].strip("?").split()[-1]
        for seq, event in enumerate(log):
            said = event.get("query") or event.get("text") or owner
            crossed += event["seq"] != seq or event["session_id"] != session or owner not in said
    for client in clients:
        stored = {event["seq"]: event for event in logs.get(client.session, [])}
        lost += sum(stored.get(event["seq"]) != event for event in client.seen)
        crossed += sum(event["session_id"] != client.session for event in client.seen)
    return lost, crossed


def prepare(work: Path, items: int, model_port: int) -> list[Path]:
    """Ingests a document for each item, and returns two folders that have only the project's config."""
    project = work / "ingest"
    use_cluster(project)
    for item in range(items):
        text = f"# {word(item)}\n\nThe fee for {word(item)} is {fee(item)}.\n"
        (project / f"library/raw/{word(item)}.md").write_text(text)
    reigner(project, "ingest")
    lines = (project / "reigner.yaml").read_text().splitlines()
    url = f"http://127.0.0.1:{model_port}/v1"
    config = [line for line in lines if line.startswith(("name:", "storage:"))] + [
        f"model: {{ provider: openai_compatible, name: scripted, base_url: '{url}' }}",
        "tools: { artifacts: { root: library/artifacts, schema: schema.yaml }, search: {} }",
    ]
    folders = [work / "first", work / "second"]
    for folder in folders:
        folder.mkdir()
        (folder / "reigner.yaml").write_text("\n".join(config))
        for name in ["schema.yaml", "REIGNER.md"]:
            shutil.copy(project / name, folder)
    return folders


def describe(label: str, answers: list[tuple[float, float]], seconds: float) -> None:
    times = sorted(taken for _, taken in answers)
    if times:
        spread = f"median {statistics.median(times):.2f} s, p99 {times[len(times) * 99 // 100]:.2f} s"
        print(f"  {label}: {len(times)} runs, {len(times) / seconds:.0f} a second; {spread}")


async def run(work: Path, flags: argparse.Namespace) -> bool:
    items = flags.rounds * 10
    model = await asyncio.start_server(Model(items, flags.turn).serve, "127.0.0.1", 0, backlog=1024)
    processes, ports = [], []
    try:
        for folder in prepare(work, items, model.sockets[0].getsockname()[1]):
            command = ["serve", "--http", "--port", "0", "--json", "--max-runs", str(flags.clients)]
            process = await asyncio.create_subprocess_exec(
                binary(), *command, cwd=folder, stdout=asyncio.subprocess.PIPE
            )
            processes.append(process)
            assert process.stdout
            ports.append(json.loads(await process.stdout.readline())["port"])
        clients = [Client(word(1000 + number)) for number in range(flags.clients)]
        load = Load(ports, processes[0], kill_after=flags.clients * flags.rounds // 2)
        draw = random.Random(2)
        started = time.perf_counter()
        # They start over the length of one run, so that the kill meets runs at every step.
        plans = [
            (it, draw.sample(range(items), flags.rounds), draw.uniform(0, 3 * flags.turn)) for it in clients
        ]
        await asyncio.gather(*(load.drive(*plan) for plan in plans))
        ended = time.perf_counter()
        lost, crossed = await audit(ports[0], clients)
    finally:
        for process in processes:
            if process.returncode is None:
                process.kill()
            await process.wait()

    assert load.killed_at and load.recoveries, "the kill cut off no run. Use more clients"
    print(
        f"{flags.clients} clients, {flags.rounds} rounds each, of three model turns of about {flags.turn} s"
    )
    describe("Two servers", [it for it in load.answers if it[0] <= load.killed_at], load.killed_at - started)
    describe("After the kill", [it for it in load.answers if it[0] > load.killed_at], ended - load.killed_at)
    print(f"  {len(load.recoveries)} runs were cut off, and all answered {max(load.recoveries):.1f} s later")
    print(f"  Of {sum(len(client.seen) for client in clients):,} events, {lost} lost and {crossed} crossed")
    return lost + crossed == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=6, help="questions from each client")
    parser.add_argument("--turn", type=float, default=1.0, help="the seconds that a model turn takes")
    flags = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with servers(), tempfile.TemporaryDirectory() as scratch:
        if not asyncio.run(run(Path(scratch), flags)):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
