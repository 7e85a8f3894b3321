"""Prepares the interpreter that becomes the component. This runs once, at build time."""

from contextlib import suppress
from importlib import import_module
from types import ModuleType

from . import modules

# What the standard library imports late on common paths.
_LATE = [
    "_strptime",
    "tokenize",
    "unicodedata",
    *(f"encodings.{name}" for name in ("ascii", "cp1252", "latin_1", "utf_16", "utf_8_sig")),
]


def start(kept: list[str], preloaded: list[str]) -> ModuleType:
    """Imports the plugin, and returns the module that holds its exports."""
    modules.keep(kept)
    exports = import_module(f"{__package__}.exports")
    # A module imported now is in the snapshot. One imported later is compiled again on every call.
    for name in _LATE + preloaded:
        with suppress(Exception):
            import_module(name)
    return exports
