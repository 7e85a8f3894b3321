"""Gathers all that a plugin will see of this machine into one file, which `_guest/start.py` reads.

The file is the length of an index in four bytes, the index as JSON, and then each file's content, compressed.
"""

import csv
import hashlib
import json
import sys
import zlib
from collections.abc import Iterable
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from .reach import Reach, absolute

_NATIVE = (*EXTENSION_SUFFIXES, ".so", ".pyd", ".dylib", ".dll")
#: What `importlib.metadata` reads of a distribution. The other files differ from one installation to the next.
_METADATA = ("METADATA", "PKG-INFO", "entry_points.txt", "top_level.txt", "RECORD")
#: How the name of a distribution's metadata folder ends.
_INFO = (".dist-info", ".egg-info")


class Pack:
    """The files to pack, by root: the plugin's folder, then each other folder that a module came from."""

    def __init__(self, reached: Reach, opened: set[Path]) -> None:
        self._reached = reached
        #: For each root, its files by their paths below it. `None` packs only the name.
        self._roots: dict[Path, dict[str, Path | None]] = {root: {} for root in reached.roots}
        #: The distribution of each module that is native code.
        self._native: dict[str, str] = {}
        owners = self._add_distributions(opened)
        for root, files in reached.roots.items():
            for file in files:
                below = file.relative_to(root)
                if file.name.endswith(_NATIVE):
                    parts = [*below.parts[:-1], file.name.partition(".")[0]]
                    self._native[".".join(parts)] = owners.get(parts[0], parts[0])
                else:
                    self._roots[root][below.as_posix()] = file

    def add(self, files: Iterable[Path], *, unless: tuple[str, ...] = (), with_content: bool = True) -> None:
        """Adds those of `files` that are below a root.

        A file is left out if its name, or that of a folder between it and the root, has a prefix in `unless`.
        """
        for file in files:
            holders = [root for root in self._roots if file.is_relative_to(root)]
            if not holders or not file.is_file():
                continue
            root = max(holders, key=lambda root: len(root.parts))
            below = file.relative_to(root)
            if any(part.startswith(unless) or part.endswith(("__pycache__", *_INFO)) for part in below.parts):
                continue
            if not self._roots[root].get(below.as_posix()):
                self._roots[root][below.as_posix()] = file if with_content else None

    def files(self) -> list[Path]:
        return sorted(file for files in self._roots.values() for file in files.values() if file)

    def own_data(self) -> list[str]:
        """What is packed of the plugin's own folder, apart from code and metadata."""
        own = next(iter(self._roots.values()))
        data = (path for path, file in own.items() if file and file.suffix != ".py")
        return sorted(path for path in data if not path.partition("/")[0].endswith(_INFO))

    def write(self, path: Path) -> str:
        """Returns a digest that is the same on any machine with the same files."""
        digest = hashlib.sha256()
        contents = bytearray()
        roots: list[dict[str, tuple[int, int, int]]] = []
        for files in self._roots.values():
            entries = {}
            for below, file in sorted(files.items()):
                content = _read(file) if file else b""
                start = len(contents)
                contents += zlib.compress(content) if file else b""
                entries[below] = (len(content), start, len(contents))
                digest.update(json.dumps([len(roots), below, bool(file), len(content)]).encode() + content)
            roots.append(entries)
        names = {"named": sorted(self._reached.named), "required": sorted(self._reached.required)}
        index = json.dumps({"roots": roots, "native": dict(sorted(self._native.items())), **names}).encode()
        path.write_bytes(len(index).to_bytes(4, "little") + index + contents)
        return digest.hexdigest()

    def _add_distributions(self, opened: set[Path]) -> dict[str, str]:
        """Adds the metadata of each that was reached or asked about, and returns the owner of each top-level name."""
        owners: dict[str, str] = {}
        seen = set()
        first = next(iter(self._roots.values()))
        for folder in dict.fromkeys(map(absolute, sys.path)):
            for info in sorted([*folder.glob("*.dist-info"), *folder.glob("*.egg-info")]):
                name = info.stem.partition("-")[0]
                # Python uses the first of a name on its path.
                if name.lower() in seen:
                    continue
                seen.add(name.lower())
                modules = ({name.lower()} | _top_level(info)) & self._reached.modules
                if modules or info / "METADATA" in opened:
                    owners |= dict.fromkeys(modules, name.replace("_", "-"))
                    present = [info / file for file in _METADATA if (info / file).is_file()]
                    self._roots.get(folder, first).update({f"{info.name}/{file.name}": file for file in present})
        return owners


def _top_level(info: Path) -> set[str]:
    listings = [file for file in (info / "RECORD", info / "top_level.txt") if file.is_file()]
    lines = [line for file in listings for line in file.read_text("utf-8", "replace").splitlines()]
    return {row[0].partition("/")[0].partition(".")[0] for row in csv.reader(lines) if row}


def _read(file: Path) -> bytes:
    content = file.read_bytes()
    if file.name != "RECORD" or not file.parent.name.endswith(".dist-info"):
        return content
    # Scripts, bytecode and the installer's notes depend on where and how the package was installed.
    local = (b"../", b"__pycache__/", b"-info/")
    lines = content.splitlines(keepends=True)
    return b"".join(sorted(line for line in lines if not any(mark in line for mark in local)))
