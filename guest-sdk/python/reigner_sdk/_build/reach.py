"""Follows a plugin's `import` statements, wherever in a file they stand, to the code that it may need."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class Reach:
    #: Top-level modules and packages outside the standard library.
    kept: list[str]
    #: The folders that hold them, the plugin's first.
    roots: list[Path]
    #: Every name that the author's own files import. Some are attributes, and not modules.
    named: list[str]


def reach(folder: Path) -> Reach:
    kept, roots, named = [], [folder], set[str]()
    pending, seen = ["plugin"], {"plugin", "reigner_sdk", "__main__", *sys.stdlib_module_names}
    while pending:
        name = pending.pop()
        for path in _locations(name):
            kept.append(name)
            roots.append(path.parent)
            for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
                imports = set(_imports(file, ".".join(file.relative_to(path.parent).parts[:-1])))
                if path.parent == folder:
                    named |= imports
                found = {module.partition(".")[0] for module in imports} - seen
                seen |= found
                pending += sorted(found)
    return Reach(sorted(set(kept)), list(dict.fromkeys(roots)), sorted(named))


def _locations(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return [Path(location) for location in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


def _imports(file: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        # Packages ship broken examples and native code. Either is reported if it is ever imported.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            if module := ".".join(filter(None, [base, node.module])):
                yield module
                yield from (f"{module}.{alias.name}" for alias in node.names if alias.name != "*")
