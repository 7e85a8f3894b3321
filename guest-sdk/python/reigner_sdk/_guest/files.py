"""Read-only files in the component's memory: the standard library's sources, and the plugin's code and data.

A component is a snapshot of the interpreter, and the folders that it was built from are gone when it runs. So
`open`, `os.stat` and their kin are replaced by functions that answer from here for the packed folders.
Imports, `pathlib`, `importlib.resources` and `importlib.metadata` all go through those.
"""

import errno
import functools
import io
import os
import posixpath
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Any, Self


@dataclass(frozen=True, slots=True)
class File:
    size: int
    #: `None` if only its name was packed.
    compressed: bytes | memoryview | None


_files: dict[str, File] = {}
#: The names in each folder.
_folders: dict[str, set[str]] = {}
#: Everything below these is answered from here. Each ends in a slash.
_roots: list[str] = []


def mount(root: str, files: dict[str, File]) -> None:
    """Makes `files`, by their paths below `root`, all that is there."""
    _roots.append(f"{root}/")
    _folders[root] = set()
    for below, file in files.items():
        path = f"{root}/{below}"
        _files[path] = file
        while path != root:
            path, name = posixpath.split(path)
            _folders.setdefault(path, set()).add(name)


def install() -> None:
    """Replaces the functions in every module that has already taken them."""
    packed: dict[Callable[..., Any], Callable[..., Any]] = {
        io.open: _open,
        os.stat: _stat,
        os.lstat: _stat,
        os.access: _access,
        os.listdir: _listdir,
        os.scandir: _Scan,
    }
    replacements = {id(real): _redirect(real, ours) for real, ours in packed.items()}
    for module in list(sys.modules.values()):
        for name, value in list(getattr(module, "__dict__", {}).items()):
            if id(value) in replacements:
                setattr(module, name, replacements[id(value)])


def _redirect(real: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(real)
    def function(*args: Any, **kwargs: Any) -> Any:
        rest = dict(kwargs)
        given = args[0] if args else rest.pop("file", None) or rest.pop("path", None)
        if isinstance(given, str | bytes | os.PathLike):
            path = posixpath.normpath(os.fsdecode(given))
            if f"{path}/".startswith(tuple(_roots)):
                return ours(path, *args[1:], **rest)
        return real(*args, **kwargs)

    # Like a built-in, this does not become a method when a class holds it.
    return staticmethod(function)


def _error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


class _Content(io.BytesIO):
    mode = "rb"
    name = ""


def _open(
    path: str,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    *_: object,
    **__: object,
) -> IO[Any]:
    if set(mode) & set("wax+"):
        raise _error(errno.EROFS, path)
    if path in _folders:
        raise _error(errno.EISDIR, path)
    compressed = _files[path].compressed if path in _files else None
    if compressed is None:
        raise FileNotFoundError(
            errno.ENOENT, "Not packed into the plugin (see `inputs` in plugin.toml)", path
        )
    content = _Content(zlib.decompress(compressed))
    content.name = path
    reader = io.BufferedReader(content)
    return reader if "b" in mode else io.TextIOWrapper(reader, encoding, errors, newline)


def _stat(path: str, **_: object) -> os.stat_result:
    if path in _folders:
        mode, size = stat.S_IFDIR | 0o555, 0
    elif path in _files:
        mode, size = stat.S_IFREG | 0o444, _files[path].size
    else:
        raise _error(errno.ENOENT, path)
    times = dict.fromkeys(("st_atime_ns", "st_mtime_ns", "st_ctime_ns"), 0)
    return os.stat_result((mode, zlib.crc32(os.fsencode(path)), 0, 1, 0, 0, size, 0, 0, 0), times)


def _access(path: str, mode: int, **_: object) -> bool:
    return (path in _files or path in _folders) and not mode & os.W_OK


def _listdir(path: str) -> list[str]:
    if path not in _folders:
        raise _error(errno.ENOTDIR if path in _files else errno.ENOENT, path)
    return sorted(_folders[path])


class _Entry:
    """As `os.DirEntry`."""

    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self.path = f"{folder}/{name}"

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.path in _folders

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self.path in _files

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return _stat(self.path)


class _Scan(Iterator[_Entry], AbstractContextManager["_Scan"]):
    """As the result of `os.scandir`."""

    def __init__(self, path: str) -> None:
        self._entries = iter([_Entry(path, name) for name in _listdir(path)])

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def close(self) -> None:
        pass
