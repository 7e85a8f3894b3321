"""Every kind of request that the binary sends, checked against the official SDKs' types.

Types say nothing of call pairing or of what one model accepts. The end-to-end suite's servers enforce those.
"""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

import pytest

from rounds import LIBRARY_TOOLS, Json, configure, events
from scripted import Step
from sdk_types import CHECKERS
from wire_formats import serve, signature

Reigner = Callable[..., CompletedProcess[str]]

#: A model of each family whose requests differ.
MODELS = [
    "openai:gpt-5.5",
    "openai:gpt-4o",
    "anthropic:claude-opus-4-7",
    "anthropic:claude-haiku-4-5",
    "gemini:gemini-3.5-flash",
    "gemini:gemini-2.5-flash",
    "openai_compatible:local",
]
KEYS = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"], "not-a-key")
SEARCH = ("bm25_search", {"query": "mooring"})
SOURCE = "harbour/v1/source.md"
#: With the keywords that some vendors' structured output lacks.
SCHEMA = {
    "type": "object",
    "properties": {
        "document_summary": {"type": "string", "maxLength": 200},
        "berths": {"type": ["integer", "null"], "minimum": 0},
        "codes": {"type": "array", "items": {"type": "string", "pattern": "^[A-Z]+$"}},
    },
    "required": ["document_summary", "berths", "codes"],
    "additionalProperties": False,
}


@dataclass
class Driver:
    reigner: Reigner
    project: Path
    provider: str
    name: str

    def run(
        self, steps: list[Step], *args: str, model: Json | None = None, **settings: object
    ) -> tuple[str, list[Json]]:
        """Returns stdout and the request bodies, having checked each."""
        with serve(self.provider, steps) as served:
            block = {"provider": self.provider, "name": self.name, "base_url": served.base_url}
            configure(self.project, model=block | (model or {}), tools=LIBRARY_TOOLS, settings=settings)
            run = self.reigner(*args, "--json", cwd=self.project, env=KEYS)
        assert len(served.requests) == len(steps)
        found = {fault for body in served.requests for fault in CHECKERS[self.provider](body)}
        if served.anthropic_versions == {"2023-06-01"} and "temperature" in (model or {}):
            # The SDK describes a later version of the API, which dropped this key.
            found.discard("body.temperature: unknown key")
        assert not found
        return run.stdout, served.requests


@pytest.fixture(scope="module")
def ingested(reigner: Reigner, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("vendors") / "project"
    reigner("init", folder, "--recipe", "document_qa", "--model", "offline")
    log = "".join(f"Buoy {n} was inspected and found sound.\n\n" for n in range(400))
    (folder / "library/raw/harbour.md").write_text(f"# Harbour\n\nA mooring costs $1,840 a year.\n\n{log}")
    reigner("ingest", cwd=folder)
    return folder


@pytest.fixture
def library(ingested: Path, tmp_path: Path) -> Path:
    return shutil.copytree(ingested, tmp_path / "project")


@pytest.fixture(params=MODELS)
def driver(request: pytest.FixtureRequest, reigner: Reigner, library: Path) -> Driver:
    return Driver(reigner, library, *request.param.split(":"))


def test_a_tool_round_and_its_resumption_replay_reasoning(driver: Driver) -> None:
    cite = ("register_citation", {"source": SOURCE, "locator": {}, "value": "$1,840"})
    steps: list[Step] = [[SEARCH, ("no_such_tool", {})], [cite], "It costs $9,999.", "It costs $1,840. [1]"]
    stdout, _ = driver.run(steps, "chat", "-p", "The cost?", nudge_interval=1)
    [answer] = events(stdout, "final_answer")
    assert answer["metadata"]["repaired"] and answer["metadata"]["usage"]["total"] == 440

    _, [body] = driver.run(["Yes."], "chat", "-p", "Sure?", "--session", answer["session_id"])
    if driver.provider != "openai_compatible":
        assert all(signature(turn) in json.dumps(body) for turn in range(1, 5))


def test_the_last_turn_forbids_tools(driver: Driver) -> None:
    _, bodies = driver.run([[SEARCH], "I cannot tell."], "chat", "-p", "The cost?", max_iterations=1)
    choices = [json.dumps(body.get("tool_choice", body.get("toolConfig", ""))).lower() for body in bodies]
    assert ['"none"' in choice for choice in choices] == [False, True]


def test_a_compacted_history_has_no_reasoning_from_before(driver: Driver) -> None:
    reads: list[Step] = [[("read_artifact_file", {"path": SOURCE, "offset": n * 3000})] for n in range(4)]
    stdout, bodies = driver.run(
        [*reads, "All is well."],
        "chat",
        "-p",
        "The buoys?",
        context_budget_tokens=6000,
        history_keep_recent=2,
    )
    turn = events(stdout, "compaction")[-1]["turn"]
    sent = json.dumps(bodies[turn])
    assert "[reigner:summary]" in sent and "read_artifact_file" in sent
    assert not any(signature(earlier) in sent for earlier in range(1, turn + 1))


def test_each_effort_and_a_temperature(driver: Driver) -> None:
    for model in [{"effort": "low"}, {"effort": "xhigh"}, {"effort": "max"}, {"temperature": 0.2}]:
        driver.run(["Hello."], "chat", "-p", "Hello?", model=model)


@pytest.fixture
def asker(guests: Path) -> Path:
    """The test guest that passes its config to the model service."""
    return guests / "asker.wasm"


def test_an_extraction_asks_for_structured_output(driver: Driver, asker: Path) -> None:
    shutil.copy(asker, driver.project)
    extractor = {"use": "./asker.wasm", "config": {"complete": {"output_schema": SCHEMA}}}
    (driver.project / "extractors/pipeline.yaml").write_text(json.dumps({"extractor": extractor}))
    reply = {"document_summary": "A harbour.", "berths": None, "codes": []}
    _, [body] = driver.run([json.dumps(reply)], "ingest", "--force")
    asked = {
        "openai": lambda: body["text"]["format"]["schema"],
        "openai_compatible": lambda: body["response_format"]["json_schema"]["schema"],
        "anthropic": lambda: body["output_config"]["format"]["schema"],
        "gemini": lambda: body["generationConfig"]["responseJsonSchema"],
    }
    assert "document_summary" in json.dumps(asked[driver.provider]())


#: Edits to a valid body's JSON, and a word that the fault must have.
SPOILERS = {
    "openai:gpt-5.5": [
        ('"input":', '"inptu": 1, "input":', "inptu"),
        ('"call_id":', '"tool_call_id":', "call_id"),
        ('"encrypted_content":', '"encrypted":', "encrypted"),
        ('"effort": "', '"effort": "very ', "effort"),
        ('"stream": true', '"stream": 1', "stream"),
    ],
    "openai_compatible:local": [
        ('"messages":', '"mesages": 1, "messages":', "mesages"),
        ('"tool_call_id":', '"call_id":', "call_id"),
        ('"role": "user"', '"role": "human"', "role"),
        ('"model": "local",', "", "model: missing"),
    ],
    "anthropic:claude-opus-4-7": [
        ('"max_tokens":', '"max_output_tokens":', "max_tokens: missing"),
        ('"tool_use_id":', '"tool_call_id":', "tool_call_id"),
        ('"signature":', '"sig":', "signature: missing"),
        ('"input_schema":', '"parameters":', "tools[0]"),
    ],
    "gemini:gemini-3.5-flash": [
        ('"contents":', '"contnets": 1, "contents":', "contnets"),
        ('"functionResponse":', '"functionResult":', "functionResult"),
        ('"thinkingLevel": "', '"thinkingLevel": "VERY_', "VERY_"),
        ('"thoughtSignature": "', '"thoughtSignature": "not base64!', "base64"),
    ],
}


@pytest.mark.parametrize("model", SPOILERS)
def test_the_checker_finds_each_spoiled_body(model: str, reigner: Reigner, library: Path) -> None:
    driver = Driver(reigner, library, *model.split(":"))
    _, [_, body] = driver.run([[SEARCH], "Done."], "chat", "-p", "The cost?", model={"effort": "low"})
    for good, bad, named in SPOILERS[model]:
        assert good in json.dumps(body)
        found = CHECKERS[driver.provider](json.loads(json.dumps(body).replace(good, bad, 1)))
        assert any(named in fault for fault in found), (bad, found)
