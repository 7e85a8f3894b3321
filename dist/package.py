#!/usr/bin/env python3
"""Builds a release archive: the binary, its completions and manual pages, and the licences of all that is in it."""

import argparse
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import licences

ROOT = Path(__file__).resolve().parents[1]
COMPLETIONS = {
    "bash": "reigner.bash",
    "elvish": "reigner.elv",
    "fish": "reigner.fish",
    "powershell": "_reigner.ps1",
    "zsh": "_reigner",
}


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def build() -> Path:
    lines = output("cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics")
    return Path(next(path for line in lines.splitlines() if (path := json.loads(line).get("executable"))))


def stage(binary: Path, folder: Path, platform: str) -> None:
    (folder / "completions").mkdir(parents=True)
    for file in [binary, ROOT / "README.md", ROOT / "ARCHITECTURE.md", ROOT / "CHANGELOG.md", ROOT / "LICENSE"]:
        shutil.copy(file, folder)
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copytree(ROOT / "deploy", folder / "deploy")
    for shell, name in COMPLETIONS.items():
        (folder / "completions" / name).write_text(output(binary, "completions", shell), encoding="utf-8")
    output(binary, "man", folder / "man/man1")
    (folder / "THIRD-PARTY.txt").write_text(licences.notices(ROOT, platform), encoding="utf-8")


def as_zip(folder: Path, out: Path) -> Path:
    return Path(shutil.make_archive(str(out / folder.name), "zip", folder.parent, folder.name))


def owned_by_root(file: tarfile.TarInfo) -> tarfile.TarInfo:
    file.uid = file.gid = 0
    file.uname = file.gname = "root"
    return file


def as_tarball(folder: Path, out: Path) -> Path:
    archive = out / f"{folder.name}.tar.gz"
    # gzip's own default level. Python's is 9, which takes several times as long and saves almost nothing.
    with tarfile.open(archive, "w:gz", compresslevel=6) as packed:
        packed.add(folder, folder.name, filter=owned_by_root)
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="pack this build, and make none")
    parser.add_argument("--out", type=Path, default=ROOT / "target/dist", help="the folder for the archive")
    flags = parser.parse_args()
    binary = flags.binary.resolve() if flags.binary else build()
    platform = output("rustc", "--print", "host-tuple").strip()
    name = f"reigner-{output(binary, 'version').strip()}-{platform}"
    flags.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        stage(binary, folder, platform)
        pack = as_zip if "windows" in platform else as_tarball
        print(pack(folder, flags.out.resolve()))


if __name__ == "__main__":
    main()
