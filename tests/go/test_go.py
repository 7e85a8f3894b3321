"""The Go templates and SDK, built by Go and run in the real sandbox."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from loopback import Handler, http_origin
from rounds import configure

HERE = Path(__file__).parent
BINARY = Path(os.environ["REIGNER_BIN"]).resolve()


def plugin(*args, **options):
    return reigner("plugin", *args, **options)


def reigner(*args, code=0, cwd=None, **env):
    # Go's own cache stays where it was, so that its standard library is compiled once.
    go_cache = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, check=True).stdout
    caches = {"XDG_CACHE_HOME": str(BINARY.parents[1] / "tmp/cache"), "GOCACHE": go_cache.strip()}
    done = subprocess.run(
        [BINARY, *args], cwd=cwd, env=os.environ | caches | env, capture_output=True, text=True
    )
    assert done.returncode == code, f"{done.stdout}\n{done.stderr}"
    return done


@pytest.mark.parametrize("kind", ["tool", "skill", "hook", "loader", "extractor"])
def test_template_passes_its_own_cases(tmp_path, kind):
    folder = tmp_path / "my plugins" / kind
    plugin("new", folder, "--lang", "go", "--kind", kind)
    plugin("test", folder)


def test_every_export_and_service_works_and_an_outside_edit_is_seen(tmp_path):
    folder = tmp_path / "probe"
    plugin("new", folder, "--lang", "go")
    shutil.copytree(HERE / "probe", folder, dirs_exist_ok=True)
    (tmp_path / "words").mkdir()
    (tmp_path / "words/go.mod").write_text("module example.com/words\n")
    (tmp_path / "words/words.go").write_text('package words\n\nconst Greeting = "hello"\n')
    with (folder / "go.mod").open("a") as module:
        module.write("require example.com/words v0.0.0\nreplace example.com/words => ../words\n")
    plugin("test", folder)
    assert "Building" not in plugin("test", folder, "--case", "greets").stderr

    (tmp_path / "words/more.go").write_text("package words\n\nvar Broken int = Greeting\n")
    assert "more.go" in plugin("test", folder, code=1).stderr


class Echo(Handler):
    """`/moved` redirects, and `/silent` never answers."""

    def do_GET(self):
        body = self.body().decode()
        if self.path == "/silent":
            self.rfile.read()
            return
        seen = f"{self.command} {self.path} {self.headers['X-Tone']}"
        self.reply(302 if self.path == "/moved" else 201, body, {"Location": "/here", "X-Seen": seen})

    def do_POST(self):
        self.do_GET()


def test_net_http_reaches_only_what_is_granted(tmp_path):
    folder = tmp_path / "fetch"
    plugin("new", folder, "--lang", "go")
    shutil.copytree(HERE / "fetch", folder, dirs_exist_ok=True)
    (folder / "plugin.toml").write_text('name = "fetch"\nversion = "0.1.0"\n[requests]\nhttp = "*"\n')
    plugin("build", folder)

    def fetch(url, granted, code=0, **args):
        configure(tmp_path, tools={"custom": [{"use": "./fetch/plugin.wasm", "grant": {"http": granted}}]})
        args = json.dumps({"url": url, **args})
        return json.loads(reigner("tool", "call", "fetch", args, cwd=tmp_path, code=code).stdout)

    with http_origin(Echo) as origin:
        posted = fetch(f"{origin}/café?x=1", [origin], method="POST", repeat=100_000)
        assert posted == {"status": 201, "seen": "POST /caf%C3%A9?x=1 dry", "echoed": 100_000}
        assert fetch(f"{origin}/moved", [origin]) == {"status": 201, "seen": "GET /here dry", "echoed": 0}
        assert "timeout" in fetch(f"{origin}/silent", [origin], millis=500, code=1)["error"].lower()
        assert "not granted" in fetch(f"{origin}/", [], code=1)["error"]


def test_missing_toolchain_is_named_with_its_command(tmp_path):
    plugin("new", tmp_path / "days", "--lang", "go")
    assert "go-nocgo" in plugin("build", tmp_path / "days", code=2, PATH=str(tmp_path)).stderr


def test_sources_are_formatted():
    folders = [HERE, HERE.parents[1] / "guest-sdk/go"]
    assert subprocess.run(["gofmt", "-l", *folders], capture_output=True, text=True, check=True).stdout == ""
