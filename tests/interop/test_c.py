"""The C templates, built by clang and run in the real sandbox."""

import shutil
from pathlib import Path

import pytest

from reading import check_reading
from rounds import configure


@pytest.mark.parametrize("kind", ["tool", "skill", "hook", "loader", "extractor"])
def test_template_passes_its_own_cases(reigner, tmp_path, kind):
    folder = tmp_path / "a, b" / "example"
    reigner("plugin", "new", folder, "--lang", "c", "--kind", kind)
    assert "warning" not in reigner("plugin", "build", folder).stderr
    reigner("plugin", "test", folder)


def test_tool_runs_in_a_project(reigner, project, call):
    reigner("plugin", "new", "days", "--lang", "c", "--kind", "tool", cwd=project)
    reigner("plugin", "build", "days", cwd=project)
    configure(project, tools={"custom": ["./days/plugin.wasm"]})
    assert call("working_days", end="1970-01-31", start="1969-12-01") == {"days": 45}
    assert "YYYY-MM-DD" in call("working_days", code=1, end="2025-03-10", start="2025-02-30")["error"]


def test_an_edit_to_a_header_outside_the_folder_is_seen(reigner, tmp_path):
    folder = tmp_path / "days"
    reigner("plugin", "new", folder, "--lang", "c", "--kind", "tool")
    (tmp_path / "our rules.h").write_text("")
    (folder / "more.c").write_text('#include "../our rules.h"\n')
    reigner("plugin", "test", folder)
    assert "Building" not in reigner("plugin", "test", folder).stderr
    (tmp_path / "our rules.h").write_text("#error edited\n")
    assert "edited" in reigner("plugin", "test", folder, code=1).stderr


def test_missing_toolchain_is_named_with_its_command(reigner, tmp_path):
    reigner("plugin", "new", tmp_path / "days", "--lang", "c", "--kind", "tool")
    done = reigner("plugin", "build", tmp_path / "days", env={"PATH": str(tmp_path)}, code=2)
    assert "cargo install wit-bindgen-cli --version 0.61.1" in done.stderr


def test_children_and_words_reach_the_host(reigner, tmp_path):
    folder = tmp_path / "notes"
    reigner("plugin", "new", folder, "--lang", "c", "--kind", "loader")
    shutil.copy(Path(__file__).parent / "c/reading.c", folder)
    world = folder / "wit/world.wit"
    more = "include reigner:reading/container-plugin@1.0.0; include reigner:reading/ocr-plugin@1.0.0; }"
    world.write_text(world.read_text().replace("}", more))
    check_reading(reigner, folder, "notes")
