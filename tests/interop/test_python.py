"""Python plugins, built by componentize-py and run by the real binary. Two interpreters are built in all."""

import importlib.machinery
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from loopback import Handler, http_origin
from reading import check_reading
from rounds import configure_plugins
from scripted import ScriptedModel

MIXED = Path(__file__).parent / "python" / "mixed"
NATIVE = importlib.machinery.EXTENSION_SUFFIXES[0]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def make_venv(folder):
    """Returns its folder of packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder / ".venv")}))


def exports(reigner, component):
    return sorted(json.loads(reigner("plugin", "inspect", component, "--json").stdout)["exports"])


@pytest.fixture(scope="module")
def days(reigner, tmp_path_factory):
    """The tool template's folder, built."""
    folder = tmp_path_factory.mktemp("python") / "work days"
    reigner("plugin", "new", folder, "--lang", "python", "--kind", "tool")
    reigner("plugin", "build", folder)
    return folder


@pytest.fixture(scope="module")
def mixed_build(reigner, tmp_path_factory):
    """A component with every export, and what its build printed."""
    folder = tmp_path_factory.mktemp("python") / "mixed"
    shutil.copytree(MIXED, folder)
    packages = make_venv(folder)
    write(
        packages,
        {
            "vendored/__init__.py": "def answer():\n    from .deep import VALUE\n    return VALUE\n",
            "vendored/deep.py": "VALUE = 42\n",
            "vendored/data/units.csv": "km,1000",
            "vendored-1.2.dist-info/METADATA": "Name: vendored\nVersion: 1.2\n",
            f"speedy{NATIVE}": "",
        },
    )
    for name in ("python-dateutil", "tzdata"):
        files = importlib.metadata.files(name)
        write(packages, {str(file): file.read_binary() for file in files if file.suffix != ".pyc"})
    write(folder, {"rates.txt": "7", "notes/a.txt": "", "private.txt": "", "helpers/.token.txt": ""})
    write(folder, {"tax-info/b.txt": "", ".rates": "seven", ".env": "KEY=1"})
    return str(folder / "plugin.wasm"), reigner("plugin", "build", folder).stderr


@pytest.fixture
def mixed(mixed_build):
    component, _ = mixed_build
    return component


@pytest.fixture
def server():
    """Echoes each request. `/busy` answers 503."""
    seen = []

    class Echo(Handler):
        def do_GET(self):
            echo = {"path": self.path, "type": self.headers["Content-Type"], "body": self.body().decode()}
            seen.append(self.path)
            self.reply(503 if self.path.startswith("/busy") else 200, json.dumps(echo))

        def do_POST(self):
            self.do_GET()

    with http_origin(Echo) as origin:
        yield origin, seen


def test_the_tool_template_goes_from_new_to_a_call(reigner, days, project, call):
    reigner("plugin", "test", days)
    assert exports(reigner, days / "plugin.wasm") == ["tools"]
    configure_plugins(project, str(days / "plugin.wasm"))
    assert call("working_days", start="2025-03-03", end="2025-03-16") == {"days": 10}
    assert "before" in call("working_days", code=1, start="2025-03-03", end="2025-03-02")["error"]


def test_an_outside_edit_is_seen_and_the_same_sources_give_the_same_bytes(reigner, tmp_path):
    folder = tmp_path / "rate"
    reigner("plugin", "new", folder, "--lang", "python", "--kind", "tool")
    source = """
import sys
sys.path.insert(0, "../shared")
from reigner_sdk import tool
from rates import RATE
@tool
def rate() -> dict:
    "Give it."
    return {"rate": RATE}
"""
    cases = "cases: [{ tool: rate, expect: { result: { rate: 7 } } }]"
    write(tmp_path, {"rate/plugin.py": source, "rate/plugin.test.yaml": cases, "shared/rates.py": "RATE = 7"})
    reigner("plugin", "test", folder)
    first = (folder / "plugin.wasm").read_bytes()
    clone = shutil.copytree(
        folder, tmp_path / "clone", ignore=shutil.ignore_patterns("*.wasm", ".reigner-sdk")
    )
    reigner("plugin", "test", clone)
    assert (clone / "plugin.wasm").read_bytes() == first

    write(tmp_path, {"shared/rates.py": "RATE = 8"})
    retest = reigner("plugin", "test", folder, code=1)
    assert "actual:   8" in retest.stdout
    assert "componentize-py" not in retest.stderr


def test_a_kept_interpreter_is_not_used_for_a_folder_with_its_own_toolchain(reigner, days, tmp_path):
    """`days` has left an interpreter in the cache, for the same exports and the same version."""
    folder = tmp_path / "own"
    reigner("plugin", "new", folder, "--lang", "python", "--kind", "tool")
    real = shutil.which("componentize-py")
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec "{real}" --version\necho own toolchain >&2; exit 1\n'
    write(folder, {".venv/bin/componentize-py": script})
    (folder / ".venv/bin/componentize-py").chmod(0o755)
    assert "own toolchain" in reigner("plugin", "build", folder, code=1).stderr


def test_a_package_with_native_code_is_named(reigner, tmp_path):
    folder = tmp_path / "fast"
    reigner("plugin", "new", folder, "--lang", "python", "--kind", "tool")
    files = {
        "speedy/__init__.py": "from . import _core",
        f"speedy/_core{NATIVE}": "",
        "speedy_maths-1.0.dist-info/RECORD": "speedy/__init__.py,,",
    }
    write(make_venv(folder), files)
    with (folder / "plugin.py").open("a") as source:
        source.write("\n\ndef later():\n    import speedy\n")
    assert "`speedy-maths`, which has native code" in reigner("plugin", "build", folder, code=1).stderr


@pytest.mark.parametrize("kind", ["tool", "skill", "hook", "loader", "extractor"])
def test_a_template_passes_its_own_unit_tests(reigner, tmp_path, kind):
    reigner("plugin", "new", tmp_path / kind, "--lang", "python", "--kind", kind)
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path / kind, check=True)


def test_a_broken_contract_stops_the_build(reigner, tmp_path):
    folder = tmp_path / "broken"
    reigner("plugin", "new", folder, "--lang", "python", "--kind", "tool")
    (folder / "plugin.py").write_text('from reigner_sdk import tool\n@tool\ndef f(city):\n    "Look."\n')
    stderr = reigner("plugin", "build", folder, code=1).stderr
    assert "tool `f`: `city` has no type" in stderr
    assert 'plugin.py", line 2' in stderr
    assert not (folder / "plugin.wasm").exists()


def test_a_missing_toolchain_gets_the_pinned_command(reigner, tmp_path):
    folder = tmp_path / "bare"
    reigner("plugin", "new", folder, "--lang", "python", "--kind", "tool")
    pins = [line for line in (folder / "requirements.txt").read_text().split() if "componentize" in line]
    assert f"install {pins[0]}" in reigner("plugin", "build", folder, env={"PATH": os.devnull}, code=2).stderr


def test_a_component_exports_all_that_it_defines(reigner, mixed):
    assert exports(reigner, mixed) == ["container", "extractor", "hooks", "loader", "ocr", "skills", "tools"]


def test_arguments_arrive_typed(project, mixed, call):
    configure_plugins(project, mixed)
    result = call("typed", days=["2026-02-01", "2026-01-01"], unit="mile")
    assert result == {"days": ["2026-01-01", "2026-02-01"], "unit": "MILE", "round": 1}
    assert "2026-02-30" in call("typed", code=1, days=["2026-02-30"], unit="km")["error"]


def test_imports_inside_a_function_and_asyncio_work(project, mixed, call):
    configure_plugins(project, mixed)
    assert call("late") == {
        "csv": ["a", "b,c"],
        "tasks": ["SLOW", "QUICK"],
        "date": "2026-03-03",
        "codec": "\u0434\u0430",
        "computed": "1/2",
        "package": 42,
    }


def test_data_and_metadata_are_packed_but_no_stray_file(reigner, project, mixed):
    configure_plugins(project, {"use": mixed, "grant": {"env": ["MIXED_TONE"]}})
    runs = [reigner("tool", "call", "packed", cwd=project, env={"MIXED_TONE": "dry"}) for _ in range(2)]
    first, second = (json.loads(run.stdout) for run in runs)
    assert first.pop("random") != second.pop("random")
    assert first == {
        "times": ["2026-07-01T00:00:00+05:30", "2026-07-01T00:00:00+02:00"],
        "version": "1.2",
        "data": "km,1000",
        "own": ["notes/a.txt", "rates.txt", "tax-info/b.txt"],
        "rates": "7",
        "refusal": "Read-only file system",
        "speedy": None,
        "tone": "dry",
    }


def test_top_level_code_reads_a_hidden_file_but_not_secrets(project, mixed_build, call):
    component, printed = mixed_build
    assert ".env is read but not packed" in printed
    configure_plugins(project, component)
    assert call("hidden") == {".rates": "seven"}


def test_an_exception_is_a_failure_with_its_traceback(project, mixed, call):
    configure_plugins(project, mixed)
    error = call("explode", code=1, how="bug")["error"]
    for part in ("ZeroDivisionError", 'File "plugin.py"', "in explode", "1 / len([])"):
        assert part in error
    assert "reigner_sdk" not in error
    assert "SystemExit" in call("explode", code=1, how="exit")["error"]
    assert "expected bytes" in call("explode", code=1, how="wrong_type")["error"]
    deliberate = call("explode", code=1, how="transient")["error"]
    assert "try later" in deliberate and "Traceback" not in deliberate


def test_http_reaches_only_what_is_granted(project, mixed, call, server):
    origin, seen = server
    configure_plugins(project, mixed)
    for body in (None, "x" * 100_000):
        error = call("fetch", code=1, url=origin, body=body)["error"]
        assert origin in error and "Traceback" not in error
    assert seen == []

    entry = {"use": mixed, "grant": {"http": [origin]}}
    configure_plugins(project, entry, settings={"max_tool_result_chars": 100_000})
    assert call("fetch", url=f"{origin}/café?x=1")["echo"]["path"] == "/caf%C3%A9?x=1&q=a+b%26c"
    echo = call("fetch", url=origin, body="é" * 10_000)["echo"]
    assert (echo["type"], json.loads(echo["body"])) == ("application/json", {"text": "é" * 10_000})
    assert "503" in call("fetch", code=1, url=f"{origin}/busy")["error"]


def test_state_and_the_library_need_their_grants(reigner, project, mixed, call):
    (project / "library/raw/hours.md").write_text("The bakery opens at nine.")
    reigner("ingest", cwd=project)
    configure_plugins(project, mixed)
    assert "state" in call("tally", code=1, query="bakery")["error"]
    configure_plugins(project, {"use": mixed, "grant": {"state": True, "library": True}})
    results = [call("tally", query="bakery") for _ in range(2)]
    assert [result["calls"] for result in results] == [1, 2]
    assert results[0]["hits"] > 0


def test_hooks_and_a_skill_take_part_in_a_chat(reigner, project, mixed):
    calls = [
        ("load_skill", {"name": "brevity"}),
        ("typed", {"days": ["2026-01-01", "2026-02-01"], "unit": "km"}),
        ("tally", {"query": "forbidden"}),
    ]
    steps = iter([calls, "Done."])
    with ScriptedModel(lambda _: next(steps)) as model:
        configure_plugins(
            project,
            mixed,
            model=model.config,
            role={"file": "REIGNER.md", "skills": [mixed]},
            plugins=[{"use": mixed, "config": {"mark": "(guarded)"}}],
        )
        done = reigner("chat", "--print", "Sort the days.", cwd=project)
    assert "Done. (guarded)" in done.stdout
    assert "guard saw typed" in done.stderr
    skill, typed, refused = (m["content"] for m in model.requests[1]["messages"] if m["role"] == "tool")
    assert json.loads(skill)["instructions"] == "Use one sentence.\nThen stop."
    assert json.loads(typed) == {"days": ["2026-02-01", "2026-01-01"], "unit": "KM", "round": 1, "seen": True}
    assert "off limits" in refused
    offered = {tool["function"]["name"]: tool["function"] for tool in model.requests[0]["tools"]}
    assert offered["typed"]["parameters"]["properties"]["days"]["description"] == "The days to sort."


def test_a_loader_and_a_map_reduce_extractor_compile_a_document(reigner, project, mixed):
    def reply(body):
        system, text = body["messages"][0]["content"], body["messages"][-1]["content"]
        if system.startswith("MAP"):
            return json.dumps({"facts": "about rye " * 5 if "Rye" in text else "about oats " * 5})
        if system.startswith("REDUCE"):
            return json.dumps({"content": "rye and oats"})
        return json.dumps({"summary": f"In short, {text}, at some length"})

    (project / "library/raw/grains.cards").write_text("Rye is sown in autumn.|Oats are sown in spring.")
    sections = [{"name": "facts", "max_chars": 60}, {"name": "overview", "max_chars": 22}]
    schema = {"sections": sections, "json_artifacts": [{"name": "metadata.json"}]}
    (project / "schema.yaml").write_text(json.dumps(schema | {"entity_path": "{entity_id}/{version}"}))
    pipeline = {"loaders": [mixed], "extractor": {"use": mixed, "config": {"chunk_chars": 30}}}
    (project / "extractors/pipeline.yaml").write_text(json.dumps(pipeline))
    with ScriptedModel(reply) as model:
        configure_plugins(project, model=model.config)
        reigner("ingest", cwd=project)

    prompts = [request["messages"][0]["content"] for request in model.requests]
    assert [prompt.split()[0] for prompt in prompts] == ["MAP", "MAP", "REDUCE", "SUMMARIZE"]
    assert "grains.cards" in prompts[0] and "facts" in prompts[0] and "overview" not in prompts[0]
    entity = project / "library/artifacts/grains/2026"
    assert (entity / "facts").read_text() == "rye and oats"
    assert (entity / "overview").read_text() == "In short, rye and oats"
    assert json.loads((entity / "metadata.json").read_text()) == {
        "entity": "grains",
        "filled": ["facts", "overview"],
    }
    hits = json.loads(reigner("search", "sown spring", "--json", cwd=project).stdout)["hits"]
    assert hits[0]["page"] == 2


def test_children_and_words_reach_the_host(reigner, mixed):
    check_reading(reigner, Path(mixed).parent, "cards")
