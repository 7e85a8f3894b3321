"""The steps of a build that run under the author's own Python."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from .._contents import Contents, contents_of
from .._failure import describe
from ..errors import ContractError
from .pack import Pack
from .reach import absolute, reach
from .reads import Reads

_SDK = Path(__file__).parents[2]
_WIT = _SDK.parents[1] / "wit"
_APP = "reigner_app"
#: Libraries read these unasked, and they hold secrets or tools. Only `inputs` in plugin.toml packs one.
_PRIVATE = (".env", ".git", ".netrc", ".reigner", ".venv")
#: How many of the author's data files the build's message lists.
_SHOWN = 8
#: The package of each interface that is not in `reigner:plugin`.
_PACKAGES = {"container": "reading", "ocr": "reading"}


def pack(folder: Path, work: Path) -> None:
    """Reads `declared.json` in `work`, and writes `plugin.pack` and `report.json` there. Or exits with the cause."""
    sys.path.insert(0, str(folder))
    reads = Reads()
    with reads:
        contents = _contents()
    reached = reach(folder, reads.modules())
    # The sandbox imports these during the build too, so their top-level code may read files.
    with reads:
        for name in sorted(reached.named):
            top = name.partition(".")[0]
            if (folder / top).is_dir() or (folder / f"{top}.py").is_file():
                with suppress(Exception):
                    import_module(name)

    packed = Pack(reached, reads.opened)
    packed.add(reads.opened, unless=_PRIVATE)
    packed.add(map(absolute, json.loads((work / "declared.json").read_bytes())))
    # A folder that top-level code lists gets its files' names, but not their content.
    listed = [path for path in reads.listed if path.is_dir()]
    names = [file for path in listed for file in path.iterdir() if file != folder / "plugin.wasm"]
    packed.add(names, unless=(".",), with_content=False)
    digest = packed.write(work / "plugin.pack")

    _tell_what_is_packed(packed, folder, reads.opened)
    # The folders on Python's path count as inputs, so that installing a package makes the build stale.
    searched = [path for path in map(absolute, sys.path) if path not in (folder, _SDK) and path.is_dir()]
    folders = [path for path in (*reached.folders, *listed, *searched) if path != folder]
    inputs = [str(path) for path in (*packed.files(), *folders)]
    report = {"exports": contents.exports, "inputs": inputs, "digest": digest}
    (work / "report.json").write_text(json.dumps(report), encoding="utf-8")


def interpreter(componentize: str, output: Path, exports: list[str]) -> None:
    """Writes a component that has the SDK loaded, and no plugin yet."""
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary)
        _write_wit(stage / "wit", exports)
        (stage / f"{_APP}.py").write_text(_app(exports), encoding="utf-8")
        # componentize-py writes bytecode into the folders it is given, so it gets a copy of the SDK.
        shutil.copytree(_SDK / "reigner_sdk", stage / "reigner_sdk", ignore=shutil.ignore_patterns("__pycache__"))
        command: list[str | Path] = [componentize, "--quiet", "-d", stage / "wit", "-w", "plugin"]
        command += ["componentize", _APP, "-o", output, "-p", stage]
        # It would link in what it finds among the installed packages, and every plugin shares this interpreter.
        (stage / "empty" / "lib" / "site-packages").mkdir(parents=True)
        variables = os.environ | {"RUST_BACKTRACE": "0", "VIRTUAL_ENV": str(stage / "empty")}
        sys.exit(subprocess.run(command, cwd=stage, env=variables, check=False).returncode)


def _tell_what_is_packed(packed: Pack, folder: Path, opened: set[Path]) -> None:
    for file in sorted(opened.difference(packed.files())):
        if file.is_relative_to(folder) and file.name.startswith(_PRIVATE) and file.is_file():
            print(f"warning: {file.name} is read but not packed, as it may hold secrets.", file=sys.stderr)
    if data := packed.own_data():
        more = f" and {len(data) - _SHOWN} more" if len(data) > _SHOWN else ""
        print(f"Packing data files into the component: {', '.join(data[:_SHOWN])}{more}", file=sys.stderr)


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


def _app(exports: list[str]) -> str:
    lines = ["from reigner_sdk._guest.start import start", "exports = start()"]
    return "\n".join(lines + [f"{name.title()} = exports.{name.title()}" for name in exports])
