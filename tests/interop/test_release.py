"""The ways to install, each used from a folder outside the checkout."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIRST_STEPS = """
reigner init handbook --recipe document_qa --sample --model offline
reigner ask "How much was spent on new tools in 2025?" handbook/library/raw
cd handbook
reigner ingest
reigner chat --print "What is the late fee?"
reigner plugin new workdays
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def take_first_steps(programs: Path, folder: Path, environment):
    fresh = {"PATH": f"{programs}:/usr/bin:/bin", "XDG_CACHE_HOME": str(folder / "cache")}
    printed = run("bash", "-ec", FIRST_STEPS, cwd=folder, env=environment | fresh)
    assert "annual-report-2025.pdf, page 2 (quote found)" in printed
    assert "$2" in printed
    assert (folder / "handbook/workdays/.reigner-sdk/wit/worlds.wit").is_file()


def test_the_archive_holds_a_working_binary_and_what_goes_with_it(environment, tmp_path):
    archive = run(
        sys.executable, ROOT / "dist/package.py", "--binary", os.environ["REIGNER_BIN"], "--out", tmp_path
    )
    with tarfile.open(archive.strip()) as packed:
        packed.extractall(tmp_path / "unpacked", filter="data")
    [folder] = (tmp_path / "unpacked").iterdir()
    take_first_steps(folder, tmp_path, environment)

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
    take_first_steps(tmp_path / "bin", tmp_path, environment)
