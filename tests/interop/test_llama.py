"""One tool-calling round against a real llama.cpp server. It runs only under `--llama`.

A small model proves the protocol and not the answer, so the assertions are on shape.
"""

import os
import shutil
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from loopback import free_port
from rounds import configure, events

pytestmark = pytest.mark.opt_in("llama")

URL, GGUF, TEMPLATE = (f"REIGNER_TEST_LLAMA_{name}" for name in ("URL", "GGUF", "TEMPLATE"))
START_SECONDS = 180


@pytest.fixture
def base_url(tmp_path: Path) -> Iterator[str]:
    """The server that the variables name, or one started for this test."""
    if url := os.environ.get(URL):
        yield url
        return
    if not os.environ.get(GGUF):
        pytest.fail(f"set {URL} to a running server's /v1 address, or {GGUF} to a model", pytrace=False)
    if not (program := shutil.which("llama-server")):
        pytest.fail(f"{GGUF} is set, but llama-server is not on PATH", pytrace=False)
    port = free_port()
    command = [program, "--model", os.environ[GGUF], "--host", "127.0.0.1", "--port", str(port), "--jinja"]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "2048", "--predict", "96", "--no-warmup"]
    if template := os.environ.get(TEMPLATE):
        command += ["--chat-template-file", template]
    log = tmp_path / "llama-server.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}", pytrace=False)
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(port: int) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


def test_a_local_model_calls_a_tool_and_answers(
    base_url: str, reigner: Callable[..., subprocess.CompletedProcess[str]], project: Path
) -> None:
    model = {"provider": "openai_compatible", "name": "local", "base_url": base_url, "temperature": 0}
    configure(project, model=model, settings={"max_iterations": 2, "timeout_seconds": 600})
    (project / "REIGNER.md").write_text("Always call the calculate tool before you answer.\n")

    question = "Use the calculate tool to work out the expression 17 * 23."
    run = reigner("chat", "--print", question, "--json", "--profile", "eval", cwd=project)
    print(run.stdout, run.stderr)

    calls, results = events(run.stdout, "tool_call"), events(run.stdout, "tool_result")
    assert calls, "the model called no tool: does its chat template support tools?"
    assert [call["call_id"] for call in calls] == [result["call_id"] for result in results]
    assert isinstance(calls[0]["args"], dict) and "failure" not in results[0]
    [answer] = events(run.stdout, "final_answer")
    assert answer["text"].strip() and answer["turn"] > calls[0]["turn"]
    usage = answer["metadata"]["usage"]
    assert usage["prompt"] > 0 and usage["completion"] > 0
    assert usage["total"] == usage["prompt"] + usage["completion"] + usage["cache_read"]
