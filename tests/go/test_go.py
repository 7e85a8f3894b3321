"""The Go templates and SDK, built by Go and run in the real sandbox."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BINARY = Path(os.environ["REIGNER_BIN"]).resolve()


def plugin(*args, code=0, **env):
    # Go's own cache stays where it was, so that its standard library is compiled once.
    go_cache = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, check=True).stdout
    caches = {"XDG_CACHE_HOME": str(BINARY.parents[1] / "tmp/cache"), "GOCACHE": go_cache.strip()}
    command = [BINARY, "plugin", *args]
    done = subprocess.run(command, env=os.environ | caches | env, capture_output=True, text=True)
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


def test_missing_toolchain_is_named_with_its_command(tmp_path):
    plugin("new", tmp_path / "days", "--lang", "go")
    assert "go-nocgo" in plugin("build", tmp_path / "days", code=2, PATH=str(tmp_path)).stderr


def test_sources_are_formatted():
    folders = [HERE, HERE.parents[1] / "guest-sdk/go"]
    assert subprocess.run(["gofmt", "-l", *folders], capture_output=True, text=True, check=True).stdout == ""
