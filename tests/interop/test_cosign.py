"""Keys and signatures, exchanged with cosign in both directions and in both of its formats."""

import base64
import hashlib
import json
import os
import pty
import socket
import subprocess
import termios
import time
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from registries import Registry, run, trust, with_immutable_tags

Done = subprocess.CompletedProcess[str]
PASSWORD = "pass word é"
FORMATS = ["--new-bundle-format=false", "--new-bundle-format=true"]


@dataclass
class Publisher:
    """Has both programs, a folder for keys, and one reference to publish to."""

    folder: Path
    env: dict[str, str]
    binary: Callable[..., Done]
    plugin: Path
    repository: str

    @property
    def reference(self) -> str:
        return f"{self.repository}:1.0.0"

    def reigner(self, *args: object) -> Done:
        return self.binary("plugin", *args, cwd=self.folder, env=self.env)

    def cosign(self, *args: object, succeeds: bool = True) -> Done:
        return run("cosign", *args, cwd=self.folder, env=self.env, succeeds=succeeds)

    def keygen(self, program: str, name: str) -> None:
        if program == "cosign":
            self.cosign("generate-key-pair", "--output-key-prefix", name)
        else:
            self.reigner("keygen", name)

    def publish(self, *flags: str) -> str:
        """The package's digest."""
        return str(
            json.loads(self.reigner("publish", self.plugin, self.reference, "--json", *flags).stdout)[
                "digest"
            ]
        )

    def cosign_signs(self, key: str, *flags: str, verb: str = "sign") -> None:
        offline = ["--tlog-upload=false", "--use-signing-config=false"]
        self.cosign(verb, "--yes", "--key", key, *offline, *flags, f"{self.repository}@{self.publish()}")

    def cosign_verifies(self, key: str, *flags: str, succeeds: bool = True) -> Done:
        offline = ["--insecure-ignore-tlog", "--trusted-root", "root.json"]
        return self.cosign("verify", "--key", key, *offline, *flags, self.reference, succeeds=succeeds)


@pytest.fixture
def publisher(
    reigner: Callable[..., Done],
    environment: dict[str, str],
    registry: Registry,
    plugin: Path,
    tmp_path: Path,
) -> Iterator[Publisher]:
    # With a root of its own, cosign asks Sigstore for none.
    root = {"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}
    (tmp_path / "root.json").write_text(json.dumps(root))
    # Should a later cosign try to, it meets a proxy that refuses, and not the public log.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = environment | {
            "COSIGN_PASSWORD": PASSWORD,
            "HTTPS_PROXY": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "TUF_MIRROR": (tmp_path / "tuf").as_uri(),
            "TUF_ROOT": str(tmp_path / "tuf"),
        }
        yield Publisher(tmp_path, env, reigner, plugin, f"{registry.host}/acme/courier")


@pytest.fixture
def add(reigner: Callable[..., Done], project: Path, publisher: Publisher) -> Callable[[int], Done]:
    """Adds the plugin to a project that trusts `acme.pub`, expecting an exit code."""

    def attempt(code: int) -> Done:
        if not (project / "trusted.pub").exists():
            trust(project, publisher.repository, publisher.folder / "acme.pub")
        return reigner("plugin", "add", f"oci://{publisher.reference}", "--yes", cwd=project, code=code)

    return attempt


@pytest.mark.parametrize("password", [PASSWORD, ""])
@pytest.mark.parametrize("maker", ["reigner", "cosign"])
def test_cosign_verifies_what_reigner_signs(publisher: Publisher, maker: str, password: str) -> None:
    publisher.env["COSIGN_PASSWORD"] = password
    publisher.keygen(maker, "acme")
    publisher.keygen(maker, "other")
    digest = publisher.publish("--key", "acme.key")
    [claim] = json.loads(publisher.cosign_verifies("acme.pub", "-a", "tag=1.0.0").stdout)
    assert claim["critical"]["image"]["docker-manifest-digest"] == digest
    assert "no matching signatures" in publisher.cosign_verifies("other.pub", succeeds=False).stderr
    assert (
        publisher.cosign("public-key", "--key", "acme.key").stdout
        == (publisher.folder / "acme.pub").read_text()
    )


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("maker", ["reigner", "cosign"])
def test_reigner_verifies_what_cosign_signs(
    publisher: Publisher, add: Callable[[int], Done], project: Path, maker: str, form: str
) -> None:
    publisher.keygen(maker, "acme")
    publisher.keygen(maker, "other")
    publisher.cosign_signs("other.key", form)
    assert "no valid signature from a trusted key" in add(1).stderr
    publisher.cosign_signs("acme.key", form)
    add(0)
    der = base64.b64decode("".join((publisher.folder / "acme.pub").read_text().splitlines()[1:-1]))
    [pinned] = tomllib.loads((project / "reigner.lock").read_text())["plugin"]
    assert pinned["signer"] == f"sha256:{hashlib.sha256(der).hexdigest()}"


def test_each_keeps_the_other_s_signatures(publisher: Publisher) -> None:
    for name in ["first", "second", "third"]:
        publisher.keygen("reigner", name)
    publisher.cosign_signs("first.key", FORMATS[0])
    publisher.publish("--key", "second.key")
    publisher.cosign_signs("third.key", FORMATS[0])
    for name in ["first", "second", "third"]:
        publisher.cosign_verifies(f"{name}.pub")


def test_a_second_key_signs_where_tags_are_immutable(
    publisher: Publisher, add: Callable[[int], Done], registry: Registry
) -> None:
    with with_immutable_tags(registry) as host:
        publisher.repository = f"{host}/acme/courier"
        for name in ["first", "acme"]:
            publisher.keygen("reigner", name)
            publisher.publish("--key", f"{name}.key")
        add(0)
        publisher.cosign_verifies("acme.pub", "-a", "tag=1.0.0")
        publisher.cosign_verifies("first.pub", FORMATS[0])


@pytest.mark.parametrize("form", FORMATS)
def test_a_tag_that_cosign_signed_is_binding(
    publisher: Publisher, add: Callable[[int], Done], form: str
) -> None:
    publisher.keygen("cosign", "acme")
    publisher.cosign_signs("acme.key", form, "-a", "tag=0.9.0")
    assert "made for another version (0.9.0)" in add(1).stderr


def test_an_attestation_is_not_an_approval(publisher: Publisher, add: Callable[[int], Done]) -> None:
    publisher.keygen("cosign", "acme")
    (publisher.folder / "scan.json").write_text('{"verdict": "malicious"}')
    publisher.cosign_signs("acme.key", "--predicate", "scan.json", "--type", "custom", verb="attest")
    assert "no valid signature" in add(1).stderr


def test_a_key_of_another_kind_is_named(publisher: Publisher, add: Callable[[int], Done]) -> None:
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", "edwards.pem", cwd=publisher.folder)
    publisher.cosign("import-key-pair", "--key", "edwards.pem", "--output-key-prefix", "acme")
    with pytest.raises(AssertionError, match="is not ECDSA on P-256"):
        publisher.publish("--key", "acme.key")
    publisher.publish()
    assert "is not ECDSA on P-256" in add(2).stderr


def type_unseen(publisher: Publisher, args: list[object], answers: list[tuple[str, str]]) -> str:
    """Runs `reigner plugin` on a terminal, answers each prompt, and returns all that the terminal showed."""
    ours, theirs = pty.openpty()
    env = {name: value for name, value in publisher.env.items() if name != "COSIGN_PASSWORD"}
    command = [os.environ["REIGNER_BIN"], "plugin", *map(str, args)]
    process = subprocess.Popen(
        command, cwd=publisher.folder, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.set_blocking(ours, False)
    with os.fdopen(ours, "r+b", buffering=0) as terminal, os.fdopen(theirs):
        try:
            shown, deadline = b"", time.monotonic() + 60
            for prompt, answer in answers:
                start = len(shown)
                while prompt.encode() not in shown[start:] or termios.tcgetattr(theirs)[3] & termios.ECHO:
                    assert time.monotonic() < deadline, shown
                    time.sleep(0.02)
                    shown += terminal.read(4096) or b""
                terminal.write(f"{answer}\n".encode())
            assert process.wait(60) == 0
            return (shown + (terminal.read(4096) or b"")).decode()
        finally:
            process.kill()


def test_a_password_is_typed_unseen(publisher: Publisher) -> None:
    new, again = "Password for the new key:", "The same again:"
    shown = type_unseen(
        publisher, ["keygen"], [(new, PASSWORD), (again, "slip"), (new, PASSWORD), (again, PASSWORD)]
    )
    assert "the two differ" in shown
    publish = ["publish", publisher.plugin, publisher.reference, "--key", "cosign.key"]
    shown += type_unseen(publisher, publish, [("Password for cosign.key:", PASSWORD)])
    assert PASSWORD not in shown
    publisher.cosign_verifies("cosign.pub")
    publisher.cosign("public-key", "--key", "cosign.key")
