"""Points in the agent's loop."""

import json
from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar

from ._awaiting import MaybeAwaitable, settled
from ._json import Object, dumps
from .errors import FailedError
from .host import Context

__all__ = ["Answer", "Citation", "Event", "Plugin", "ToolCall"]

T = TypeVar("T", "ToolCall", "Answer", "Citation", "Context")


@dataclass
class ToolCall:
    """A call of a tool, before or after it runs."""

    id: str
    name: str
    #: The only field that a hook can change.
    args: Object
    #: These three are known only in `after_tool_call`.
    truncated: bool = False
    cached: bool = False
    duration_ms: float | None = None


@dataclass
class Answer:
    """The answer, before the host checks its citations."""

    text: str


@dataclass
class Citation:
    """As shown and stored. A hook cannot change its source, number or grounding."""

    value: Any
    quote: str


class Event(SimpleNamespace):
    """An event of the session log, with its fields as attributes."""


class Plugin:
    """Subclass this and override the hooks you need, with `def` or `async def`. Only those are called.

    The first four transform: they return the value, changed or not, and an exception ends the run.
    The rest observe: an exception is logged, and the run goes on.
    """

    #: For your own use. The host names a plugin by its manifest.
    name: ClassVar[str] = ""

    def before_tool_call(self, call: ToolCall, state: Context) -> MaybeAwaitable[ToolCall]:
        """Raise `DeniedError` to refuse this one call."""
        return call

    def after_tool_call(self, call: ToolCall, result: Any, state: Context) -> Any:
        """Sees the whole result, before it is cut to fit."""
        return result

    def on_final_answer(self, answer: Answer, state: Context) -> MaybeAwaitable[Answer]:
        """Sees the answer before the reader does."""
        return answer

    def on_citation(self, citation: Citation, state: Context) -> MaybeAwaitable[Citation]:
        """Sees each citation that the host accepted."""
        return citation

    def on_compaction(self, event: Event, state: Context) -> MaybeAwaitable[None]:
        """The history was shortened: `level` and `tokens_freed`."""
        return None

    def on_error(self, error: Event, state: Context) -> MaybeAwaitable[None]:
        """A round ended with no answer: `error` and `recoverable`."""
        return None

    def on_oracle_escalation(self, event: Event, state: Context) -> MaybeAwaitable[None]:
        """The oracle takes the next turn: `reason`, `from_model` and `to_model`."""
        return None

    def on_steering(self, event: Event, state: Context) -> MaybeAwaitable[None]:
        """The user added to a running round: `message` and `mode`."""
        return None


POINTS = [name for name in vars(Plugin) if name.startswith(("before_", "after_", "on_"))]


def subscriptions(plugin: type[Plugin]) -> list[str]:
    return [point for point in POINTS if getattr(plugin, point) is not getattr(Plugin, point)]


async def handle(plugin: Plugin, point: str, payload: str, context: Context) -> str | None:
    """Runs one hook on its JSON payload. Returns the JSON that replaces the value, if it may be replaced."""
    hook = getattr(plugin, point)
    event = json.loads(payload)

    async def transformed(kind: type[T]) -> T:
        result = await settled(hook(record(kind, event), context))
        if not isinstance(result, kind):
            raise FailedError(
                f"`{point}` returned {type(result).__name__}, but must return the {kind.__name__}"
            )
        return result

    match point:
        case "before_tool_call":
            return dumps((await transformed(ToolCall)).args)
        case "after_tool_call":
            result = await settled(hook(record(ToolCall, event), event["result"], context))
            if result is None and event["result"] is not None:
                raise FailedError("`after_tool_call` returned None, but must return the result")
            return dumps(result)
        case "on_final_answer":
            return dumps(await transformed(Answer))
        case "on_citation":
            return dumps(await transformed(Citation))
        case _:
            await settled(hook(Event(**event), context))
            return None


def record(kind: type[T], values: Object) -> T:
    """Makes a dataclass from a JSON object, ignoring any keys that a later host may add."""
    return kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})
