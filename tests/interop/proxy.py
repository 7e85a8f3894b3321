"""Real nginx with `deploy/nginx.conf`, changed only in its addresses and its certificate."""

import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scripted import until

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(port: int, authority: Path, *servers: str) -> Iterator[None]:
    """Serves `https://localhost:PORT` from the servers at these URLs, which take turns."""
    site = (DEPLOY / "nginx.conf").read_text()
    for shipped, here in [
        ("server 127.0.0.1:8000;", "".join(f"server {url.removeprefix('http://')};" for url in servers)),
        ("listen 443", f"listen 127.0.0.1:{port}"),
        ("/etc/ssl/reigner", str(authority.parent)),
    ]:
        assert shipped in site
        site = site.replace(shipped, here)
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with tempfile.TemporaryDirectory() as folder:
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        process = "daemon off; master_process off; pid nginx.pid; events {}"
        Path(folder, "nginx.conf").write_text(f"{process} http {{ access_log off; {scratch}\n{site} }}")
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as running:
            try:
                until(lambda: running.poll() is not None or is_listening(port), lambda: "nginx is silent")
                assert running.poll() is None
                yield
            finally:
                running.terminate()
