"""Functions that the agent may call."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, TypeVar, overload

from . import _docstring
from ._awaiting import settled
from ._json import Object
from ._shapes import Shape, object_of, shape_of
from .errors import ContractError, FailedError
from .host import Context

__all__ = ["ToolResult", "tool"]

#: What a tool returns.
ToolResult = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    readonly: bool = False,
    cache: bool = False,
    truncate_chars: int | None = None,
    description: str | None = None,
) -> Callable[[F], F]: ...
def tool(
    function: F | None = None,
    /,
    *,
    readonly: bool = False,
    cache: bool = False,
    truncate_chars: int | None = None,
    description: str | None = None,
) -> F | Callable[[F], F]:
    """Offers a function to the agent, described by its signature and docstring. It stays callable as it was.

    Args:
        readonly: The tool changes nothing. The host enforces this, and may run it alongside other reads.
        cache: A read-only tool's result may be reused for the same arguments.
        truncate_chars: The tool's own budget for a result.
        description: Replaces the docstring's.
    """

    def decorate(function: F) -> F:
        try:
            summary, notes = _docstring.parse(function.__doc__)
            arguments, contexts = _parameters(function, notes)
            options = {"cache": cache, "truncate_chars": truncate_chars}
            spec = Tool(function.__name__, description or summary, readonly, options, arguments, contexts)
        except ContractError as error:
            raise ContractError(f"tool `{function.__name__}`: {error}") from None
        vars(function)[_SPEC] = spec
        return function

    return decorate if function is None else decorate(function)


# Held in the function's `__dict__`, which `functools.wraps` carries to a decorator applied above `@tool`.
_SPEC = "__reigner_tool__"


@dataclasses.dataclass(frozen=True)
class Tool:
    """What `@tool` learned about a function."""

    name: str
    description: str
    readonly: bool
    options: Object
    arguments: Shape
    #: The parameters that take the `Context`.
    contexts: list[str]

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", self.name):
            raise ContractError("a name is at most 64 ASCII letters, digits and `_`. Rename the function")
        if not self.description:
            raise ContractError("the model needs a description. Add a docstring, or `description=`")
        budget = self.options["truncate_chars"]
        if budget is not None and (type(budget) is not int or budget < 1):
            raise ContractError("`truncate_chars` must be a whole number above 0")


def spec_of(value: object) -> Tool | None:
    spec = inspect.getattr_static(value, _SPEC, None)
    return spec if isinstance(spec, Tool) else None


async def call(function: Callable[..., Any], args: Object, context: Context) -> object:
    """Runs a `@tool` function on JSON arguments."""
    spec = spec_of(function)
    if spec is None:
        raise ContractError(f"{function!r} is not a tool. Decorate it with @tool")
    result = await settled(
        function(**spec.arguments.decode(args, ""), **dict.fromkeys(spec.contexts, context))
    )
    if not _is_object(type(result)):
        raise FailedError(f"tool `{spec.name}` returned {type(result).__name__}, but must return a dict")
    return result


def _parameters(function: Callable[..., Any], notes: dict[str, str]) -> tuple[Shape, list[str]]:
    try:
        hints = typing.get_type_hints(function, include_extras=True)
    except NameError as error:
        raise ContractError(f"{error}. Define or import it above the tool") from None
    if not _is_object(hints.get("return", Any)):
        raise ContractError('it must return a dict. Wrap the value, as in `{"value": ...}`')
    fields, required, contexts = {}, [], []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            kind = parameter.kind.description
            raise ContractError(
                f"`{name}` is {kind}, but a tool is called by name. Make it a plain parameter"
            )
        if name not in hints:
            raise ContractError(f"`{name}` has no type. Annotate it, as in `{name}: str`")
        if hints[name] is Context:
            contexts.append(name)
            continue
        try:
            shape = shape_of(hints[name])
        except ContractError as error:
            raise ContractError(f"`{name}`: {error}") from None
        if parameter.default is parameter.empty:
            required.append(name)
        else:
            shape = shape.defaulting_to(parameter.default)
        fields[name] = shape.noting(description=notes[name]) if name in notes else shape
    return object_of(fields, required), contexts


def _is_object(hint: Any) -> bool:
    """Whether a value of this type could be written as a JSON object."""
    origin = typing.get_origin(hint) or hint
    if origin in (typing.Union, UnionType):
        return all(map(_is_object, typing.get_args(hint)))
    if origin is typing.Annotated:
        return _is_object(typing.get_args(hint)[0])
    if origin is Any or not isinstance(origin, type):
        return True
    return issubclass(origin, Mapping) or dataclasses.is_dataclass(origin)
