"""Packages in a real registry: logins, TLS, and exchanges with oras and skopeo."""

import base64
import hashlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from registries import PASSWORD, USER, Registry, run, serving, trust

Done = subprocess.CompletedProcess[str]
Reigner = Callable[..., Done]
LOGIN = {"REIGNER_REGISTRY_USER": USER, "REIGNER_REGISTRY_PASSWORD": PASSWORD}


@pytest.fixture
def private(tmp_path: Path) -> Iterator[Registry]:
    with serving(tmp_path / "private", login=True) as registry:
        yield registry


def log_in(way: str, host: str, password: str, folder: Path) -> dict[str, str]:
    """The variables that give reigner a login in one of the ways that it takes."""
    folder.mkdir()
    if way == "password":
        return LOGIN | {"REIGNER_REGISTRY_PASSWORD": password}
    if way == "token":
        return {"REIGNER_REGISTRY_USER": USER, "REIGNER_REGISTRY_TOKEN": password}
    config = {
        "auths": {host: {"auth": base64.b64encode(f"{USER}:{password}".encode()).decode()}},
        "credHelpers": {host: "vault"},
        "credsStore": "vault",
    }
    (folder / "config.json").write_text(json.dumps({way: config[way]}))
    helper = folder / "docker-credential-vault"
    answer = json.dumps({"ServerURL": host, "Username": USER, "Secret": password})
    helper.write_text(f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {host}' ] && echo '{answer}'\n")
    helper.chmod(0o755)
    return {"DOCKER_CONFIG": str(folder), "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize("way", ["password", "token", "auths", "credHelpers", "credsStore"])
def test_a_private_registry_takes_a_login(
    reigner: Reigner, private: Registry, plugin: Path, project: Path, tmp_path: Path, way: str
) -> None:
    reference = f"oci://{private.host}/acme/courier:1.0.0"
    wrong = log_in(way, private.host, "not-the-password", tmp_path / "wrong")
    refused = reigner("plugin", "publish", plugin, reference, env=wrong, code=1).stderr
    assert "was not accepted" in refused
    assert "not-the-password" not in refused
    right = log_in(way, private.host, PASSWORD, tmp_path / "right")
    reigner("plugin", "publish", plugin, reference, env=right)
    reigner("plugin", "add", reference, "--yes", cwd=project, env=right)
    assert all(PASSWORD not in (project / name).read_text() for name in ["reigner.yaml", "reigner.lock"])


def test_a_missing_package_is_told_from_a_missing_login(
    reigner: Reigner, private: Registry, project: Path
) -> None:
    add = ["plugin", "add", f"oci://{private.host}/acme/absent:1.0.0", "--yes"]
    assert "needs a login" in reigner(*add, cwd=project, code=1).stderr
    assert "was not found" in reigner(*add, cwd=project, env=LOGIN, code=1).stderr


def test_search_and_outdated_read_the_registry_s_own_lists(
    reigner: Reigner, private: Registry, plugin: Path, project: Path
) -> None:
    def plugin_command(*args: object, code: int = 0) -> Done:
        return reigner("plugin", *args, cwd=project, env=LOGIN, code=code)

    names = ["acme/a:1.9.0", "acme/a:1.10.0", "acme/b:1.0.0", "acme/c:edge", "other/d:1.0.0"]
    old, new, *others = (f"oci://{private.host}/{name}" for name in names)
    for reference in [old, new, *others]:
        plugin_command("publish", plugin, reference)
    not_a_plugin = [f"{private.host}/acme/notes:1.0.0", "reigner.yaml"]
    run("oras", "push", "--plain-http", "-u", USER, "-p", PASSWORD, *not_a_plugin, cwd=project)

    search = ["search", f"{private.host}/acme/"]
    hits = json.loads(plugin_command(*search, "--json").stdout)["plugins"]
    assert [hit["reference"] for hit in hits] == [new, *others[:2]]
    assert hits[0]["description"] == "Sends requests."
    assert "docker login" in reigner("plugin", *search, code=1).stderr

    plugin_command("add", old, "--yes")
    [behind] = json.loads(plugin_command("outdated", "--json").stdout)["plugins"]
    assert behind["latest"] == new
    plugin_command("update", new)
    assert "No registry plugin has a newer version" in plugin_command("outdated").stdout


def test_a_registry_with_a_private_authority(
    reigner: Reigner, authority: Path, plugin: Path, project: Path, tmp_path: Path
) -> None:
    with serving(tmp_path / "tls", login=True, authority=authority) as registry:
        reference = f"oci://{registry.host}/acme/courier:1.0.0"
        assert "certificate" in reigner("plugin", "publish", plugin, reference, env=LOGIN, code=1).stderr
        env = LOGIN | {"SSL_CERT_FILE": str(authority)}
        reigner("plugin", "publish", plugin, reference, env=env)
        reigner("plugin", "add", reference, "--yes", cwd=project, env=env)


def test_oras_pulls_the_standard_layout(
    reigner: Reigner, registry: Registry, plugin: Path, tmp_path: Path
) -> None:
    reference = f"{registry.host}/acme/courier:1.0.0"
    published = json.loads(reigner("plugin", "publish", plugin, reference, "--json").stdout)
    assert run("oras", "resolve", "--plain-http", reference).stdout.strip() == published["digest"]
    run("oras", "pull", "--plain-http", reference, cwd=tmp_path)
    assert (tmp_path / "courier.wasm").read_bytes() == plugin.read_bytes()

    manifest = json.loads(run("oras", "manifest", "fetch", "--plain-http", reference).stdout)
    assert manifest["config"]["mediaType"] == "application/vnd.wasm.config.v0+json"
    assert [layer["mediaType"] for layer in manifest["layers"]] == ["application/wasm"]
    config = json.loads(run("oras", "manifest", "fetch-config", "--plain-http", reference).stdout)
    assert (config["architecture"], config["os"]) == ("wasm", "wasip2")
    assert config["layerDigests"] == [f"sha256:{hashlib.sha256(plugin.read_bytes()).hexdigest()}"]
    assert any(name.startswith("wasi:http/") for name in config["component"]["imports"])
    assert any(name.startswith("reigner:") for name in config["component"]["exports"])


def test_what_oras_pushes_can_be_signed_and_added(
    reigner: Reigner, registry: Registry, plugin: Path, project: Path, tmp_path: Path
) -> None:
    reference = f"{registry.host}/acme/courier:1.0.0"
    run("oras", "push", "--plain-http", reference, f"{plugin.name}:application/wasm", cwd=plugin.parent)
    digest = run("oras", "resolve", "--plain-http", reference).stdout.strip()
    reigner("plugin", "keygen", cwd=tmp_path)
    reigner("plugin", "publish", plugin, reference, "--key", tmp_path / "cosign.key")
    trust(project, registry.host, tmp_path / "cosign.pub")
    reigner("plugin", "add", f"oci://{reference}", "--yes", cwd=project)
    assert digest in (project / "reigner.lock").read_text()


def test_skopeo_carries_a_signed_package_to_another_registry(
    reigner: Reigner, registry: Registry, private: Registry, plugin: Path, project: Path, tmp_path: Path
) -> None:
    reigner("plugin", "keygen", cwd=tmp_path)
    source, mirror = f"{registry.host}/acme/courier", f"{private.host}/mirror/acme/courier"
    publish = ["plugin", "publish", plugin, f"{source}:1.0.0", "--key", tmp_path / "cosign.key", "--json"]
    digest = json.loads(reigner(*publish).stdout)["digest"]
    trust(project, f"{private.host}/mirror/", tmp_path / "cosign.pub")

    def carry(tag: str) -> None:
        copy, disk = ["skopeo", "copy", "--preserve-digests"], f"dir:{tmp_path / tag}"
        run(*copy, "--src-tls-verify=false", f"docker://{source}:{tag}", disk)
        run(
            *copy,
            "--dest-tls-verify=false",
            f"--dest-creds={USER}:{PASSWORD}",
            disk,
            f"docker://{mirror}:{tag}",
        )

    add = ["plugin", "add", f"oci://{mirror}:1.0.0", "--yes"]
    carry("1.0.0")
    assert "is not signed" in reigner(*add, cwd=project, env=LOGIN, code=1).stderr
    carry(f"{digest.replace(':', '-')}.sig")
    reigner(*add, cwd=project, env=LOGIN)
    assert digest in (project / "reigner.lock").read_text()
