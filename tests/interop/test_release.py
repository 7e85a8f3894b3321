"""The ways to install, each used from a folder outside the checkout."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def take_first_steps(file, environment, *flags):
    printed = run(
        sys.executable, ROOT / "dist/smoke_test.py", file, *flags, env=environment | {"PATH": "/usr/bin:/bin"}
    )
    assert "chat: ok" in printed


def test_the_archive_holds_a_working_binary_and_what_goes_with_it(environment, tmp_path):
    # Most of an unoptimised binary is symbols, which are slow to compress.
    run("strip", "-o", tmp_path / "reigner", os.environ["REIGNER_BIN"])
    archive = run(
        sys.executable, ROOT / "dist/package.py", "--binary", tmp_path / "reigner", "--out", tmp_path
    )
    with tarfile.open(archive.strip()) as packed:
        packed.extractall(tmp_path / "unpacked", filter="data")
    [folder] = (tmp_path / "unpacked").iterdir()
    take_first_steps(archive.strip(), environment, "--cache", environment["XDG_CACHE_HOME"])

    assert "--max-cost" in run(
        "man", "-M", folder / "man", "reigner-ingest", env=os.environ | {"LC_ALL": "C"}
    )
    assert "_reigner" in run(
        "bash", "-ec", "source completions/reigner.bash; complete -p reigner", cwd=folder
    )
    notices = (folder / "THIRD-PARTY.txt").read_text(encoding="utf-8")
    # The host's, a bundled plugin's, and data inside one.
    for held in ["\nwasmtime ", "\ntantivy ", "\nhayro-font ", "PDFium Authors"]:
        assert held in notices
    assert "\nproptest " not in notices


@pytest.mark.opt_in("install")
def test_cargo_installs_the_last_commit_from_git(environment, tmp_path):
    run(
        "cargo",
        "install",
        "--locked",
        "--git",
        ROOT.as_uri(),
        "reigner-cli",
        "--root",
        tmp_path,
        cwd=tmp_path,
    )
    take_first_steps(tmp_path / "bin/reigner", environment)
