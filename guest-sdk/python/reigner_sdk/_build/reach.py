"""Follows a plugin's `import` statements, wherever in a file they stand, to the code and data that it may need."""

import ast
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

#: What the standard library imports by a computed name, if it is installed.
_IMPLIED = {"zoneinfo": "tzdata"}


@dataclass
class Reach:
    #: The folders that modules were found in, the plugin's first, each with the files that were reached.
    roots: dict[Path, set[Path]]
    #: The top-level names of those modules and packages.
    modules: set[str] = field(default_factory=set)
    #: The folders of the packages.
    folders: list[Path] = field(default_factory=list)
    #: Every name that the author's own files import. Some are attributes, and not modules.
    named: set[str] = field(default_factory=set)
    #: Those that they import outside any `try` or `if`.
    required: set[str] = field(default_factory=set)


def reach(folder: Path, loaded: Iterable[str]) -> Reach:
    """`loaded` are top-level names that are known to be imported, which covers names that are computed."""
    found = Reach({folder: set()})
    seen = {"reigner_sdk", "__main__", *sys.stdlib_module_names}
    pending = {"plugin", *loaded} - seen
    while pending:
        name = min(pending)
        seen.add(name)
        for path in _locations(name):
            is_own = path.parent == folder
            folders, files = _walk(path, is_own) if path.is_dir() else ([], [path])
            # Python takes any folder for a package, even the plugin's own folder of private data.
            if is_own and not any(file.suffix == ".py" for file in files):
                continue
            found.modules.add(name)
            found.folders += folders
            found.roots.setdefault(path.parent, set()).update(files)
            for file in (file for file in files if file.suffix == ".py"):
                for module, is_required in _imports(file, ".".join(file.relative_to(path.parent).parts[:-1])):
                    top = module.partition(".")[0]
                    pending.add(_IMPLIED.get(top, top))
                    if is_own:
                        found.named.add(module)
                    if is_own and is_required:
                        found.required.add(module)
        pending -= seen
    return found


def _locations(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        locations = list(spec.submodule_search_locations)
    else:
        locations = [spec.origin] if spec and spec.origin and spec.has_location else []
    return [path for path in map(absolute, locations) if path.exists()]


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are kept, because a linked package is imported under the link's name."""
    return Path(os.path.normpath(Path(path).absolute()))


def _walk(package: Path, is_own: bool) -> tuple[list[Path], list[Path]]:
    """A package's folders and files. Hidden ones are left out, since they are where secrets are kept."""
    skipped = {"__pycache__"} if is_own else {"__pycache__", "tests"}
    folders, files = [], []
    for parent, inner, names in os.walk(package, followlinks=True):
        inner[:] = sorted(name for name in inner if name not in skipped and not name.startswith("."))
        folders.append(Path(parent))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return folders, [file for file in files if file.suffix not in (".pyc", ".pyi") and file.is_file()]


def _imports(file: Path, package: str) -> Iterator[tuple[str, bool]]:
    """Each name that `file` imports, and whether it does so outside any `try`, `with` or `if`."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        # Packages ship broken examples. One is reported if it is ever imported.
        return
    pending: list[tuple[ast.AST, bool]] = [(tree, True)]
    while pending:
        node, is_required = pending.pop()
        if isinstance(node, ast.Import):
            yield from ((alias.name, is_required) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            if module := ".".join(filter(None, [base, node.module])):
                yield module, is_required
                yield from ((f"{module}.{alias.name}", is_required) for alias in node.names if alias.name != "*")
        else:
            is_required &= not isinstance(node, ast.Try | ast.With | ast.If)
            children = ast.iter_child_nodes(node)
            pending += [(child, is_required) for child in children if not isinstance(child, ast.expr)]
