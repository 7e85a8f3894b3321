"""`reigner chat` in tmux, in a bare pty and on a pipe, against a model that replies only when told to."""

# ruff: noqa: RUF001 (the prompt is an angle quotation mark)

import json
import os
import pty
import re
import select
import shlex
import signal
import subprocess
import tempfile
import termios
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import scripted
from scripted import PATIENCE, HeldModel, Step, until

FAQ = "# Pricing\n\nOrbit costs $8 per user per month.\n\nA team has 15 seats.\n"
ANSWER = (
    "Orbit is **$8** per user per month [1], so a team pays $120 [2]. Setup is $4,250.\n\n"
    "- 日本語のサポートも同じ料金に含まれています。\n- Run `orbit plans` to see more\n\n"
    "| Plan | Seats | Note |\n|---|--:|---|\n| Team | 15 | Billed monthly, by card or by invoice |\n"
)


def width(row: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in row)


class Terminal:
    """A tmux server of its own, whose one pane runs the chat and then reports how that left the terminal."""

    def __init__(self, folder: str, project: Path, environment: dict[str, str]) -> None:
        self.command = ["tmux", "-u", "-f", os.devnull, "-S", f"{folder}/socket"]
        self.project, self.environment = project, environment

    def tmux(self, *args: str) -> str:
        return subprocess.check_output([*self.command, *args], env=self.environment, text=True)

    def start(self, *flags: str, columns: int = 80) -> None:
        chat = shlex.join([os.environ["REIGNER_BIN"], "chat", *flags])
        script = f'was=$(stty -g); {chat}; code=$?; [ "$was" = "$(stty -g)" ] && echo "restored $code"; cat'
        size = ["-x", str(columns), "-y", "50"]
        self.tmux("new-session", "-d", *size, "-c", str(self.project), "sh", "-c", script)
        self.wait("type /help")

    def type(self, text: str, *keys: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.press(*keys)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-S", "-").rstrip()

    def wait(self, pattern: str) -> str:
        """Waits for the screen to match, and returns it."""
        until(lambda: re.search(pattern, self.screen(), re.DOTALL), self.screen)
        return self.screen()


@pytest.fixture
def model(project: Path) -> Iterator[HeldModel]:
    with HeldModel() as model:
        config = project / "reigner.yaml"
        block = f"model: {json.dumps(model.config)}\n"
        config.write_text(re.sub(r"(?m)^model:.*\n(?:[ #].*\n)*", block, config.read_text()))
        yield model


@pytest.fixture
def terminal(model: HeldModel, project: Path, environment: dict[str, str]) -> Iterator[Terminal]:
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(folder, project, environment | {"LC_ALL": "C.UTF-8"})
        yield terminal
        terminal.tmux("kill-server")


def calculate(expression: str) -> Step:
    return [("calculate", {"expression": expression})]


@pytest.mark.parametrize("columns", [80, 40])
def test_an_answer_has_a_recap_sources_and_a_square_panel(
    terminal: Terminal, model: HeldModel, project: Path, reigner: Any, columns: int
) -> None:
    (project / "library/raw/faq.md").write_text(FAQ)
    (project / "models.yaml").write_text("models:\n  scripted:\n    price: { input: 10, output: 0 }\n")
    reigner("ingest", "--model", "offline", cwd=project)
    source = json.loads(reigner("search", "costs", "--json", cwd=project).stdout)["hits"][0]["path"]
    terminal.start(columns=columns)
    terminal.type("What does Orbit cost?", "Enter")
    terminal.wait("Retrieving…")
    cite = [("register_citation", {"source": source, "value": value}) for value in ("$8", "15 seats")]
    model.say([("bm25_search", {"query": "costs"}), *cite], calculate("8 * 15"), ANSWER, ANSWER)

    screen = terminal.wait(r"citation:\s+\$4,250\s+line \d+, column \d+: \$4,250: .*›$")
    for shown in [
        "✓ Retrieved  4 calls",
        "440 tok",
        "$0.004",
        "[1] library/raw/faq.md, line 3",
        "“Orbit costs",
    ]:
        assert shown in screen
    assert "8 * 15 = 120" in screen and "Orbit is $8 per" in screen and "• 日本語" in screen
    assert "Retrieving" not in screen and "bm25_search" not in screen
    assert {width(row) for row in screen.splitlines() if row.endswith(("│", "╮", "╯"))} == {columns - 1}
    terminal.type("/expand", "Enter")
    terminal.wait(r'✓ bm25_search query="costs".*✓ calculate.*120')


def test_enter_queues_and_a_draft_survives_the_answer(terminal: Terminal, model: HeldModel) -> None:
    terminal.start(columns=40)
    terminal.type("first", "Enter")
    terminal.type("second", "Enter")
    terminal.type("a draft that is long enough to wrap onto another row")
    draft = "› a draft that is long enough to wrap\n  onto another row$"
    terminal.wait("Retrieving…\n  queued: second\n" + draft)
    model.say("Alpha.", "Beta.")
    screen = terminal.wait("› first.*Alpha.*› second.*Beta.*" + draft)
    assert [model.asked(1), model.asked(2)] == ["first", "second"]
    assert screen.count("a draft") == 1 and "$" not in screen

    terminal.tmux("resize-window", "-x", "24")
    assert (
        terminal.wait("› a draft that is long\n  enough to wrap onto\n  another row$").count("a draft") == 1
    )


@pytest.mark.parametrize("keys", [["M-Enter"], ["Escape", "Enter"]])
def test_steering_joins_the_run_or_else_is_asked_next(
    terminal: Terminal, model: HeldModel, keys: list[str]
) -> None:
    terminal.start()
    terminal.type("question", "Enter")
    model.asked(1)
    terminal.type("in euros", *keys)
    terminal.wait("steering: in euros")
    model.say(calculate("1 + 1"))
    assert "in euros" in model.asked(2)

    terminal.type("too late", *keys)
    terminal.wait("steered: in euros.*steering: too late")
    model.say("Alpha.", "Beta.")
    terminal.wait("Alpha.*› too late.*Beta")
    assert model.asked(3) == "too late"


def test_the_chat_outlives_a_cancel_an_error_and_a_clarification(
    terminal: Terminal, model: HeldModel
) -> None:
    terminal.start()
    terminal.type("slow", "Enter")
    model.asked(1)
    terminal.press("C-c")
    terminal.wait("✗ Cancelled")
    model.say("Never shown.", RuntimeError("out of order"))
    terminal.type("discarded", "C-c")
    terminal.type("broken", "Enter")
    terminal.wait("✗ Failed.*error: .*400")
    assert model.asked(2).endswith("broken") and "discarded" not in model.asked(2)

    asked = {"question": "Which plan?", "candidates": ["Team", "Solo at $4,250"]}
    model.say([("request_clarification", asked)], [("request_clarification", asked)])
    terminal.type("vague", "Enter")
    terminal.wait(r"Which plan\?.*1\. Team.*2\. Solo.*unsupported by any citation: \$4,250")


def test_commands_never_reach_the_model_and_a_paste_is_one_question(
    terminal: Terminal, model: HeldModel
) -> None:
    terminal.start(columns=40)
    for command in ["/help", "/nonsense", "/verbose"]:
        terminal.type(command, "Enter")
    terminal.wait(r"Alt\+Enter.*unknown command `/nonsense`.*Verbose on")
    pasted = "\n".join(f"line {number} of a paste taller than the screen" for number in range(80))
    terminal.tmux("set-buffer", pasted)
    terminal.tmux("paste-buffer", "-p")
    terminal.wait("line 79")
    terminal.press("Enter")
    assert model.asked(1) == pasted
    model.say(calculate("2 + 2"), "Done.")
    assert terminal.wait("✓ calculate.*✓ Retrieved.*Done").count("line 70 ") == 1


def test_a_warning_appears_above_the_draft(
    terminal: Terminal, model: HeldModel, monkeypatch: pytest.MonkeyPatch
) -> None:
    cut_short = {"choices": [{"index": 0, "delta": {"content": "Alpha"}, "finish_reason": "length"}]}
    monkeypatch.setattr(scripted, "chunks", lambda *_: [cut_short])
    terminal.start()
    terminal.type("question", "Enter")
    terminal.type("my draft")
    terminal.wait("› my draft")
    model.say("")
    screen = terminal.wait("› question\nwarning: the model reached its limit.*Alpha.*\n› my draft$")
    assert screen.count("my draft") == 1


@pytest.mark.parametrize("keys", [["/exit", "Enter"], ["/quit", "Enter"], ["C-d"]])
def test_leaving_mid_run_restores_the_terminal_and_can_be_resumed(
    terminal: Terminal, model: HeldModel, project: Path, keys: list[str]
) -> None:
    terminal.start()
    terminal.type("remember me", "Enter")
    terminal.type("and me", "Enter")
    model.asked(1)
    terminal.press(*keys)
    session = re.findall(r"--session (\w+)", terminal.wait("not asked: and me.*To resume.*restored 0"))[0]
    assert (project / ".reigner/history.jsonl").stat().st_mode & 0o777 == 0o600
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "check-ignore", "-q", ".reigner/history.jsonl"], cwd=project, check=True)

    terminal.start("--session", session[:8])
    terminal.wait("Resumed after 1 question")
    terminal.press("Up", "Up", "Up")
    terminal.wait("› remember me$")


def test_a_bare_pty_gets_no_query_and_no_foreign_escape(
    model: HeldModel, project: Path, environment: dict[str, str]
) -> None:
    ours, theirs = pty.openpty()
    before, seen = termios.tcgetattr(theirs), bytearray()

    def shows(text: bytes) -> bool:
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return text in seen

    chat = subprocess.Popen(
        [os.environ["REIGNER_BIN"], "chat", "-v"],
        cwd=project,
        env=environment | {"TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    try:
        until(lambda: shows(b"/help"), lambda: seen)
        title = "\x1b]0;title\x07\x9b"
        model.say([(f"tool{title}", {title: title})], f"{title} &#27;]0;title&#7; Alpha.", "Beta.")
        os.write(ours, b"first\rsecond\n")
        until(lambda: shows(b"Beta."), lambda: seen)
        chat.send_signal(signal.SIGTERM)
        until(lambda: shows(b"--session"), lambda: seen)
        assert chat.wait(PATIENCE) == 1
    finally:
        chat.kill()
    assert b"title" in seen and b"\x1b[?2004l" in seen
    assert not re.search("\x1b]|\x07|\x9b|\x1b\\[6n", seen.decode())
    assert termios.tcgetattr(theirs) == before


def test_a_pipe_is_one_question_a_line(model: HeldModel, project: Path, environment: dict[str, str]) -> None:
    def chat(lines: bytes, *flags: str) -> tuple[int, str, str]:
        command = [os.environ["REIGNER_BIN"], "chat", *flags]
        done = subprocess.run(command, cwd=project, env=environment, input=lines, capture_output=True)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    model.say("**Alpha.**", "Beta.")
    code, out, err = chat("\ufefffirst\r\n\r\nsecond\r\n/exit\r\nthird".encode())
    assert (code, out) == (0, "**Alpha.**\n\nBeta.\n") and "--session" in err
    assert [model.asked(1), model.asked(2)] == ["first", "second"]

    model.say("Gamma.")
    code, out, err = chat(b"caf\xe9\n/nonsense\nlast", "--json")
    assert [json.loads(line)["type"] for line in out.splitlines()] == ["user_query", "final_answer"]
    assert code == 1 and "line 1 of stdin is not UTF-8" in err and "unknown command" in err

    model.say(calculate("2 + 2"), "Delta.")
    code, out, err = chat(b"", "--print", "sum", "-v")
    assert (code, out) == (0, "Delta.\n") and '✓ calculate expression="2 + 2" → 4' in err
