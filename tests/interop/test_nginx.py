"""The guide to running a server: the unit's command behind real nginx, and then a backup and a restore."""

import json
import os
import re
import shlex
import shutil
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from httpx_sse import connect_sse

from loopback import free_port
from proxy import DEPLOY, nginx
from rounds import LIBRARY_TOOLS, configure
from scripted import PATIENCE, HeldModel
from served import served
from test_docs import blocks

UNIT = (DEPLOY / "reigner.service").read_text()


@contextmanager
def published(project: Path, environment: dict[str, str], authority: Path) -> Iterator[httpx.Client]:
    [flags] = re.findall(r"^ExecStart=\S+ serve --http (.*)", UNIT, re.MULTILINE)
    port = free_port()
    with (
        served(project, environment, *shlex.split(flags)) as server,
        nginx(port, authority, server.url),
        httpx.Client(
            base_url=f"https://localhost:{port}",
            headers={"Host": "docs.example.com", "Origin": "https://docs.example.com"},
            verify=ssl.create_default_context(cafile=authority),
            trust_env=False,
            timeout=PATIENCE,
        ) as client,
    ):
        yield client
        server.process.terminate()
        assert server.process.wait() == 0


def test_a_server_streams_through_tls_and_comes_back_from_its_backup(
    reigner, environment, authority, tmp_path
):
    project = tmp_path / "srv/reigner"
    reigner("init", project, "--recipe", "document_qa", "--sample", "--model", "offline")
    reigner("ingest", cwd=project)

    def follow(script: str) -> None:
        script = script.replace("/srv", str(project.parent))
        subprocess.run(["bash", "-ec", f"systemctl() {{ :; }}\n{script}"], cwd=tmp_path, check=True)

    with HeldModel() as model:
        configure(project, model=model.config, tools=LIBRARY_TOOLS, server={"daily_budget": {"runs": 2}})
        with published(project, environment, authority) as client:
            assert client.get("/sessions").status_code == 401
            token = reigner("-c", project, "user", "add", "alice", "--group", "admins").stdout.strip()
            client.headers["Authorization"] = f"Bearer {token}"
            with connect_sse(client, "POST", "/run", json={"query": "What is the fee?"}) as source:
                events = source.iter_sse()
                # The model waits for the test, so these arrive only if nothing holds them back.
                session = json.loads(next(events).data)["session_id"]
                model.say([("bm25_search", {"query": "membership"})])
                assert [next(events).event for _ in range(2)] == ["tool_call", "tool_result"]
                model.say("Ask the desk.")
                assert [event.event for event in events] == ["final_answer"]
            # nginx's own limit is 1 MiB.
            assert client.put("/documents/large.bin", content=bytes(3 << 20)).status_code == 201
            assert client.delete("/documents/large.bin").status_code == 200
            assert client.get("/sessions", headers={"Host": "other.example"}).status_code == 403
            documents = client.get("/documents").json()

        record = reigner("record", cwd=project).stdout
        *_, back_up, restore = blocks("docs/guide/a-server.md", "sh")
        follow(back_up)
        assert (tmp_path / "reigner.tar.gz").stat().st_mode & 0o077 == 0
        shutil.rmtree(project)
        shutil.rmtree(environment["REIGNER_HOME"], ignore_errors=True)
        follow(restore)

        assert reigner("record", cwd=project).stdout == record
        assert (project / ".reigner/team/record").stat().st_mode & 0o077 == 0
        with published(project, environment, authority) as client:
            client.headers["Authorization"] = f"Bearer {token}"
            assert client.get("/documents").json() == documents
            model.say([("bm25_search", {"query": "late fee"})], "It is in the handbook.")
            again = {"query": "And if I am late?", "session_id": session}
            assert "loan period" in client.post("/run", json=again).text
            assert "What is the fee?" in json.dumps(model.requests[-1])
            refused = client.post("/run", json=again)
            assert (refused.status_code, refused.json()["over_budget"]) == (429, True)


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / "reigner.service"
    unit.write_text(UNIT.replace("/usr/local/bin/reigner", str(Path(os.environ["REIGNER_BIN"]).resolve())))
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0
    assert "reigner.service" not in checked.stderr
