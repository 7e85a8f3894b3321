"""The Python SDK's own logic, under plain CPython, and the examples in its manual."""

import asyncio
import json
import re
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest

import reigner_sdk as sdk
from reigner_sdk import _docstring, hooks, http
from reigner_sdk._contents import contents_of
from reigner_sdk._shapes import shape_of
from reigner_sdk.testing import FakeHost, call, extract


class Size(Enum):
    SMALL = 1


class Filter(TypedDict):
    since: date
    tag: NotRequired[str]


@dataclass
class Point:
    x: int
    y: int = 0


def contents(source):
    module = ModuleType("plugin")
    exec(f"from reigner_sdk import *\n{source}", vars(module))
    return contents_of(module)


@pytest.mark.parametrize(
    ("hint", "schema", "given", "decoded"),
    [
        (int, {"type": "integer"}, 3.0, 3),
        (float, {"type": "number"}, 3, 3.0),
        (datetime, {"type": "string", "format": "date-time"}, "2026-01-02T03:04", datetime(2026, 1, 2, 3, 4)),
        (str | None, {"anyOf": [{"type": "string"}, {"type": "null"}]}, None, None),
        (Literal["a", "b"], {"type": "string", "enum": ["a", "b"]}, "b", "b"),
        (Size, {"type": "integer", "enum": [1]}, 1, Size.SMALL),
        (tuple[bool, ...], {"type": "array", "items": {"type": "boolean"}}, [True], (True,)),
        (dict[str, Size], {"type": "object"}, {"a": 1}, {"a": Size.SMALL}),
        (Annotated[str, "A city."], {"description": "A city."}, "Oslo", "Oslo"),
        (Filter, {"required": ["since"]}, {"since": "2026-01-02"}, {"since": date(2026, 1, 2)}),
        (Point, {"required": ["x"]}, {"x": 1}, Point(1)),
    ],
)
def test_a_type_gives_a_schema_and_a_value(hint, schema, given, decoded):
    shape = shape_of(hint)
    assert shape.schema.items() >= schema.items()
    value = shape.decode(given, "it")
    assert (value, type(value)) == (decoded, type(decoded))


@pytest.mark.parametrize(
    ("hint", "given", "message"),
    [
        (int, True, "`it` must be of type integer, not true"),
        (int, 1.5, "integer"),
        (list[date] | None, ["soon"], '`it[0]` must be an ISO 8601 date, not "soon"'),
        (Point, {"x": 1, "z": 2}, "`it.z` is not one of: x, y"),
        (Filter, {}, "`it.since` is required"),
    ],
)
def test_a_wrong_value_is_invalid_input(hint, given, message):
    with pytest.raises(sdk.InvalidInputError, match=re.escape(message)):
        shape_of(hint).decode(given, "it")


def test_a_docstring_describes_the_tool_and_its_parameters():
    text = """Find it.

    Slowly.

    Args:
        a (dict(x)): One,
            as in: this.
        b: Two.

    Closing prose.

    Returns:
        c: Not a parameter.
    """
    assert _docstring.parse(text) == ("Find it.\n\nSlowly.", {"a": "One, as in: this.", "b": "Two."})


HOOK = "\n def on_error(self, error, state): pass\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "nothing to export"),
        ("@tool\ndef f(a): 'Doc.'", "`a` has no type"),
        ("@tool\ndef f(*a: int): 'Doc.'", "called by name"),
        ("@tool\ndef f(a: int, /): 'Doc.'", "called by name"),
        ("@tool\ndef f(a: bytes): 'Doc.'", "no JSON form"),
        ("@tool\ndef f() -> list[int]: 'Doc.'", "must return a dict"),
        ("@tool\ndef f() -> dict: pass", "needs a description"),
        ("@tool(truncate_chars=0)\ndef f(): 'Doc.'", "above 0"),
        ("class S(Skill): name = 's'", "needs a `description`"),
        ("class P(Plugin): pass", "overrides no hook"),
        (f"class P(Plugin):{HOOK} def before_tool_calls(s): pass", "Did you mean `before_tool_call`"),
        (f"class P(Plugin):{HOOK} def __init__(self, a): pass", "needs arguments"),
        (f"class P(Plugin):{HOOK}class Q(Plugin):{HOOK}", "found P and Q"),
        ("class L(Loader):\n extensions = 'md'\n def load(s): pass", "needs `extensions`"),
        ("class E(LLMExtractor): pass", "must define `extract`"),
    ],
)
def test_a_broken_contract_names_its_fix(source, message):
    with pytest.raises(sdk.ContractError, match=message):
        contents(source)


def test_only_the_last_subclass_or_its_instance_is_exported():
    found = contents(f"class P(Plugin):{HOOK}class Q(P):\n def __init__(self, a): self.a = a\nq = Q(7)")
    assert found.exports == ["hooks"]
    assert found.hooks.instance().a == 7
    assert hooks.subscriptions(found.hooks.kind) == ["on_error"]


def test_a_transform_that_returns_nothing_fails():
    plugin = contents("class P(Plugin):\n def on_final_answer(self, answer, state): pass").hooks.instance()
    with pytest.raises(sdk.FailedError, match="must return the Answer"):
        asyncio.run(hooks.handle(plugin, "on_final_answer", '{"text": "a"}', sdk.Context()))


def test_the_host_is_out_of_reach_at_the_top_level():
    with pytest.raises(sdk.ContractError, match="only during a call"):
        contents("SETTINGS = config()")


class Asking(sdk.LLMExtractor):
    max_input_chars = 4

    def extract(self, raw, meta):
        return sdk.ExtractionResult({"sent": self.call_model("Echo.", self.raw_to_text(raw))["text"]})


@pytest.mark.parametrize(
    ("config", "outcome"),
    [
        ({}, "abcdef"),
        ({"overflow_mode": "truncate"}, "abcd"),
        ({"overflow_mode": "error", "max_input_chars": None}, "abcdef"),
        ({"overflow_mode": "error"}, sdk.InputOverflowError),
        ({"overflow_mode": "drop"}, sdk.FailedError),
        ({"max_input_chars": "ten"}, sdk.FailedError),
    ],
)
def test_config_decides_what_happens_to_a_long_text(config, outcome):
    with FakeHost(config=config, complete=lambda _, text: json.dumps({"text": text})):
        if isinstance(outcome, str):
            assert extract(Asking(), "abcdef").sections == {"sent": outcome}
        else:
            with pytest.raises(outcome):
                extract(Asking(), "abcdef")


def test_a_unit_test_gives_an_extractor_what_the_host_does():
    class Describing(sdk.Extractor):
        def extract(self, raw, meta):
            return sdk.ExtractionResult({"about": f"{meta['size_bytes']} {self.schema['entity_path']}"})

    with FakeHost():
        assert extract(Describing(), "é").sections == {"about": "2 {entity_id}/{version}"}


def test_an_override_of_reduce_gets_the_fragments():
    class Joining(sdk.MapReduceExtractor):
        def prompt_context(self, meta):
            return {"name": meta["entity_id"]}

        async def reduce(self, fragments, meta):
            return {name: "+".join(parts) for name, parts in fragments.items()}

    def host(pages, options):
        assert (options["reduce"], options["map_prompt"]) == (False, 'document {section_spec} {"a": 1}')
        return {"notes/all": pages}

    document = sdk.Document([sdk.Block("a", 1), sdk.Block("b", 2), sdk.Block("cde", 3)])
    with FakeHost(config={"map_prompt": '{name} {section_spec} {"a": 1}'}, map_reduce=host):
        result = extract(Joining(), document, sections=[{"name": "notes/*", "max_chars": 5}])
    assert result.sections == {"notes/all": "a+b+c"}


def test_a_form_and_a_query_are_escaped():
    def host(request):
        assert (request.url, request.body) == ("https://example.com/a%20b?k=1&k=%26", b"x=%C3%A9")
        return http.Response(429, b"\xe9", {"content-type": "text/plain; charset=latin-1"})

    with FakeHost(http=host):
        response = http.post(
            "https://example.com/a b#top", params={"k": [1, "&"], "no": None}, data={"x": "é"}
        )
    assert response.text == "é"
    with pytest.raises(sdk.TransientError):
        response.raise_for_status()


def example(marker):
    manual = (Path(__file__).parents[2] / "docs/sdk-python.md").read_text(encoding="utf-8")
    return contents(next(code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if marker in code))


def test_the_manuals_tools():
    days = example("def working_days_between").tools["working_days_between"]
    assert call(days, start="2026-01-01", end="2026-01-31") == {"days": 22}
    with FakeHost(config={"project": "OPS"}, http=lambda _: http.Response(200, b'{"total": 3}')):
        assert call(example("def open_tickets").tools["open_tickets"]) == {"count": 3}


def test_the_manuals_hook_and_skill(caplog):
    audit = example("class Audit").hooks.instance()
    asyncio.run(hooks.handle(audit, "on_error", '{"error": "lost", "recoverable": false}', sdk.Context()))
    assert "lost" in caplog.text
    payload = '{"id": "1", "name": "f", "args": {"a": 1}}'
    assert asyncio.run(hooks.handle(audit, "before_tool_call", payload, sdk.Context())) == '{"a": 1}'
    assert list(example("(Skill)").skills) == ["house_style"]


def test_the_manuals_extractors():
    with FakeHost(
        complete=lambda *_: '{"summary": "Short."}', map_reduce=lambda *_: {"key_concepts": "Rye."}
    ):
        single = extract(example("(LLMExtractor)").extractor.instance(), "Text.")
        whole = extract(example("(MapReduceExtractor)").extractor.instance(), "Text.")
    assert single.sections == {"document_summary": "Short."}
    assert whole.sections == {"key_concepts": "Rye.", "overview/topic_summary": "Short."}
    assert whole.json_artifacts == {"metadata.json": {"sections_filled": 2}}
