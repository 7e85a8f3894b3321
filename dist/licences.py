"""The licences of what the binary holds: the host's crates, the bundled plugins' crates, and embedded files."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)
EMBEDDED = ["plugins/pdf/NOTICE", "guest-sdk/python/wit/NOTICE", "guest-sdk/js/wasi/README.md"]
INTRODUCTION = """reigner holds the Rust standard library (MIT OR Apache-2.0), wasi-libc in its bundled plugins (the same),
SQLite (public domain), and what is listed here. Each crate's source is on crates.io, under its name and version.
The list of crates comes first. Then each licence text is given once, after the names of those that have it.
"""


def cargo(workspace: Path, *args: str) -> str:
    command = ["cargo", *args, "--locked", "--quiet"]
    return subprocess.run(command, cwd=workspace, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def crates(workspace: Path, platform: str, selection: str) -> Iterator[dict[str, Any]]:
    """The outside crates that are linked in, which leaves out macros and what only builds or tests need."""
    flags = ["--target", platform, "--edges", "normal,no-proc-macro", "--prefix", "none"]
    linked = {tuple(line.split()[:2]) for line in cargo(workspace, "tree", selection, *flags).splitlines()}
    metadata = json.loads(cargo(workspace, "metadata", "--format-version=1", "--filter-platform", platform))
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            yield crate


def notices(root: Path, platform: str) -> str:
    found = [*crates(root, platform, "--package=reigner-cli"), *crates(root / "plugins", "wasm32-wasip2", "--workspace")]
    listed, holders = [], defaultdict(list)
    for name, crate in sorted({f"{crate['name']} {crate['version']}": crate for crate in found}.items()):
        # At any depth, for the C code and the data that a crate brings with it.
        files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
        files = [it for it in files if it.is_file() and LICENCE_FILE.match(it.name) and it.suffix != ".rs"]
        if not (crate["license"] or files):
            raise SystemExit(f"{name} states no licence")
        by = f", by {', '.join(crate['authors'])}" if crate["authors"] and not files else ""
        listed.append(f"{name}: {crate['license'] or 'see its text'}{by}")
        for text in dict.fromkeys(file.read_text(encoding="utf-8", errors="replace").strip() for file in files):
            holders[text].append(name)
    for path in EMBEDDED:
        holders[(root / path).read_text(encoding="utf-8").strip()].append(path)
    texts = [f"{'=' * 79}\n{', '.join(names)}\n\n{text}\n" for text, names in holders.items()]
    return "\n".join([INTRODUCTION, *listed, "", *texts])
