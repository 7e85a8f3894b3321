"""Turns a type annotation into a JSON Schema, and JSON into a value of that type."""

import dataclasses
import json
import typing
from collections import abc
from collections.abc import Callable
from datetime import date, datetime, time
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union

from ._json import Object, dumps
from .errors import ContractError, InvalidInputError

_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number", NoneType: "null"}
_FORMATS = {date: "date", datetime: "date-time", time: "time"}
_ARRAYS = {list: list, abc.Sequence: list, abc.Iterable: list, set: set, frozenset: frozenset, tuple: tuple}


class Shape(NamedTuple):
    schema: Object
    #: Takes the JSON value and its name for a message. Raises `InvalidInputError`.
    decode: Callable[[Any, str], Any]

    def noting(self, **keywords: object) -> "Shape":
        return self._replace(schema=self.schema | keywords)

    def defaulting_to(self, value: object) -> "Shape":
        try:
            return self.noting(default=json.loads(dumps(value)))
        except (TypeError, ValueError):
            # A sentinel or an infinity still works as a default; it only goes unmentioned.
            return self


def shape_of(hint: Any, within: tuple[type, ...] = ()) -> Shape:
    """`within` holds the records that enclose `hint`."""
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint is Any or hint is object:
        return Shape({}, lambda value, _: value)
    if origin is Annotated:
        notes = [note for note in args[1:] if isinstance(note, str)]
        shape = shape_of(args[0], within)
        return shape.noting(description=notes[0]) if notes else shape
    if origin in (typing.Required, typing.NotRequired):
        return shape_of(args[0], within)
    if origin in (Union, UnionType):
        return _union([shape_of(arg, within) for arg in args])
    if origin is Literal:
        return _choice(args)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return _choice(tuple(hint))
    if origin in _SCALARS:
        return _scalar(origin)
    if origin in _FORMATS:
        return _moment(origin)
    if origin in _ARRAYS and (origin is not tuple or args[1:] == (...,) or not args):
        return _array(_ARRAYS[origin], shape_of(args[0] if args else Any, within))
    if origin in (dict, abc.Mapping) and args[:1] in ((), (str,)):
        return _mapping(shape_of(args[1] if args else Any, within))
    if isinstance(hint, type) and (typing.is_typeddict(hint) or dataclasses.is_dataclass(hint)):
        return _record(hint, within)
    # `type X = ...` and `NewType`.
    if (aliased := getattr(hint, "__value__", None) or getattr(hint, "__supertype__", None)) is not None:
        return shape_of(aliased, within)
    raise ContractError(
        f"{hint!r} has no JSON form. Use str, int, float, bool, a date or time, a Literal, an Enum, a list, "
        "a dict with str keys, a TypedDict, a dataclass, or a union of those"
    )


def object_of(fields: dict[str, Shape], required: list[str], build: Callable[..., Any] = dict) -> Shape:
    """An object with exactly these fields, which `build` takes by keyword."""

    def decode(value: Any, name: str) -> Any:
        _expect(isinstance(value, dict), name, "an object", value)
        prefix = f"{name}." if name else ""
        if missing := [key for key in required if key not in value]:
            raise InvalidInputError(f"`{prefix}{missing[0]}` is required")
        if unknown := [key for key in value if key not in fields]:
            raise InvalidInputError(f"`{prefix}{unknown[0]}` is not one of: {', '.join(fields)}")
        return build(**{key: fields[key].decode(item, prefix + key) for key, item in value.items()})

    properties = {key: shape.schema for key, shape in fields.items()}
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return Shape(schema, decode)


def _expect(holds: bool, name: str, wanted: str, value: object) -> None:
    if not holds:
        raise _mismatch(name, wanted, value)


def _mismatch(name: str, wanted: str, value: object) -> InvalidInputError:
    return InvalidInputError(f"`{name}` must be {wanted}, not {dumps(value)[:80]}")


def _scalar(kind: type) -> Shape:
    def decode(value: Any, name: str) -> Any:
        # JSON does not tell 3 from 3.0.
        if type(value) in (int, float) and (kind is float or (kind is int and value == int(value))):
            return kind(value)
        _expect(type(value) is kind, name, f"of type {_SCALARS[kind]}", value)
        return value

    return Shape({"type": _SCALARS[kind]}, decode)


def _moment(kind: Any) -> Shape:
    def decode(value: Any, name: str) -> Any:
        try:
            return kind.fromisoformat(value)
        except (TypeError, ValueError):
            raise _mismatch(name, f"an ISO 8601 {_FORMATS[kind]}", value) from None

    return Shape({"type": "string", "format": _FORMATS[kind]}, decode)


def _choice(members: tuple[Any, ...]) -> Shape:
    values = json.loads(dumps(members))

    def decode(value: Any, name: str) -> Any:
        _expect(value in values, name, f"one of {dumps(values)}", value)
        return members[values.index(value)]

    # Some providers refuse an `enum` that has no `type`.
    kinds = {_SCALARS.get(type(value)) for value in values}
    typed = {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}
    return Shape(typed | {"enum": values}, decode)


def _union(options: list[Shape]) -> Shape:
    def decode(value: Any, name: str) -> Any:
        causes = []
        for option in options:
            try:
                return option.decode(value, name)
            except InvalidInputError as error:
                if option.schema != {"type": "null"}:
                    causes.append(str(error))
        raise InvalidInputError("; or ".join(causes))

    return Shape({"anyOf": [option.schema for option in options]}, decode)


def _array(build: Callable[[Any], Any], items: Shape) -> Shape:
    def decode(value: Any, name: str) -> Any:
        _expect(isinstance(value, list), name, "an array", value)
        return build(items.decode(item, f"{name}[{index}]") for index, item in enumerate(value))

    return Shape({"type": "array", "items": items.schema}, decode)


def _mapping(values: Shape) -> Shape:
    def decode(value: Any, name: str) -> Any:
        _expect(isinstance(value, dict), name, "an object", value)
        return {key: values.decode(item, f"{name}.{key}") for key, item in value.items()}

    return Shape({"type": "object", "additionalProperties": values.schema or True}, decode)


def _record(kind: Any, within: tuple[type, ...]) -> Shape:
    if kind in within:
        raise ContractError(f"{kind.__name__} contains itself, which not every provider accepts. Use dict")
    hints = typing.get_type_hints(kind, include_extras=True)
    if typing.is_typeddict(kind):
        # `__required_keys__` misses markers that are written in postponed annotations.
        marks = {key: typing.get_origin(hint) for key, hint in hints.items()}
        required = [
            key
            for key, mark in marks.items()
            if mark is typing.Required or (key in kind.__required_keys__ and mark is not typing.NotRequired)
        ]
    else:
        fields = [field for field in dataclasses.fields(kind) if field.init]
        hints = {field.name: hints[field.name] for field in fields}
        required = [f.name for f in fields if f.default is f.default_factory is dataclasses.MISSING]
    return object_of({key: shape_of(hint, (*within, kind)) for key, hint in hints.items()}, required, kind)
