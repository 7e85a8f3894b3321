"""The web page in Chromium. Set REIGNER_TEST_SCREENSHOTS to a folder to keep pictures of it."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import pytest
from playwright.sync_api import Browser, Locator, expect

from rounds import LIBRARY_TOOLS, configure
from scripted import HeldModel, Json, Step
from web import Site, chromium, visiting

MARKUP = "<img src=/planted onerror=document.title=1><b>bold</b><script>document.title=1</script>"
TOOLS_ROW = "Spent on new tools 9,340 7,820"
ANSWER = """Spending on new tools rose to **$9,340** in 2025 [1], which is $1,520 more than the year before.

| Year | New tools |
|---|--:|
| 2025 | $9,340 [1] |
| 2024 | $7,820 [1] |

Membership costs $48 a year [2], and about 300 members borrowed a new tool."""


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def sample(reigner: Any, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("web") / "handbook"
    reigner("init", folder, "--recipe", "document_qa", "--sample", "--model", "offline")
    filler = "".join(f"Shelf rule {'x' * (n % 9)} applies.\n" for n in range(60))
    (folder / "library/raw/notes.txt").write_text(
        f"{filler}🔧 The code is {MARKUP} today.\n{filler}", "utf-8"
    )
    reigner("ingest", cwd=folder)
    return folder


@pytest.fixture
def project(sample: Path, tmp_path: Path) -> Path:
    return shutil.copytree(sample, tmp_path / "handbook")


@pytest.fixture
def settings() -> Json:
    return {}


@pytest.fixture
def model(project: Path, settings: Json) -> Iterator[HeldModel]:
    with HeldModel() as model:
        block = {"provider": "openai_compatible", "name": "scripted", "base_url": model.url}
        configure(project, model=block, tools=LIBRARY_TOOLS, settings=settings, name="handbook")
        yield model
        model.say("For a request that is still held.")


@pytest.fixture
def site(browser: Browser, project: Path, model: HeldModel, environment: dict[str, str]) -> Iterator[Site]:
    with visiting(browser, project, environment) as site:
        yield site


def cite(project: Path, entity: str, value: object, **rest: str) -> tuple[str, Json]:
    artifacts = project / "library/artifacts"
    source = next(artifacts.glob(f"{entity}*/**/source.md")).relative_to(artifacts).as_posix()
    return "register_citation", {"source": source, "locator": {}, "value": value, **rest}


def ask_about_spending(site: Site, model: HeldModel, project: Path) -> Locator:
    model.say(
        [("bm25_search", {"query": "spent on new tools"})],
        [cite(project, "annual", ["9,340", "7,820"], quote=TOOLS_ROW), cite(project, "membership", "$48")],
        [("calculate", {"expression": "9340 - 7820"})],
        ANSWER,
        ANSWER,
    )
    return site.ask("How has spending on new tools changed?")


def calculate(expression: str) -> Step:
    return [("calculate", {"expression": expression})]


def photograph(site: Site, name: str) -> None:
    if folder := os.environ.get("REIGNER_TEST_SCREENSHOTS"):
        site.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_marker_opens_its_passage_beside_the_answer(
    site: Site, model: HeldModel, project: Path, scheme: Literal["light", "dark"]
) -> None:
    site.page.emulate_media(color_scheme=scheme)
    photograph(site, f"empty-{scheme}")
    answer = ask_about_spending(site, model, project)
    expect(answer.locator(".unsupported")).to_have_text(["300"])
    expect(answer).to_contain_text("No citation supports: 300")
    expect(answer).to_contain_text("Calculated: 9340 - 7820 = 1520")
    expect(answer.get_by_role("cell")).to_have_text(["2025", "$9,340 [1]", "2024", "$7,820 [1]"])

    site.marker(2).click()
    expect(site.panel.locator("mark")).to_contain_text("Membership costs $48")
    site.marker(1).click()
    expect(site.panel.get_by_role("heading")).to_have_text("[1] annual-report-2025.pdf, page 2")
    expect(site.panel.locator("mark")).to_have_text(TOOLS_ROW)
    expect(site.panel).to_contain_text("Spent on rent")
    expect(site.panel.locator("strong").last).to_have_text("Income and spending")
    expect(site.panel).to_contain_text("Quote found in the document")
    left, right = answer.bounding_box(), site.panel.bounding_box()
    assert left and right and left["x"] + left["width"] <= right["x"]
    background = {"light": "rgb(255, 255, 255)", "dark": "rgb(23, 26, 27)"}[scheme]
    expect(site.page.locator("body")).to_have_css("background-color", background)
    answer.get_by_text("4 steps").click()
    photograph(site, scheme)


def test_a_phone_needs_no_sideways_scrolling(site: Site, model: HeldModel, project: Path) -> None:
    site.page.set_viewport_size({"width": 360, "height": 740})
    ask_about_spending(site, model, project)
    photograph(site, "phone")
    site.marker(1).click()
    expect(site.panel.locator("mark")).to_be_in_viewport()
    photograph(site, "phone-source")
    site.button("Close").click()

    long = "w" * 300
    model.say(f"{long}\n\n```\n{long}\n```\n\n| {long} | b |\n|-|-|\n| c | d |")
    site.ask(long)
    for selector in ["html", "#scroll"]:
        assert site.page.locator(selector).evaluate("node => node.scrollWidth") <= 360
    site.button("Sessions").click()
    photograph(site, "phone-sessions")
    site.page.get_by_role("link", name="How has spending").click()
    expect(site.page.get_by_role("navigation")).to_be_hidden()


def test_the_keyboard_alone_reaches_a_source_and_returns(
    browser: Browser, project: Path, environment: dict[str, str]
) -> None:
    with visiting(browser, project, environment) as site:
        keys = site.page.keyboard
        expect(site.box).to_be_focused()
        keys.type("What is the late fee?\n")
        expect(site.page.get_by_role("status")).to_contain_text("$2 a day")
        for _ in range(12):
            if not site.marker(1).evaluate("node => node.matches(':focus')"):
                keys.press("Shift+Tab")
        keys.press("Enter")
        expect(site.panel.locator("mark")).to_contain_text("The late fee is $2 a day")
        expect(site.button("Close")).to_be_focused()
        keys.press("Escape")
        expect(site.panel).to_be_hidden()
        expect(site.marker(1)).to_be_focused()


def test_a_run_is_watched_steered_and_stopped(site: Site, model: HeldModel) -> None:
    model.say(calculate("1 / 0"))
    site.send("Work it out")
    expect(site.page.locator(".failed summary")).to_contain_text("calculate1 / 0failed")
    model.asked(2)
    with site.page.expect_response("**/steer"):
        site.send("Use euros")
    photograph(site, "running")
    model.say(calculate("2 + 2"))
    expect(site.page.locator("article .steering")).to_have_text("Use euros")
    assert "Use euros" in model.asked(3)

    # Looking at another session does not end the run.
    site.button("New session").click()
    expect(site.button("Stop")).to_be_hidden()
    site.page.get_by_role("link", name="Work it out").click()
    with site.page.expect_response("**/steer"):
        site.send("Too late")
    site.button("Stop").click()
    expect(site.page.get_by_role("article")).to_contain_text("Stopped.")
    expect(site.box).to_have_value("Too late")


def test_a_clarification_is_answered_and_the_session_forked(site: Site, model: HeldModel) -> None:
    asked = {"question": "The $4,250 one?", "candidates": ["Saw", "Drill"]}
    model.say([("request_clarification", asked)], [("request_clarification", asked)], "Yes.")
    expect(site.ask("Can I borrow it?")).to_contain_text("No citation supports: $4,250")
    site.button("Drill").click()
    rounds = site.page.get_by_role("article")
    expect(rounds.last).to_contain_text("Yes.")
    expect(site.button("Ask")).to_be_visible()
    site.page.reload()
    questions = rounds.get_by_role("heading")
    expect(questions).to_have_text(["Can I borrow it?", "Drill"])

    site.button("Fork from here").first.click()
    expect(questions).to_have_text(["Can I borrow it?"])
    model.say("No.")
    site.button("Saw").click()
    expect(rounds.last).to_contain_text("No.")
    assert "Yes." not in json.dumps(model.requests[-1]["messages"])
    links = site.page.get_by_role("link")
    expect(links).to_contain_text(["Fork", "Can I borrow it?"])
    links.last.click()
    expect(questions).to_have_text(["Can I borrow it?", "Drill"])
    site.page.get_by_role("searchbox").fill("no such words")
    expect(links).to_have_count(0)


@pytest.mark.parametrize("settings", [{"citations": "strict"}])
def test_a_withheld_answer_is_a_notice(site: Site, model: HeldModel) -> None:
    model.say("Rent is a secret 4,250.", "Rent is a secret 4,250.")
    answer = site.ask("What is the rent?")
    expect(answer.locator(".notice.warn")).to_contain_text("withheld")
    expect(answer).not_to_contain_text("a secret")


def test_markup_from_a_user_a_document_or_a_model_stays_text(
    site: Site, model: HeldModel, project: Path
) -> None:
    model.say(
        [cite(project, "notes", "The code is"), (MARKUP, {MARKUP: MARKUP})],
        f"{MARKUP} [1] ![chart](/planted.png) [more](javascript:void(0))",
    )
    answer = site.ask(MARKUP)
    expect(answer.get_by_role("heading")).to_have_text(MARKUP)
    expect(answer.locator(".prose")).to_have_text(
        f"{MARKUP} [1] chart (/planted.png) more (javascript:void(0))"
    )
    site.marker(1).click()
    expect(site.panel.locator("mark")).to_contain_text(MARKUP)
    expect(site.panel.locator("mark")).to_be_in_viewport()
    expect(site.page.get_by_role("link")).to_contain_text(MARKUP[:60])
    expect(site.page.locator("body :is(b, script, img:not(.brand img)), main a")).to_have_count(0)
    expect(site.page).to_have_title("handbook · reigner")
    with pytest.raises(Exception, match="TrustedHTML"):
        site.page.evaluate("document.body.innerHTML = '<b></b>'")


@pytest.mark.parametrize("settings", [{"citations": "off"}])
def test_markdown_becomes_elements(site: Site, model: HeldModel) -> None:
    cases = {
        "**a *b* c** ~~d~~ `**e**`": "<p><strong>a <em>b</em> c</strong> <del>d</del> <code>**e**</code></p>",
        "2*3*4, a_b_c, \\*d\\*, **open [7]": "<p>2*3*4, a_b_c, *d*, **open [7]</p>",
        "## A\r\nb\r\n> c\r\n---": "<h3>A</h3><p>b</p><blockquote><p>c</p></blockquote><hr>",
        "3. a\n   - b\n\n9. c": '<ol><li value="3"><p>a</p><ul><li><p>b</p></li></ul></li>'
        '<li value="9"><p>c</p></li></ol>',
        "```sh\n# a\n\n- b": "<pre><code># a\n\n- b</code></pre>",
        "a | b\n-|-\nc \\| d | e<br>f": "<div><table><thead><tr><th>a</th><th>b</th></tr></thead>"
        "<tbody><tr><td>c | d</td><td>e<br>f</td></tr></tbody></table></div>",
    }
    for text, html in cases.items():
        model.say(text)
        drawn = site.ask("Show it").locator(".prose").inner_html()
        assert re.sub(r' (dir|class|tabindex)="\w*"', "", drawn) == html
    model.say(">" * 20_000 + " *a _b [c **d " * 5_000 + "\n\n" + "*a _b [c **d " * 5_000 + "\n\nThe end")
    expect(site.ask("Show it").locator(".prose > p").last).to_have_text("The end")


def test_lists_of_markers_are_split_and_only_whole_figures_flagged(
    site: Site, model: HeldModel, project: Path
) -> None:
    text = "It is $48 or $75 [1, 2], as said [1-2]. Not `[1]`. There are 8 more [9]."
    model.say([cite(project, "membership", "$48"), cite(project, "membership", "$75")], text, text)
    answer = site.ask("What does it cost?").locator(".prose")
    expect(answer.get_by_role("button")).to_have_text(["[1]", "[2]", "[1]", "[2]"])
    expect(answer.locator(".unsupported")).to_have_text(["8", "[9]"])


def test_a_source_that_changed_or_went_says_so(
    site: Site, model: HeldModel, project: Path, reigner: Any
) -> None:
    ask_about_spending(site, model, project)
    (project / "library/raw/membership.md").write_text("# Membership\n\nIt is free now.\n")
    reigner("ingest", cwd=project)
    site.marker(2).click()
    expect(site.panel).to_contain_text("no longer says this")
    expect(site.panel.locator("mark")).to_contain_text("Membership costs $48")
    shutil.rmtree(next(project.glob("library/artifacts/annual*")))
    site.marker(1).click()
    expect(site.panel).to_contain_text("The source is gone")
    expect(site.panel.locator("mark")).to_have_text(TOOLS_ROW)


def test_failures_are_explained_and_lose_no_question(site: Site, model: HeldModel) -> None:
    model.say(ValueError("the model is out of order"))
    expect(site.ask("First").locator(".notice.bad")).to_contain_text("adapter:")
    site.page.goto(site.page.url + "0")
    expect(site.page.get_by_role("alert")).to_contain_text("session")
    site.button("New session").click()
    site.send("Second")
    expect(site.page.get_by_role("heading", name="Second")).to_be_visible()
    site.server.kill()
    expect(site.page.get_by_role("article")).to_contain_text("The connection was lost")
    site.send("Third")
    expect(site.page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(site.box).to_have_value("Third")


def test_the_token_is_asked_for_once(browser: Browser, project: Path, environment: dict[str, str]) -> None:
    with visiting(browser, project, environment | {"REIGNER_SERVER_TOKEN": "open-sesame"}) as site:
        field = site.page.get_by_label("Token", exact=True)
        field.fill("wrong")
        field.press("Enter")
        expect(site.page.get_by_text("did not accept")).to_be_visible()
        photograph(site, "token")
        field.fill(" open-sesame\N{NO-BREAK SPACE}")
        field.press("Enter")
        expect(site.page.get_by_role("heading", name="handbook")).to_be_visible()
        site.ask("What is the late fee?")
        site.page.reload()
        site.marker(1).click()
        expect(site.panel).to_contain_text("The loan period")
