"""The generated modules. They exist only in a component, so a type checker sees them as `Any`."""

from importlib import import_module
from typing import Any


def imported(interface: str) -> Any:
    return import_module(f"wit_world.imports.{interface}")


def exported(interface: str) -> Any:
    return import_module(f"wit_world.exports.{interface}")


_types: Any = import_module("componentize_py_types")
#: The error case of a `result`, with its payload in `value`. It is frozen, so it must not pass
#: through a `contextlib.contextmanager`, which assigns to an exception's traceback.
Err = _types.Err
Ok = _types.Ok
