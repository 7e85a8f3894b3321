"""A plugin's HTTPS, against OpenSSL: a loopback server with a certificate from a throw-away authority."""

import json
import select
import socket
import ssl
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from loopback import Handler, listening

Done = subprocess.CompletedProcess[str]
Look = Callable[..., Done]
SECRET = "tls-test-key-4821"


@dataclass
class Server:
    port: int
    #: A line for each request so far.
    seen: list[str]


@pytest.fixture
def server(authority: Path) -> Iterator[Server]:
    """Notes and echoes each request's `Authorization`."""
    seen: list[str] = []

    class Echo(Handler):
        def do_GET(self) -> None:
            seen.append(self.headers["Authorization"])
            self.reply(200, f"got {self.headers['Authorization']}")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.with_name("server.pem"), authority.with_name("server.key"))
    with listening(Echo, context) as port:
        yield Server(port, seen)


@pytest.fixture
def proxy(server: Server) -> Iterator[Server]:
    """Joins every tunnel to `server`, whatever it asks for."""
    seen: list[str] = []

    class Tunnel(Handler):
        def do_CONNECT(self) -> None:
            seen.append(f"{self.path} {self.headers}")
            with socket.create_connection(("127.0.0.1", server.port)) as far:
                self.send_response(200)
                self.end_headers()
                other = {self.connection: far, far: self.connection}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with listening(Tunnel) as port:
        yield Server(port, seen)


@pytest.fixture
def look(reigner: Callable[..., Done], project: Path, courier: Path) -> Look:
    """Grants an origin with a secret, and has the plugin GET it."""

    def run(origin: str, code: int, **env: object) -> Done:
        # With `private`, a name that goes to the proxy is never looked up here.
        grant = {"http": [{"origin": origin, "private": True}], "secrets": [{"env": "KEY", "origin": origin}]}
        config = project / "reigner.yaml"
        lines = config.read_text().splitlines()
        at = lines.index("tools:") + 1
        lines = [*lines[:at], *(line for line in lines[at:] if not line.startswith("  custom:"))]
        lines.insert(at, f"  custom: {json.dumps([{'use': str(courier), 'grant': grant}])}")
        config.write_text("\n".join(lines))
        variables = {"KEY": SECRET, "NO_PROXY": ""} | {name: str(value) for name, value in env.items()}
        arguments = json.dumps({"request": {"url": origin}})
        return reigner("tool", "call", "look", arguments, cwd=project, env=variables, code=code)

    return run


def test_an_authority_is_trusted_through_ssl_cert_file(look: Look, server: Server, authority: Path) -> None:
    done = look(f"https://localhost:{server.port}", 0, SSL_CERT_FILE=authority)
    assert json.loads(done.stdout)["body"] == "got [redacted]"
    assert server.seen == [SECRET]


def test_an_unknown_authority_is_refused(look: Look, server: Server) -> None:
    done = look(f"https://localhost:{server.port}", 1)
    assert "invalid peer certificate" in done.stderr
    assert "SSL_CERT_FILE" in done.stderr
    assert server.seen == []


def test_a_certificate_for_another_name_is_refused(look: Look, server: Server, authority: Path) -> None:
    done = look(f"https://127.0.0.1:{server.port}", 1, SSL_CERT_FILE=authority)
    assert "not valid for name" in done.stderr
    assert server.seen == []


def test_an_unusable_ssl_cert_file_is_named(look: Look, server: Server, authority: Path) -> None:
    for name in ["missing.pem", "empty.cnf"]:
        file = authority.with_name(name)
        done = look(f"https://localhost:{server.port}", 1, SSL_CERT_FILE=file)
        assert f"SSL_CERT_FILE names {file}" in done.stderr


def test_a_proxy_tunnels_and_sees_no_secret(
    look: Look, server: Server, proxy: Server, authority: Path
) -> None:
    address = f"http://u:p@127.0.0.1:{proxy.port}"
    look("https://api.invalid", 0, SSL_CERT_FILE=authority, HTTPS_PROXY=address)
    [tunnel] = proxy.seen
    assert tunnel.startswith("api.invalid:443")
    assert "Basic dTpw" in tunnel
    assert SECRET not in tunnel
    assert server.seen == [SECRET]
