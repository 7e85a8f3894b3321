"""Notes what a plugin's top-level code reads under the author's Python, so that the sandbox can be given the same."""

import os
import sys
from pathlib import Path
from typing import Any

from .reach import absolute


class Reads:
    """The files that are opened, and the folders that are listed, inside a `with` block."""

    def __init__(self) -> None:
        self.opened: set[Path] = set()
        self.listed: set[Path] = set()
        self._modules = set(sys.modules)
        self._is_on = False
        sys.addaudithook(self._note)

    def modules(self) -> set[str]:
        """The top-level names that have been imported."""
        return {name.partition(".")[0] for name in sys.modules.keys() - self._modules}

    def __enter__(self) -> None:
        self._is_on = True

    def __exit__(self, *_: object) -> None:
        self._is_on = False

    def _note(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._is_on or event not in ("open", "os.listdir", "os.scandir"):
            return
        if not isinstance(args[0], str | bytes | os.PathLike):
            return
        path = absolute(os.fsdecode(args[0]))
        if event == "open":
            self.opened.add(path)
        # A search for a module or a distribution lists every folder on the path.
        elif "importlib" not in sys._getframe(1).f_code.co_filename:
            self.listed.add(path)
