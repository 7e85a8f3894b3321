"""A real registry on loopback, and the outside programs that talk to it."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

from loopback import Handler, free_port, listening

USER = "ada"
PASSWORD = "open:sesame"


@dataclass
class Registry:
    host: str
    storage: Path
    process: subprocess.Popen[bytes]

    def blob(self, digest: str) -> Path:
        """Where the registry keeps a blob or a manifest."""
        hexadecimal = digest.removeprefix("sha256:")
        return self.storage / "docker/registry/v2/blobs/sha256" / hexadecimal[:2] / hexadecimal / "data"

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


@contextmanager
def serving(folder: Path, *, login: bool = False, authority: Path | None = None) -> Iterator[Registry]:
    """Runs `docker-registry`. With `login` it wants USER and PASSWORD, and with `authority` it speaks TLS."""
    folder.mkdir()
    port = free_port()
    http: dict[str, object] = {"addr": f"127.0.0.1:{port}"}
    config = {"version": "0.1", "http": http, "storage": {"filesystem": {"rootdirectory": str(folder)}}}
    config["catalog"] = {"maxentries": 2}  # So that a short list has several pages.
    if login:
        run("htpasswd", "-Bbc", folder / "users", USER, PASSWORD)
        config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "users")}}
    if authority:
        certificate = authority.with_name("server.pem")
        http["tls"] = {"certificate": str(certificate), "key": str(certificate.with_suffix(".key"))}
    (folder / "config.yml").write_text(json.dumps(config))
    log = folder / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["docker-registry", "serve", folder / "config.yml"], stdout=output, stderr=output
        )
    registry = Registry(f"{'localhost' if authority else '127.0.0.1'}:{port}", folder, process)
    try:
        deadline = time.monotonic() + 60
        while "listening on" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield registry
    finally:
        registry.stop()


@contextmanager
def with_immutable_tags(registry: Registry) -> Iterator[str]:
    """The host of a proxy that, as ECR can, refuses to point an existing tag at anything else."""

    def forward(
        method: str, path: str, body: bytes, headers: Mapping[str, str]
    ) -> tuple[HTTPResponse, bytes]:
        with closing(HTTPConnection(registry.host)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response, response.read()

    class Proxy(Handler):
        def relay(self) -> None:
            body = self.body()
            if self.command == "PUT" and "/manifests/" in self.path:
                response, stored = forward("GET", self.path, b"", {"Accept": self.headers["Content-Type"]})
                if response.status == 200 and stored != body:
                    self.send_error(400, "the tag is immutable")
                    return
            response, content = forward(self.command, self.path, body, dict(self.headers))
            self.send_response(response.status)
            for name, value in response.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = relay

    with listening(Proxy) as port:
        yield f"127.0.0.1:{port}"


def run(
    *command: object, cwd: Path | None = None, env: Mapping[str, str] | None = None, succeeds: bool = True
) -> subprocess.CompletedProcess[str]:
    """Runs an outside program, and asserts whether it succeeds."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, f"{words}\n{done.stdout}\n{done.stderr}"
    return done


def trust(project: Path, prefix: str, key: Path) -> None:
    """Copies a public key into the project, and trusts it for `prefix`."""
    (project / "trusted.pub").write_bytes(key.read_bytes())
    with (project / "reigner.yaml").open("a") as config:
        config.write(f"\ntrust:\n  - {{ prefix: '{prefix}', keys: [trusted.pub] }}\n")
