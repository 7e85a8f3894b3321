"""Every export in one component, for `test_python.py`."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from enum import Enum
from pathlib import Path
from typing import Any, Literal

from reigner_sdk import (
    Answer,
    Block,
    Child,
    Container,
    Context,
    DeniedError,
    Document,
    MapReduceExtractor,
    OcrEngine,
    Picture,
    Plugin,
    Skill,
    Source,
    ToolCall,
    TransientError,
    Word,
    config,
    http,
    library,
    state,
    tool,
)

log = logging.getLogger("mixed")
HERE = Path(__file__).parent
RATES = (HERE / "rates.txt").read_text()
HIDDEN = {name: (HERE / name).read_text() for name in (".rates", ".env") if (HERE / name).exists()}
print("Printing at build time leaves no stale handle.")


class Unit(Enum):
    KM = "km"
    MILE = "mile"


@tool(readonly=True)
def typed(days: list[date], unit: Unit, context: Context, order: Literal["up", "down"] | None = None) -> dict:
    """Echo typed arguments.

    Args:
        days: The days to sort.
    """
    return {"days": sorted(days, reverse=order == "down"), "unit": unit.name, "round": context.round}


@tool
def fetch(url: str, body: str | None = None) -> dict:
    """Send a request."""
    response = http.get(url, params={"q": "a b&c"}) if body is None else http.post(url, json={"text": body})
    return {"status": response.status, "echo": response.raise_for_status().json()}


@tool(readonly=True)
def explode(how: Literal["bug", "transient", "exit", "wrong_type"]) -> dict:
    """Fail."""
    if how == "transient":
        raise TransientError("try later")
    if how == "exit":
        raise SystemExit(3)
    if how == "wrong_type":
        state.set("key", "not bytes")
    return {"ratio": 1 / len([])}


@tool(readonly=True)
async def late() -> dict:
    """Import inside a function, and wait on several tasks."""
    import csv
    import importlib

    import vendored
    from helpers.words import shout

    async def after(seconds: float, text: str) -> str:
        await asyncio.sleep(seconds)
        return shout(text)

    return {
        "csv": next(csv.reader(['a,"b,c"'])),
        "tasks": await asyncio.gather(after(0.02, "slow"), after(0, "quick")),
        "date": datetime.strptime("3 March 2026", "%d %B %Y").date(),
        "codec": b"\xc4\xc1".decode("koi8-r"),
        "computed": str(importlib.import_module("fractions").Fraction(2, 4)),
        "package": vendored.answer(),
    }


@tool(readonly=True)
def packed() -> dict:
    """Read what was packed, and what must differ from call to call."""
    import os
    import random
    from importlib import metadata, resources
    from zoneinfo import ZoneInfo

    from dateutil import tz

    try:
        import speedy
    except ImportError:
        speedy = None
    try:
        (HERE / "rates.txt").write_text("")
    except OSError as error:
        refusal = error.strerror
    zones = [tz.gettz("Asia/Kolkata"), ZoneInfo("Europe/Paris")]
    return {
        "times": [datetime(2026, 7, 1, tzinfo=zone).isoformat() for zone in zones],
        "version": metadata.version("vendored"),
        "data": (resources.files("vendored") / "data/units.csv").read_text(),
        "own": sorted(
            path.relative_to(HERE).as_posix() for path in HERE.rglob("*.txt") if "dist-info" not in str(path)
        ),
        "rates": RATES,
        "refusal": refusal,
        "speedy": speedy,
        "tone": os.environ.get("MIXED_TONE"),
        "random": random.random(),
    }


@tool(readonly=True)
def hidden() -> dict:
    """Give the hidden files that top-level code could read."""
    return HIDDEN


@tool
def tally(query: str) -> dict:
    """Count calls, and search the library."""
    before = state.get("calls")
    calls = int(before or b"0") + 1
    state.swap("calls", before, str(calls).encode())
    return {"calls": calls, "hits": len(library.query("bm25_search", query=query)["hits"])}


class Brevity(Skill):
    name = "brevity"
    description = "Keep answers short."
    tools_required = ("typed",)
    instructions = """
        Use one sentence.
        Then stop.
    """


class Guard(Plugin):
    async def before_tool_call(self, call: ToolCall, state: Context) -> ToolCall:
        log.warning("guard saw %s", call.name)
        if call.args.get("query") == "forbidden":
            raise DeniedError("that query is off limits")
        return replace(call, args=call.args | {"order": "down"}) if call.name == "typed" else call

    def after_tool_call(self, call: ToolCall, result: Any, state: Context) -> Any:
        return result | {"seen": True} if call.name == "typed" else result

    def on_final_answer(self, answer: Answer, state: Context) -> Answer:
        return Answer(f"{answer.text} {config()['mark']}")


class Cards(Container):
    extensions = (".CARDS",)

    def load(self, raw: bytes, source: Source) -> Document:
        return Document([Block(text, page) for page, text in enumerate(raw.decode().split("|"), 1)])

    def children(self, raw: bytes, source: Source) -> Iterator[Child]:
        if raw.startswith(b"+"):
            yield Child("card.txt", raw[1:])
            yield Child("lost.txt", error="it is torn")


class Measure(OcrEngine):
    def recognize(self, picture: Picture, languages: list[str]) -> list[list[Word]]:
        return [[Word(f"{languages[0]}:{len(picture.pixels)}", 0, 0, picture.width, picture.height, 0.5)]]


class Digest(MapReduceExtractor):
    MAP_PROMPT = "MAP {filename} {section_spec}"
    REDUCE_PROMPT = "REDUCE {section} {max_chars}"
    MAP_EXCLUDE = frozenset({"overview"})

    def identify(self, meta: dict) -> dict:
        return {"entity_id": meta["filename"].partition(".")[0], "version": 2026}

    def prompt_context(self, meta: dict) -> dict:
        return {"filename": meta["filename"]}

    async def summarize(self, sections: dict[str, str], meta: dict) -> dict[str, str]:
        reply = await self.call_model("SUMMARIZE", sections["facts"])
        return {"overview": reply["summary"]}

    def post_process(self, sections: dict[str, str], meta: dict) -> dict:
        return {"metadata.json": {"entity": meta["entity_id"], "filled": sorted(sections)}}
