"""`serve --mcp` and `/mcp` against the official Python client, in both generations of the protocol."""

import asyncio
import json
import os
import re
import shutil
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from scripted import Json, ScriptedModel, Step
from served import served

Connect = Callable[[], AbstractAsyncContextManager[Client]]

pytestmark = pytest.mark.anyio

PAY = "# Pay\n\nJo has SSN 123-45-6789 and earns $500 a week.\n\nAl is new and earns $900 a week.\n"
VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
TOKEN = "a-token-for-tests"


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="module")
def ingested(reigner: Any, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("mcp") / "project"
    reigner("init", folder, "--recipe", "document_qa", "--model", "offline")
    (folder / "library/raw/pay.md").write_text(PAY)
    reigner("ingest", cwd=folder)
    return folder


@pytest.fixture
def project(ingested: Path, tmp_path: Path) -> Path:
    """Has one document."""
    return shutil.copytree(ingested, tmp_path / "project")


@pytest.fixture(params=[(way, mode) for way in ("stdio", "http") for mode in VERSIONS], ids="-".join)
def connect(request: pytest.FixtureRequest, project: Path, environment: dict[str, str]) -> Connect:
    """Starts a server on the project, and connects to it."""
    way, mode = request.param
    binary = os.environ["REIGNER_BIN"]
    args = ["serve", "--mcp", "-c", str(project / "reigner.yaml")]

    @asynccontextmanager
    async def on_stdio() -> AsyncIterator[Client]:
        async with Client(
            StdioServerParameters(command=binary, args=args, env=environment), mode=mode
        ) as client:
            assert client.protocol_version == VERSIONS[mode]
            yield client

    @asynccontextmanager
    async def on_http() -> AsyncIterator[Client]:
        with served(project, environment | {"REIGNER_SERVER_TOKEN": TOKEN}, "--mcp") as server:
            url = f"{server.url}/mcp"
            async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
                refused = await http.post(url, json={})
                assert (refused.status_code, refused.headers["Connection"]) == (401, "close")
                http.headers["Authorization"] = f"Bearer {TOKEN}"
                async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
                    assert client.protocol_version == VERSIONS[mode]
                    yield client

    return on_stdio if way == "stdio" else on_http


@pytest.fixture
def remembers(request: pytest.FixtureRequest) -> bool:
    """Whether the server can tell that two requests are from one client."""
    return request.node.callspec.params["connect"] != ("http", "auto")


def replace_block(project: Path, block: str) -> None:
    """Replaces the top-level block of `reigner.yaml` that `block` starts with."""
    file, kept, inside = project / "reigner.yaml", [], False
    for line in file.read_text().splitlines():
        inside = line.startswith(block.split(":")[0] + ":") or (inside and not line[:1].isalpha())
        kept += [] if inside else [line]
    file.write_text("\n".join([*kept, block, ""]))


def use_model(project: Path, model: ScriptedModel) -> None:
    replace_block(project, f"model: {json.dumps(model.config)}")


async def call(client: Client, name: str, fails: bool = False, **arguments: Any) -> Json:
    result = await client.call_tool(name, arguments)
    assert result.is_error == fails, result
    assert isinstance(result.structured_content, dict)
    return result.structured_content


async def test_a_client_searches_and_cites_through_the_hooks(
    connect: Connect, project: Path, remembers
) -> None:
    replace_block(project, r"plugins: [{use: pii_redact, config: {patterns: ['\d{3}-\d{2}-\d{4}']}}]")
    async with connect() as client:
        tools = (await client.list_tools()).tools
        assert {"ask", "bm25_search", "register_citation", "calculate"} <= {tool.name for tool in tools}
        assert all(tool.annotations and tool.annotations.read_only_hint for tool in tools)

        hit = (await call(client, "bm25_search", query="earns"))["hits"][0]
        masked = next(line for line in hit["snippet"].splitlines() if "Jo has" in line)
        first = await call(client, "register_citation", source=hit["path"], value="$500", quote=masked)
        second = await call(client, "register_citation", source=hit["path"], value="$900")
        again = await call(client, "register_citation", source=hit["path"], value="$900")
        assert [cited["number"] for cited in (first, second, again)] == (
            [1, 2, 2] if remembers else [1, 1, 1]
        )
        assert (second["grounding"], second["origin"]["line"]) == ("source", 5)
        assert await call(client, "calculate", expression="900 - 500") == {"value": 400}

        wrong = await call(
            client, "register_citation", True, source=hit["path"], value="Jo earns $501 a week"
        )
        assert "$500" in wrong["closest"]
        assert not re.search(r"-45-|\b6789\b", json.dumps([hit, first, wrong]))
        assert "query" in (await call(client, "bm25_search", True))["error"]


async def test_a_component_gives_tools_and_prompts(
    connect: Connect, project: Path, courier: Path, remembers
) -> None:
    shutil.copy(courier.with_name("medley.wasm"), project)
    replace_block(project, "tools: {custom: [./medley.wasm]}")
    replace_block(project, "role: {file: REIGNER.md, skills: [./medley.wasm]}")
    replace_block(project, "plugins: [{use: ./medley.wasm, config: {tag: T}}]")
    async with connect() as client:
        await call(client, "register_citation", True, source="echo", value="140 cm")
        assert (await call(client, "echo", text="77 ducks"))["said"] == "77 ducks <T T>"
        cited = await call(client, "register_citation", not remembers, source="echo", value="140 cm")
        assert cited.get("grounding") == ("tool" if remembers else None)
        # What one stateless request was told must not reach the next, which may be another client's.
        closest = await call(client, "register_citation", True, source="echo", value="141 cm")
        assert ("140 cm" in json.dumps(closest)) == remembers
        await call(client, "register_citation", True, source="echo", value="77 ducks")
        assert "not that word" in (await call(client, "echo", True, text="forbidden"))["error"]
        assert 200 < len(json.dumps(await call(client, "echo", text="quack ", times=1000))) < 600

        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["echoing"]
        messages = (await client.get_prompt("echoing", {"question": "How deep?"})).messages
        texts = [message.content.text for message in messages if isinstance(message.content, TextContent)]
        assert texts == ["Call echo.", "How deep?"]
        with pytest.raises(MCPError, match="unknown prompt"):
            await client.get_prompt("shouting")


async def test_ask_answers_with_sources_and_reports_progress(connect: Connect) -> None:
    steps: list[str | None] = []

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        steps.append(message)

    async with connect() as client:
        result = await client.call_tool(
            "ask", {"question": "What does Al earn?"}, progress_callback=on_progress
        )
        assert not result.is_error
        assert isinstance(result.content[0], TextContent)
        assert "$900" in result.content[0].text
        assert "pay.md, line" in result.content[0].text
        answer = result.structured_content
        assert isinstance(answer, dict)
        assert answer["sources"][0]["origin"]["file"].endswith("pay.md")
        assert "calling bm25_search" in steps

        later = await call(client, "ask", question="What does Jo earn?", session_id=answer["session_id"])
        assert later["session_id"] == answer["session_id"]
        await call(client, "ask", True, question="And Al?", session_id=answer["session_id"][:8])
        assert "empty" in (await call(client, "ask", True, question=" "))["error"]


async def test_a_slow_ask_reports_progress_and_a_cancelled_one_is_taken_up_again(connect, project, remembers):
    reached, released = threading.Event(), threading.Event()
    steps = []

    def stall(_: Json) -> Step:
        reached.set()
        released.wait(60)
        return "Nothing."

    async def on_progress(progress, total, message):
        steps.append(message)

    def logs() -> str:
        return "".join(log.read_text() for log in project.glob(".reigner/sessions/*.jsonl"))

    with ScriptedModel(stall) as model:
        use_model(project, model)
        async with connect() as client:
            question = {"question": "Anything?"}
            asking = asyncio.create_task(client.call_tool("ask", question, progress_callback=on_progress))
            assert await asyncio.to_thread(reached.wait, 60)
            assert (await call(client, "bm25_search", query="earns"))["hits"]
            async with asyncio.timeout(60):
                while len(steps) < 2 or steps[-1] != steps[-2] or "session_id" not in steps[-1]:
                    await asyncio.sleep(0.05)
                asking.cancel()
                while "cancelled: " not in logs():
                    await asyncio.sleep(0.05)
            released.set()
            await call(client, "bm25_search", query="earns")
            session = steps[-1].split()[-1]
            again = question if remembers else question | {"session_id": session}
            assert (await call(client, "ask", **again))["session_id"] == session
