"""`reigner plugin add` on a terminal: its questions, and what each answer grants."""

import json
import os
import pty
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

Reigner = Callable[..., subprocess.CompletedProcess[str]]
MANIFEST = """
name = "errand"
version = "1.0.0"
[requests]
http = "*"
secrets = ["KEY"]
read = ["/data"]
write = ["/out"]
"""


@pytest.fixture
def add(
    reigner: Reigner, project: Path, courier: Path, environment: dict[str, str]
) -> Callable[..., tuple[int, str]]:
    """Adds a plugin that leaves four choices open, typing one answer to a line."""
    (project / "plugin.toml").write_text(MANIFEST)
    (project / "data").mkdir()
    reigner("plugin", "pack", courier, "-o", "errand.wasm", cwd=project)

    def run(*answers: str) -> tuple[int, str]:
        ours, theirs = pty.openpty()
        with os.fdopen(ours, "r+b", buffering=0) as terminal, os.fdopen(theirs):
            terminal.write("".join(f"{answer}\n" for answer in answers).encode())
            done = subprocess.run(
                [os.environ["REIGNER_BIN"], "plugin", "add", "errand.wasm"],
                cwd=project,
                env=environment,
                stdin=theirs,
                stdout=subprocess.PIPE,
                stderr=theirs,
                timeout=120,
            )
            return done.returncode, terminal.read(65536).decode()

    return run


def test_answers_become_the_grant_and_a_bad_one_is_asked_again(
    add: Callable[..., tuple[int, str]], reigner: Reigner, project: Path
) -> None:
    origin = "https://api.example.com"
    code, shown = add("*", origin, f"{origin} X-Api-Key", ".", "data", "", "y")
    assert code == 0, shown
    assert "is not an origin" in shown
    assert "which is protected" in shown
    plugins = json.loads(reigner("inspect", "plugins", "--json", cwd=project).stdout)["plugins"]
    [grant] = [plugin["effective"] for plugin in plugins if plugin["name"] == "errand"]
    assert [http["origin"] for http in grant["http"]] == [origin]
    assert grant["secrets"] == [{"env": "KEY", "origin": origin, "header": "X-Api-Key", "prefix": ""}]
    assert (grant["read"], grant["write"]) == ({"/data": "data"}, {})


def test_a_required_setting_is_asked_for_and_unlisted_tools_are_approved(
    add: Callable[..., tuple[int, str]], reigner: Reigner, project: Path, courier: Path
) -> None:
    schema = '[config_schema]\nrequired = ["queue"]\nproperties.queue.type = "string"\n'
    (project / "plugin.toml").write_text(f'name = "errand"\nversion = "1.0.0"\n{schema}')
    reigner("plugin", "pack", courier, "-o", "errand.wasm", cwd=project)
    # Its list of tools is lost, as in a component that release 1.0 built.
    component = project / "errand.wasm"
    component.write_bytes(component.read_bytes().replace(b"reigner-appendix", b"somebody-else-s!"))
    code, shown = add("7", "y", "n")
    assert (code, "with these tools?" in shown) == (1, True)
    assert "errand" not in (project / "reigner.yaml").read_text()
    assert add("7", "y", "y")[0] == 0
    assert 'config: { queue: "7" }' in (project / "reigner.yaml").read_text()


def test_enter_alone_adds_nothing(add: Callable[..., tuple[int, str]], project: Path) -> None:
    before = (project / "reigner.yaml").read_bytes()
    code, shown = add("", "", "", "")
    assert (code, "nothing was changed" in shown) == (1, True)
    assert (project / "reigner.yaml").read_bytes() == before
