"""Checks a request body against the types that a vendor's own SDK gives it, and refuses unknown keys.

OpenAI and Anthropic use TypedDicts, which pydantic checks too loosely, so they are walked here.
"""

import collections.abc
import functools
import json
import types
import typing
import warnings
from collections.abc import Callable
from typing import Any

import pydantic
import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as genai
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from rounds import Json

WRAPPERS = (typing.Annotated, typing.Required, typing.NotRequired, typing_extensions.ReadOnly)


def faults(value: Any, hint: Any, path: str = "body") -> list[str]:
    """Each way in which the JSON `value` is not a `hint`."""
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    wrong = [f"{path}: {json.dumps(value)[:60]} is not {str(hint)[:80]}"]
    if hint in (object, Any):
        return []
    if isinstance(hint, typing_extensions.TypeAliasType):
        return faults(value, hint.__value__, path)
    if origin in WRAPPERS:
        return faults(value, args[0], path)
    if origin in (typing.Union, types.UnionType):
        return min((faults(value, option, path) for option in args), key=_distance)
    if origin is typing.Literal:
        return [] if any(type(value) is type(option) and value == option for option in args) else wrong
    if typing_extensions.is_typeddict(hint):
        return _field_faults(value, hint, path) if isinstance(value, dict) else wrong
    if origin in (dict, collections.abc.Mapping):
        if not isinstance(value, dict):
            return wrong
        return [fault for key, item in value.items() for fault in faults(item, args[1], f"{path}.{key}")]
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        if not isinstance(value, list):
            return wrong
        return [fault for n, item in enumerate(value) for fault in faults(item, args[0], f"{path}[{n}]")]
    # Any other class, such as a model that the SDK would serialise, matches no JSON value.
    return [] if type(value) is hint or (hint is float and type(value) is int) else wrong


def _distance(found: list[str]) -> tuple[bool, bool, int, int]:
    """Ranks a union's members, so that the faults reported are those of the one that was meant."""
    places = [fault.split(":")[0] for fault in found]
    other_kind = any(place.endswith((".type", ".role")) for place in places)
    return bool(found), other_kind, -min(map(len, places), default=0), len(found)


@functools.cache
def _hints(typed_dict: Any) -> dict[str, Any]:
    return typing_extensions.get_type_hints(typed_dict, include_extras=True)


def _field_faults(value: Json, typed_dict: Any, path: str) -> list[str]:
    hints, found = _hints(typed_dict), []
    for key, hint in hints.items():
        if key in value:
            found += faults(value[key], hint, f"{path}.{key}")
        elif typing.get_origin(hint) is typing.Required:
            found.append(f"{path}.{key}: missing")
    return found + [f"{path}.{key}: unknown key" for key in value if key not in hints]


class _GeminiBody(pydantic.BaseModel, extra="forbid"):
    """The SDK has a type for each part of the body, but none for the whole."""

    contents: list[genai.Content]
    system_instruction: genai.Content | None = pydantic.Field(None, alias="systemInstruction")
    tools: list[genai.Tool] | None = None
    tool_config: genai.ToolConfig | None = pydantic.Field(None, alias="toolConfig")
    generation_config: genai.GenerationConfig | None = pydantic.Field(None, alias="generationConfig")


def _gemini_faults(body: Json) -> list[str]:
    # The SDK only warns of a value that its enum lacks.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            _GeminiBody.model_validate_json(json.dumps(body))
        except pydantic.ValidationError as error:
            return [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
    return [str(warning.message) for warning in caught]


#: The faults in a streaming request's body, by provider.
CHECKERS: dict[str, Callable[[Json], list[str]]] = {
    "openai": lambda body: faults(body, ResponseCreateParamsStreaming),
    "openai_compatible": lambda body: faults(body, CompletionCreateParamsStreaming),
    "anthropic": lambda body: faults(body, MessageCreateParamsStreaming),
    "gemini": _gemini_faults,
}
