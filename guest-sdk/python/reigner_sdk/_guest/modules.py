"""Keeps Python source in the component's memory, so that an import works after the build.

A component is a snapshot of the interpreter. The folders it was built from are gone when it runs, and with
them every module not yet imported, among them those that the standard library itself imports late.
"""

import json
import sys
import zlib
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import NoReturn

# Parts of the standard library that cannot work in a sandbox, or that only its own tools use.
_UNUSED = {
    "ctypes", "curses", "ensurepip", "idlelib", "pydoc_data", "site-packages", "test", "tkinter", "turtle",
    "turtledemo", "venv", "_pyrepl",
}  # fmt: skip

#: Compressed source by path.
_sources: dict[str, bytes] = {}
_folders: set[str] = set()


def keep(names: Iterable[str]) -> None:
    """Keeps the standard library, and these top-level modules and packages."""
    for path in Path(json.__file__).parent.parent.iterdir():
        if path.stem not in _UNUSED:
            _keep(path)
    for name in names:
        for root in sys.path:
            _keep(Path(root, name))
            _keep(Path(root, f"{name}.py"))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder())


def _keep(path: Path) -> None:
    if path.suffix == ".py" and path.is_file():
        _sources[str(path)] = zlib.compress(path.read_bytes())
        _folders.update(map(str, path.parents))
    elif path.name.isidentifier() and path.name != "__pycache__" and path.is_dir():
        for child in path.iterdir():
            _keep(child)


class _Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        return zlib.decompress(_sources[path]) if path in _sources else super().get_data(path)

    def path_stats(self, path: str) -> NoReturn:
        raise OSError("kept source has no bytecode cache")


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        stems = [f"{folder}/{name.rpartition('.')[2]}" for folder in path or sys.path]
        for stem in stems:
            for file, locations in ((f"{stem}/__init__.py", [stem]), (f"{stem}.py", None)):
                if file in _sources:
                    loader = _Loader(name, file)
                    return spec_from_file_location(
                        name, file, loader=loader, submodule_search_locations=locations
                    )
        if portions := [stem for stem in stems if stem in _folders]:
            namespace = ModuleSpec(name, None)
            namespace.submodule_search_locations = portions
            return namespace
        return None
