"""Builds a plugin's folder into a component. This runs under the author's own Python."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from .._contents import Contents, contents_of
from .._failure import describe
from ..errors import ContractError
from .reach import Reach, reach

_SDK = Path(__file__).parents[2]
_WIT = _SDK.parents[1] / "wit"
_APP = "reigner_app"
#: The package of each interface that is not in `reigner:plugin`.
_PACKAGES = {"container": "reading", "ocr": "reading"}


def main(folder: Path, componentize: str, output: Path) -> None:
    """Writes the component to `output`, or exits with the cause."""
    sys.path.insert(0, str(folder))
    contents = _contents()
    reached = reach(folder)
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary)
        _write_wit(stage / "wit", contents.exports)
        (stage / f"{_APP}.py").write_text(_app(contents.exports, reached), encoding="utf-8")
        # componentize-py writes bytecode into the folders it is given, so it gets a copy of the SDK.
        shutil.copytree(_SDK / "reigner_sdk", stage / "reigner_sdk", ignore=shutil.ignore_patterns("__pycache__"))
        command: list[str | Path] = [componentize, "--quiet", "-d", stage / "wit", "-w", "plugin"]
        command += ["componentize", _APP, "-o", output]
        for root in (stage, *reached.roots):
            command += ["-p", root]
        done = subprocess.run(command, env=os.environ | {"RUST_BACKTRACE": "0"}, check=False)
    if done.returncode != 0:
        sys.exit(
            "componentize-py could not build plugin.py. It runs Python 3.14 on WASI, which has no threads, "
            "`ssl` or `ctypes`, and loads only pure-Python packages."
        )


def _contents() -> Contents:
    try:
        module = import_module("plugin")
    except Exception as error:
        sys.exit(f"plugin.py: {describe(error)}")
    try:
        contents = contents_of(module)
    except ContractError as error:
        sys.exit(f"plugin.py: {error}")
    if contents.extractor and isinstance(getattr(contents.extractor.kind, "model", None), str):
        name = contents.extractor.kind.__name__
        print(f"warning: `{name}.model` is ignored. Set `model:` in pipeline.yaml.", file=sys.stderr)
    return contents


def _write_wit(folder: Path, exports: list[str]) -> None:
    shutil.copytree(_SDK / "wit", folder / "deps")
    shutil.copytree(_WIT, folder / "deps" / "reigner")
    items = ["include reigner:plugin/services@1.0.0;", "import wasi:http/outgoing-handler@0.2.12;"]
    items += [f"export reigner:{_PACKAGES.get(name, 'plugin')}/{name}@1.0.0;" for name in exports]
    world = f"package reigner:python;\nworld plugin {{ {' '.join(items)} }}\n"
    (folder / "world.wit").write_text(world, encoding="utf-8")


def _app(exports: list[str], reached: Reach) -> str:
    lines = ["from reigner_sdk._guest.start import start", f"exports = start({reached.kept!r}, {reached.named!r})"]
    return "\n".join(lines + [f"{name.title()} = exports.{name.title()}" for name in exports])
