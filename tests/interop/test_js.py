"""JavaScript and TypeScript plugins, built by the real toolchain and run in the real sandbox."""

import json
import shutil
from pathlib import Path

import pytest

from loopback import Handler, http_origin
from reading import check_reading
from rounds import configure_plugins
from scripted import ScriptedModel

SDK = Path(__file__).parents[2] / "guest-sdk/js"


class Echo(Handler):
    """Answers with what it was sent."""

    def do_GET(self):
        echo = {"path": self.path, "sent": self.body().decode(), "note": "naïve 😀"}
        self.reply(200, json.dumps(echo, ensure_ascii=False), {"Content-Type": "application/json"})

    def do_POST(self):
        self.do_GET()


@pytest.fixture
def origin():
    with http_origin(Echo) as origin:
        yield origin


@pytest.fixture(scope="module")
def mixed(reigner, tmp_path_factory):
    """One component with every export."""
    folder = tmp_path_factory.mktemp("js") / "mixed"
    reigner("plugin", "new", folder, "--lang", "js", "--kind", "tool")
    shutil.copy(SDK / "tests/mixed/plugin.ts", folder)
    (folder / "plugin.toml").write_text(
        'name = "mixed"\nversion = "0.1.0"\ndescription = "Every export."\n[requests]\nhttp = ["*"]\n'
        'env = ["COPY_NAME"]\nread = ["/in"]\nwrite = ["/out"]\nlibrary = true\nstate = true\nmodel = true\n'
    )
    reigner("plugin", "build", folder)
    return str(folder / "plugin.wasm")


def test_tool_template_goes_from_new_to_a_call(reigner, project, call):
    reigner("plugin", "new", "days", "--lang", "js", "--kind", "tool", cwd=project)
    reigner("plugin", "build", "days", cwd=project)
    reigner("plugin", "test", "days", cwd=project)
    configure_plugins(project, "./days/plugin.wasm")
    assert call("working_days", start="1969-12-01", end="1970-01-31") == {"days": 45}
    assert "YYYY-MM-DD" in call("working_days", code=1, start="2025-02-30", end="2025-03-10")["error"]

    pins = json.loads((project / "days/package.json").read_text())["devDependencies"]
    assert pins.items() <= json.loads((SDK / "package.json").read_text())["devDependencies"].items()


@pytest.mark.parametrize("kind", ["skill", "hook", "loader", "extractor"])
def test_template_passes_its_own_cases(reigner, tmp_path, kind):
    reigner("plugin", "new", tmp_path / kind, "--lang", "js", "--kind", kind)
    reigner("plugin", "test", tmp_path / kind)


def test_plain_javascript_imports_a_commonjs_package(reigner, tmp_path):
    folder = tmp_path / "plain"
    reigner("plugin", "new", folder, "--lang", "js", "--kind", "tool")
    package = tmp_path / "node_modules/double"
    package.mkdir(parents=True)
    (package / "index.js").write_text("module.exports = async function (n) {\n  return 2 * (await n);\n};\n")
    (folder / "plugin.ts").unlink()
    (folder / "plugin.js").write_text(
        'import double from "double";\n/** Double it.\n * @param {number} n */\n'
        "export const twice = async (n) => ({ n: await double(n) });\n"
    )
    cases = [{"tool": "twice", "args": {"n": 21}, "expect": {"result": {"n": 42}}}]
    (folder / "plugin.test.yaml").write_text(json.dumps({"cases": cases}))
    reigner("plugin", "test", folder)

    first = (folder / "plugin.wasm").read_bytes()
    (folder / "plugin.wasm").unlink()
    reigner("plugin", "build", folder)
    assert (folder / "plugin.wasm").read_bytes() == first
    (package / "index.js").write_text("module.exports = (;\n")
    assert "index.js" in reigner("plugin", "test", folder, code=1).stderr


def test_build_errors_say_what_to_do(reigner, tmp_path):
    folder = tmp_path / "broken"
    reigner("plugin", "new", folder, "--lang", "js", "--kind", "tool")
    (tmp_path / "node").symlink_to(shutil.which("node"))
    missing = reigner("plugin", "build", folder, env={"PATH": str(tmp_path)}, code=2).stderr
    assert "npm install --ignore-scripts" in missing

    (folder / "plugin.ts").unlink()
    for source, expected in [
        ('import fs from "node:fs";\nfs.x();', ["plugin.js imports `node:fs`"]),
        ('import { config } from "reigner-sdk";\nconfig();', ["Move it inside a function", "plugin.js:2"]),
        ("", ["`hooks.onFinalAnwser` is not a hook"]),
    ]:
        (folder / "plugin.js").write_text(source + "\nexport const hooks = { onFinalAnwser() {} };")
        message = reigner("plugin", "build", folder, code=1).stderr
        assert all(part in message for part in expected), message


def test_http_needs_its_grant(project, call, mixed, origin):
    configure_plugins(project, mixed)
    assert origin in call("fetch_page", code=1, url=origin)["error"]

    configure_plugins(project, {"use": mixed, "grant": {"http": [origin]}})
    assert call("fetch_page", url=f"{origin}/café%21?a=1#top", q="x&y") == {
        "status": 200,
        "type": "application/json",
        "body": {"path": "/caf%C3%A9%21?a=1&q=x%26y", "sent": "", "note": "naïve 😀"},
    }
    assert json.loads(call("post_text", url=origin, times=1500)["sent"]) == {"text": "é" * 1500}


def test_exception_is_a_failure_with_the_authors_line(project, call, mixed):
    configure_plugins(project, mixed)
    lines = (SDK / "tests/mixed/plugin.ts").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "out of cheese" in text)
    error = call("crash", code=1)["error"]
    assert "RangeError: out of cheese" in error
    assert f"plugin.ts:{line}" in error


def test_each_call_draws_new_random_values(project, call, mixed):
    configure_plugins(project, mixed)
    first, second = call("draw"), call("draw")
    assert 0 <= first["number"] < 1
    assert first["number"] != second["number"]
    assert first["id"] != second["id"]


def test_a_locale_or_option_that_would_be_ignored_throws(project, call, mixed):
    configure_plugins(project, mixed)
    assert all("has no Intl" in result for result in call("localize", locale="de-DE")["result"])
    assert not any("Error" in result for result in call("localize")["result"])


def test_half_a_character_does_not_fail_the_call(project, call, mixed):
    configure_plugins(project, mixed)
    assert call("draw")["cut"] == "\\ud\ufffd"


def test_state_files_and_variables_need_their_grants(project, call, mixed):
    for name in ["in", "out"]:
        (project / name).mkdir()
    (project / "in/a.txt").write_text("\ufeffé" + "x" * 100_000)
    configure_plugins(project, mixed)
    assert "state" in call("count", code=1)["error"]
    assert "no granted folder" in call("copy", code=1, **{"from": "/in/a.txt"})["error"]

    grant = {"state": True, "env": ["COPY_NAME"], "read": {"/in": "./in"}, "write": {"/out": "./out"}}
    configure_plugins(project, {"use": mixed, "grant": grant})
    assert [call("count"), call("count")] == [{"result": 1}, {"result": 2}]
    assert call("copy", env={"COPY_NAME": "b.txt"}, **{"from": "/in/a.txt"}) == {"out": ["b.txt"]}
    assert (project / "out/b.txt").read_text() == "É" + "X" * 100_000
    assert "does not exist" in call("copy", code=1, **{"from": "/in/none.txt"})["error"]


def test_hook_and_skill_take_part_in_a_chat(reigner, project, mixed):
    steps = iter([[("load_skill", {"name": "brevity"}), ("bm25_search", {"query": "payroll"})], "Done."])
    with ScriptedModel(lambda _: next(steps)) as model:
        hook = {"use": mixed, "config": {"footer": "Über alles."}}
        configure_plugins(
            project, model=model.config, plugins=[hook], role={"file": "REIGNER.md", "skills": [mixed]}
        )
        answer = reigner("chat", "--print", "Be brief.", cwd=project).stdout
    assert "Done.\n\nÜber alles." in answer
    skill, refusal = (item["content"] for item in model.requests[1]["messages"] if item["role"] == "tool")
    assert r"Answer in one line.\n  Then stop." in skill
    assert "payroll is off limits" in refusal

    configure_plugins(project, plugins=[{"use": mixed, "config": {"colour": "red"}}])
    assert "`colour` is not a setting" in reigner("chat", "--print", "Hello?", cwd=project, code=2).stderr


def test_loader_and_extractor_compile_a_document(reigner, project, call, mixed):
    (project / "library/raw/a.memo").write_text("The café opens at nine.\n---\nIt closes at five.")
    schema = {
        "entity_path": "{entity_id}/{version}",
        "sections": [
            {"name": "document_summary", "max_chars": 3},
            {"name": "hours"},
            {"name": "notes/*", "max_chars": 4},
        ],
        "json_artifacts": [{"name": "metadata.json", "fields": {"filled": "int"}}],
    }
    (project / "schema.yaml").write_text(json.dumps(schema))
    pipeline = {"loaders": [mixed], "extractor": {"use": mixed, "config": {"summary_prompt": "SUMMARIZE"}}}
    (project / "extractors/pipeline.yaml").write_text(json.dumps(pipeline))

    def reply(body):
        summarizing = body["messages"][0]["content"].startswith("SUMMARIZE")
        return json.dumps({"summary": "😀😀😀😀"} if summarizing else {"hours": "Nine to five."})

    with ScriptedModel(reply) as model:
        configure_plugins(project, model=model.config)
        reigner("ingest", cwd=project)
    prompt, text = (message["content"] for message in model.requests[0]["messages"])
    assert prompt.startswith("MAP a.memo: ")
    assert "hours" in prompt
    assert "document_summary" not in prompt
    assert "The café opens at nine." in text

    entity = project / "library/artifacts/memo/7"
    assert (entity / "document_summary").read_text().strip() == "😀😀😀"
    assert (entity / "hours").read_text().strip() == "Nine to five."
    assert (entity / "notes/first").read_text().strip() == "Open"
    assert json.loads((entity / "metadata.json").read_text())["filled"] == 3

    configure_plugins(project, {"use": mixed, "grant": {"library": True}})
    assert 2 in [hit["page"] for hit in call("look_up", query="closes")["hits"]]


def test_children_and_words_reach_the_host(reigner, mixed):
    check_reading(reigner, Path(mixed).parent, "memo")
