"""One plugin's life in a team, on a real private registry: publish, adopt, CI, upgrade, air gap."""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from loopback import Handler, http_origin
from registries import PASSWORD, USER, serving, trust

Done = subprocess.CompletedProcess[str]


class Hello(Handler):
    def do_GET(self) -> None:
        self.reply(200, "hello")


@pytest.fixture
def origins() -> Iterator[list[str]]:
    """Two services for the plugin to ask for."""
    with http_origin(Hello) as first, http_origin(Hello) as second:
        yield [first, second]


def test_a_team_gets_the_reviewed_bytes_and_permissions(
    reigner: Callable[..., Done], courier: Path, project: Path, origins: list[str], tmp_path: Path
) -> None:
    login = {
        "REIGNER_REGISTRY_USER": USER,
        "REIGNER_REGISTRY_PASSWORD": PASSWORD,
        "COSIGN_PASSWORD": "secret",
    }
    tickets, payroll = origins

    def machine(name: str, folder: Path) -> Callable[..., Done]:
        """Runs commands with a cache of its own."""
        env = login | {"XDG_CACHE_HOME": str(tmp_path / f"{name}-cache")}
        return lambda *args, code=0: reigner(*args, cwd=folder, env=env, code=code)

    def checkout(name: str) -> Callable[..., Done]:
        return machine(name, shutil.copytree(project, tmp_path / name))

    def look(on: Callable[..., Done], origin: str, code: int | None = 0) -> Done:
        return on("tool", "call", "look", json.dumps({"request": {"url": origin}}), code=code)

    def files() -> list[bytes]:
        return [(project / name).read_bytes() for name in ["reigner.yaml", "reigner.lock"]]

    def build(version: str, http: list[str]) -> str:
        """Makes `plugin.wasm`, and returns its digest."""
        manifest = f'name = "courier"\nversion = "{version}"\n[requests]\nhttp = {json.dumps(http)}\n'
        (tmp_path / "plugin.toml").write_text(manifest)
        author("plugin", "pack", courier, "-o", "plugin.wasm")
        return hashlib.sha256((tmp_path / "plugin.wasm").read_bytes()).hexdigest()

    author, lead = machine("author", tmp_path), machine("lead", project)
    with serving(tmp_path / "registry", login=True) as registry:
        reference = f"oci://{registry.host}/acme/courier:stable"
        publish = ["plugin", "publish", "plugin.wasm", reference]
        author("plugin", "keygen", "acme")
        first = build("1.0.0", [tickets])
        author(*publish, "--key", "acme.key")

        # Adopt.
        trust(project, f"{registry.host}/acme/", tmp_path / "acme.pub")
        assert "--yes" in lead("plugin", "add", reference, code=2).stderr
        lead("plugin", "add", reference, "--yes")
        assert json.loads(look(lead, tickets).stdout)["body"] == "hello"
        reviewed = files()

        # The tag moves to a version that is unsigned and asks for more. Nobody gets it.
        build("2.0.0", [tickets, payroll])
        assert "--force" in author(*publish, code=1).stderr
        author(*publish, "--force")
        colleague = checkout("colleague")
        look(colleague, tickets)
        assert first in colleague("inspect", "plugins", "--json").stdout
        checkout("ci")("plugin", "sync", "--locked")
        assert "is not signed" in lead("plugin", "update", "--yes", code=1).stderr

        # The registry's disk rots.
        blob = registry.blob(first)
        blob.write_bytes(blob.read_bytes()[:-1] + b"?")
        assert "do not match their digest" in checkout("unlucky")("plugin", "sync", code=1).stderr

        # Upgrade: signed, it still needs approval, and gets no more than was granted.
        author(*publish, "--key", "acme.key")
        stopped = lead("plugin", "update", code=2)
        assert payroll in stopped.stdout + stopped.stderr
        assert files() == reviewed
        lead("plugin", "update", "--yes")
        assert files()[0] == reviewed[0]
        assert files()[1] != reviewed[1]
        assert "may not reach" in look(lead, payroll, code=1).stderr
        assert payroll in lead("plugin", "audit").stdout

        stranded = checkout("stranded")
        lead("plugin", "sync", "--vendor", "vendor")

    # Air gap: the registry is gone.
    assert "cannot reach the registry" in stranded("plugin", "sync", code=1).stderr
    look(checkout("offline"), tickets)
    author("plugin", "keygen", "other")
    shutil.copy(tmp_path / "other.pub", project / "trusted.pub")
    assert "no valid signature" in look(checkout("revoked"), tickets, code=None).stderr
