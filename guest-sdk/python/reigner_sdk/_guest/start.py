"""Prepares the interpreter that becomes the component. All of this runs at build time.

componentize-py runs `start`, whose result every plugin shares. Each build then runs `load_plugin`.
"""

import json
import re
import sys
import traceback
import zlib
from collections.abc import Iterator
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from .._failure import describe
from . import files

# Parts of the standard library that cannot work in a sandbox, or that only its own tools use.
_UNUSED = {
    "ctypes", "curses", "ensurepip", "idlelib", "pydoc_data", "site-packages", "test", "tkinter", "turtle",
    "turtledemo", "venv", "_pyrepl",
}  # fmt: skip
# The standard library imports these inside commonly used functions.
# Importing them now puts them in the snapshot.
_LATE = [
    "_strptime",
    "tokenize",
    "unicodedata",
    *(f"encodings.{name}" for name in ("ascii", "cp1252", "latin_1", "utf_16", "utf_8_sig")),
]
_LIMITS = "The sandbox runs Python 3.14 on WASI, which has no threads, `ssl` or `ctypes`."


def start() -> ModuleType:
    """Returns the module that holds the exports."""
    library = Path(json.__file__).parent.parent
    sources = [file for path in library.iterdir() if path.stem not in _UNUSED for file in _sources(path)]
    packed = {}
    for path in sources:
        content = path.read_bytes()
        packed[str(path.relative_to(library))] = files.File(len(content), zlib.compress(content))
    files.mount(str(library), packed)
    files.install()
    sys.dont_write_bytecode = True
    for name in _LATE:
        import_module(name)
    vars(sys)["reigner_load_plugin"] = load_plugin
    return import_module(f"{__package__}.exports")


def _sources(path: Path) -> Iterator[Path]:
    if path.suffix == ".py" and path.is_file():
        yield path
    elif path.name.isidentifier() and path.name != "__pycache__" and path.is_dir():
        for child in path.iterdir():
            yield from _sources(child)


def load_plugin(pack: memoryview) -> None:
    """Imports the plugin from what `_build/pack.py` wrote. Before it raises, it prints the cause."""
    length = int.from_bytes(pack[:4], "little")
    index = json.loads(bytes(pack[4 : 4 + length]))
    contents = pack[4 + length :]
    # componentize-py gave the SDK's folder the number 0.
    roots = [f"/{number}" for number in range(1, len(index["roots"]) + 1)]
    for root, entries in zip(roots, index["roots"], strict=True):
        packed = {
            path: files.File(size, contents[start:end] if end > start else None)
            for path, (size, start, end) in entries.items()
        }
        files.mount(root, packed)
    sys.path[:] = [*(path for path in sys.path if path not in roots), *roots]
    invalidate_caches()
    try:
        import_module(f"{__package__}.exports").load()
        _preload(index)
    except BaseException as error:
        print(_explain(error, index["native"]), file=sys.stderr)
        raise
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _preload(index: dict[str, Any]) -> None:
    """A module imported now is in the snapshot. One imported later is compiled again on every call."""
    for name in index["named"]:
        try:
            import_module(name)
        except Exception as error:
            # Any other failure may be of a name that is no module, or in code that never runs.
            if name in index["required"] and _native_cause(error, index["native"]):
                raise


def _explain(error: BaseException, native: dict[str, str]) -> str:
    if module := _native_cause(error, native):
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f"{frame.filename[3:]}, line {frame.lineno}," for frame in frames if frame.filename[:3] == "/1/"
        ]
        return (
            f"{places[-1] if places else 'it'} needs the package `{native[module]}`, which has native code "
            f"({module}). The sandbox runs only pure Python, so use a package that is."
        )
    return describe(error) + (_LIMITS if isinstance(error, ImportError) else "")


def _native_cause(error: BaseException, native: dict[str, str]) -> str | None:
    """The native module whose absence caused `error`, if any."""
    link: BaseException | None = error
    while link:
        if isinstance(link, ImportError):
            # Some packages catch the first error, and raise one that only mentions the package.
            words = [] if link.name else re.findall(r"\w+", str(link))
            for module in native:
                is_named = module in (link.name, f"{link.name}.{getattr(link, 'name_from', None)}")
                if is_named or module.partition(".")[0] in words:
                    return module
        link = link.__cause__ or link.__context__
    return None
