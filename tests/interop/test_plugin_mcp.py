"""The bundled `mcp` plugin, against servers made with the official Python SDK."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import httpx
import pytest
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolResult, ListToolsResult, TextContent, Tool, ToolAnnotations
from pydantic import Field, create_model
from starlette.responses import PlainTextResponse

from rounds import configure
from scripted import ScriptedModel, until
from served import served

TOKENS = {"HARBOUR_TOKEN": "tide-4471-gull", "LEDGER_TOKEN": "ink-9023-wren"}
#: A little more than the time for which a list of tools is reused.
LIST_LIFETIME = 5.5


@contextmanager
def serving(app: Any, token: str, only_version: str | None = None) -> Iterator[str]:
    """Serves `app` on loopback to those who have the token, and gives its origin."""

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = {name.decode(): value.decode() for name, value in scope.get("headers", [])}
        if scope["type"] == "http" and headers.get("authorization") != f"Bearer {token}":
            await PlainTextResponse("no entry", 401)(scope, receive, send)
        elif scope["type"] == "http" and only_version not in (None, headers.get("mcp-protocol-version")):
            await PlainTextResponse("unsupported version", 400)(scope, receive, send)
        else:
            await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(guarded, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started, lambda: "the server did not start")
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def harbour() -> MCPServer:
    server = MCPServer("harbour", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def fee(
        port: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Port"})], ctx: Context
    ) -> int:
        """The mooring fee at a port."""
        await ctx.report_progress(1, 2)
        if port != "Århus":
            raise ToolError(f"no port named {port}")
        return 140

    @server.tool(name="debug.key")
    def key(ctx: Context) -> str:
        return str(ctx.request_context.request.headers["authorization"])

    return server


def ledger() -> Server:
    """Lists its three tools one to a page."""
    names = ["fee", "post", "void"]

    async def list_tools(_: Any, params: Any) -> ListToolsResult:
        page = int(params.cursor) if params and params.cursor else 0
        following = str(page + 1) if page + 1 < len(names) else None
        return ListToolsResult(
            tools=[Tool(name=names[page], input_schema={"type": "object"})], next_cursor=following
        )

    async def call_tool(_: Any, params: Any) -> CallToolResult:
        return CallToolResult(content=[TextContent(type="text", text=f"ledger ran {params.name}")])

    return Server("ledger", on_list_tools=list_tools, on_call_tool=call_tool)


def entry(origin: str, variable: str, **settings: Any) -> dict[str, Any]:
    grant = {"http": [origin], "secrets": [{"env": variable, "origin": origin, "prefix": "Bearer "}]}
    return {"use": "mcp", "config": {"url": f"{origin}/mcp"}, "grant": grant, **settings}


def use_servers(project: Path, *entries: dict[str, Any], **blocks: object) -> None:
    configure(project, tools={"custom": entries}, **blocks)


def read_only_flags(reigner: Any, project: Path) -> dict[str, bool]:
    tools = json.loads(reigner("inspect", "tools", "--json", cwd=project, env=TOKENS).stdout)["tools"]
    return {tool["name"]: tool["readonly"] for tool in tools if tool["source"] == "mcp"}


@pytest.mark.parametrize(
    ("stateless", "json_response", "only_version"),
    [
        (False, False, None),
        (False, True, None),
        (True, False, None),
        (True, True, None),
        (True, False, "2026-07-28"),
    ],
)
def test_a_servers_tools_are_called_with_the_hosts_secret(
    reigner: Any, call: Any, project: Path, stateless: bool, json_response: bool, only_version: str | None
) -> None:
    app = harbour().streamable_http_app(stateless_http=stateless, json_response=json_response)
    with serving(app, TOKENS["HARBOUR_TOKEN"], only_version) as origin:
        use_servers(project, entry(origin, "HARBOUR_TOKEN"))
        assert read_only_flags(reigner, project) == {"fee": False, "debug_key": False}
        assert call("debug_key", env=TOKENS) == {"result": "Bearer [redacted]"}

        use_servers(project, entry(origin, "HARBOUR_TOKEN", readonly=["fee"]))
        assert read_only_flags(reigner, project) == {"fee": True, "debug_key": False}
        assert call("fee", env=TOKENS, port="Århus") == {"result": 140}
        assert "no port named Bern" in call("fee", code=1, env=TOKENS, port="Bern")["error"]
        assert (
            "HTTP 401" in call("fee", code=1, env={"HARBOUR_TOKEN": "expired-token"}, port="Århus")["error"]
        )


def test_a_request_from_the_server_is_answered_at_once(reigner: Any, project: Path) -> None:
    server = MCPServer("desk", log_level="CRITICAL")

    @server.tool()
    async def ping(ctx: Context) -> str:
        # The SDK sends this on the session's stream, and an elicitation on the reply's.
        await ctx.session.send_ping()
        return "pong"

    @server.tool()
    async def confirm(ctx: Context) -> str:
        try:
            return str(await ctx.elicit("Sure?", create_model("Answer", sure=(bool, ...))))
        except MCPError as error:
            raise ToolError(str(error)) from error

    with serving(server.streamable_http_app(), TOKENS["HARBOUR_TOKEN"]) as origin:
        use_servers(project, entry(origin, "HARBOUR_TOKEN"))
        assert json.loads(reigner("tool", "call", "ping", cwd=project, env=TOKENS).stdout) == {
            "result": "pong"
        }
        declined = reigner("tool", "call", "confirm", cwd=project, env=TOKENS, code=1)
        assert "reigner does not support `elicitation/create`" in declined.stdout


def test_two_servers_share_a_project(reigner: Any, project: Path) -> None:
    with (
        serving(harbour().streamable_http_app(), TOKENS["HARBOUR_TOKEN"]) as first,
        serving(ledger().streamable_http_app(), TOKENS["LEDGER_TOKEN"]) as second,
    ):
        use_servers(project, entry(first, "HARBOUR_TOKEN"), entry(second, "LEDGER_TOKEN"))
        assert "`prefix`" in reigner("inspect", "tools", cwd=project, env=TOKENS, code=2).stderr

        chosen = entry(second, "LEDGER_TOKEN", prefix="ledger_", tools=["fee", "void"], readonly=["fee"])
        use_servers(project, entry(first, "HARBOUR_TOKEN", tools=["fee"]), chosen)
        assert read_only_flags(reigner, project) == {"fee": False, "ledger_fee": True, "ledger_void": False}
        done = reigner("tool", "call", "ledger_void", cwd=project, env=TOKENS)
        assert json.loads(done.stdout) == {"text": "ledger ran void"}


def test_a_running_reigner_sees_a_changed_list(environment: dict[str, str], project: Path) -> None:
    server = harbour()
    with (
        serving(server.streamable_http_app(), TOKENS["HARBOUR_TOKEN"]) as origin,
        ScriptedModel(lambda _: "Nothing to add.") as model,
    ):
        use_servers(project, entry(origin, "HARBOUR_TOKEN"), model=model.config)
        with served(project, environment | TOKENS) as running:

            def offered() -> set[str]:
                httpx.post(f"{running.url}/run", json={"query": "Any news?"}, trust_env=False, timeout=60)
                return {tool["function"]["name"] for tool in model.requests[-1]["tools"]} & {"fee", "tide"}

            assert offered() == {"fee"}
            server.remove_tool("fee")
            server.add_tool(lambda: "low", name="tide")
            time.sleep(LIST_LIFETIME)
            assert offered() == {"tide"}
