"""Does what the README and the guide say, with the commands and files taken from the pages themselves."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def blocks(page: str, language: str) -> list[str]:
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def replace(file: Path, pattern: str, new: str) -> None:
    text, count = re.subn(pattern, lambda _: new, file.read_text(), count=1, flags=re.DOTALL)
    assert count, f"{file} has nothing like {pattern}"
    file.write_text(text)


@pytest.fixture
def shell(environment):
    """Runs a page's commands, with the binary under test on PATH."""
    binary = Path(os.environ["REIGNER_BIN"]).resolve()
    env = environment | {
        "PATH": f"{binary.parent}{os.pathsep}{environment['PATH']}",
        "CARGO_TARGET_DIR": str(binary.with_name("guests")),
        # As in the end-to-end tests, which have built the SDK's dependencies already.
        "CARGO_ENCODED_RUSTFLAGS": "-Ctarget-feature=+simd128",
        "CARGO_PROFILE_RELEASE_LTO": "off",
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": "s",
        "COSIGN_PASSWORD": "secret",
        "TICKETS_TOKEN": "token",
    }

    def run(script, cwd, code=0):
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


@pytest.mark.parametrize(
    ("page", "expected"),
    [("README.md", "$2"), ("docs/guide/first-answer.md", "$2"), ("docs/eval.md", "· 0 failed")],
)
def test_a_first_project(shell, tmp_path, page, expected):
    [script] = [block for block in blocks(page, "sh") if "reigner init" in block]
    assert expected in shell(script, tmp_path)


def test_the_guide_to_your_documents(shell, tmp_path):
    page, project = "docs/guide/your-documents.md", tmp_path / "leases"
    ask, keep, remove = blocks(page, "sh")
    prune, forget, _ = (line.split("#")[0] for line in remove.splitlines())
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/lease.md").write_text("The lease will end on 30 June 2031.\n")

    assert "30 June 2031" in shell(ask, tmp_path)
    assert "30 June 2031" in shell(keep, tmp_path)
    shell(f"{prune}\n{forget} --yes", project)
    assert "30 June 2031" not in shell("cat .reigner/sessions/*", project)


def test_the_rust_examples(shell, tmp_path):
    [script] = blocks("docs/rust-api.md", "sh")
    built = Path(os.environ["REIGNER_BIN"]).resolve().with_name("examples")
    assert "$2" in shell(re.sub(r"cargo run .*--example (\w+) --", rf"{built}/\1", script), tmp_path)


def test_the_plugin_guide(shell, project):
    page, plugin, config = "docs/guide/a-plugin.md", project / "workdays", project / "reigner.yaml"
    listed, cases, granted = (block.removeprefix("tools:\n") for block in blocks(page, "yaml"))
    call, result = blocks(page, "console")[0].removeprefix("$ ").splitlines()
    holidays, inspected = blocks(page, "text")

    shell(blocks(page, "sh")[0], project)
    replace(config, r"  custom: \[\][^\n]*\n", listed)
    assert shell(call, project).strip() == result

    (project / "calendar").mkdir()
    (project / "calendar/holidays.txt").write_text(holidays)
    replace(plugin / "src/lib.rs", r"    let dates = [^\n]*\n[^\n]*\n", blocks(page, "rust")[0])
    replace(plugin / "plugin.toml", r"\[requests\]\n", blocks(page, "toml")[0])
    replace(plugin / "plugin.test.yaml", r"\A", cases)
    shell("reigner plugin test workdays", project)
    shell(call, project, code=1)
    replace(config, re.escape(listed), granted)
    assert shell(call, project).strip() == '{"days":3}'
    assert inspected in shell("reigner inspect plugins", project)


def test_the_team_guide(shell, project, registry):
    def here(language):
        found = blocks("docs/guide/a-team.md", language)
        return [block.replace("registry.example.com", registry.host) for block in found]

    publish, manage, ci, vendor = here("sh")
    add, update = (block.removeprefix("$ ").splitlines()[0] + " --yes" for block in here("console"))
    trust, entry = here("yaml")
    [manifest] = here("toml")

    shell("reigner init . --force --recipe document_qa --sample --model offline; reigner ingest", project)
    shell("reigner plugin new tickets", project)
    (project / "tickets/plugin.toml").write_text(manifest)
    shell(f"{publish}mkdir keys; cp acme.pub keys", project)
    replace(project / "reigner.yaml", r"\Z", trust)
    shell(add, project)
    assert entry.split("custom:\n")[1] in (project / "reigner.yaml").read_text()

    (project / "tickets/plugin.toml").write_text(manifest.replace("1.2.0", "1.3.0") + "library = true\n")
    shell(publish.split("\n", 1)[1].replace("1.2.0", "1.3.0"), project)
    shell(update + "\n" + ci.replace("…", "token") + vendor, project)
    assert "library = true" in (project / "reigner.lock").read_text()
    assert "1.3.0" in shell(manage, project)


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(
            r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / path if path else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            )
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in slugs):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
