"""The web page in Chromium. Set REIGNER_TEST_SCREENSHOTS to a folder to keep pictures of it."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import pytest
from playwright.sync_api import Browser, Locator, expect

from rounds import LIBRARY_TOOLS, configure
from scripted import HeldModel, Json, Step
from web import Site, visiting

MARKUP = "<img src=/planted onerror=document.title=1><b>bold</b><script>document.title=1</script>"
ANSWER = """Spending on new tools rose to **$9,340** in 2025 [1], which is $1,520 more than the year before.

| Year | New tools |
|---|--:|
| 2025 | $9,340 [1] |
| 2024 | $7,820 [3] |

Membership costs $48 a year [2], and about 300 members borrowed a new tool."""


@pytest.fixture(scope="module")
def sample(reigner: Any, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("web") / "handbook"
    reigner("init", folder, "--recipe", "document_qa", "--sample", "--model", "offline")
    filler = "".join(f"Shelf rule {'x' * (n % 9)} applies.\n" for n in range(60))
    (folder / "library/raw/notes.txt").write_text(
        f"{filler}🔧 The code is {MARKUP} today.\n{filler}", "utf-8"
    )
    (folder / "library/raw/terms.md").write_text(
        "Due in ~~30~~ 60 days.\n\n⟦hidden: Never chase it.⟧\n", "utf-8"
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
        configure(project, model=model.config, tools=LIBRARY_TOOLS, settings=settings, name="handbook")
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
        [
            cite(project, "annual", "9,340"),
            cite(project, "membership", "$48"),
            cite(project, "annual", "7,820"),
        ],
        [("calculate", {"expression": "9340 - 7820"})],
        ANSWER,
        ANSWER,
    )
    return site.ask("How has spending on new tools changed?")


def calculate(expression: str) -> Step:
    return [("calculate", {"expression": expression})]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_marker_opens_its_passage_beside_the_answer(
    site: Site, model: HeldModel, project: Path, scheme: Literal["light", "dark"]
) -> None:
    site.page.emulate_media(color_scheme=scheme)
    site.photograph(f"empty-{scheme}")
    answer = ask_about_spending(site, model, project)
    expect(answer.locator(".unsupported")).to_have_text(["300"])
    expect(answer.locator("p:has(.unsupported) + .reason")).to_contain_text("300: ")
    expect(answer).to_contain_text("Calculated: 9340 - 7820 = 1520")
    expect(answer.get_by_role("cell")).to_have_text(["2025", "$9,340 [1]", "2024", "$7,820 [3]"])

    site.marker(2).click()
    expect(site.panel.locator("mark")).to_contain_text("Membership costs $48")
    site.marker(1).click()
    expect(site.panel.get_by_role("heading")).to_have_text("[1] annual-report-2025.pdf, page 2")
    expect(site.panel.locator(".cell")).to_have_text(re.compile("Spent on new tools · 2025.*: 9,340"))
    expect(site.panel).to_contain_text("Cell found in the document")
    # The first picture waits for the renderer to compile, which is slow in an unoptimised build.
    expect(site.panel.locator(".box")).to_be_in_viewport(timeout=600_000)
    left, right = answer.bounding_box(), site.panel.bounding_box()
    assert left and right and left["x"] + left["width"] <= right["x"]
    background = {"light": "rgb(255, 255, 255)", "dark": "rgb(23, 26, 27)"}[scheme]
    expect(site.page.locator("body")).to_have_css("background-color", background)
    site.photograph(scheme)

    picture = site.panel.get_by_role("img")
    fitted = picture.evaluate("node => node.width")
    site.button("Zoom in").click()
    assert picture.evaluate("node => node.width") > fitted
    site.button("Previous page").click()
    expect(picture).to_have_accessible_name("Page 1 of annual-report-2025.pdf")
    expect(site.panel.locator(".box")).to_have_count(0)
    site.button("Text").click()
    expect(site.panel.locator("td.cited")).to_have_text("9,340")
    expect(site.panel.locator(".heading")).to_contain_text(["2025", "Spent on new tools"])
    site.photograph(f"{scheme}-text")
    assert site.download("Download") == (project / "library/raw/annual-report-2025.pdf").read_bytes()


def test_an_answer_is_taken_away_without_its_steps_or_colours(
    site: Site, model: HeldModel, project: Path
) -> None:
    site.page.emulate_media(color_scheme="dark")
    answer = ask_about_spending(site, model, project)
    site.button("Copy").click()
    plain, rich = site.clipboard()
    assert plain.startswith("Spending on new tools rose to $9,340 in 2025 [1], which")
    assert "2024\t$7,820 [3]\n" in plain and "⚠ 300: " in plain
    assert "[1] annual-report-2025.pdf, page 2: Spent on new tools · 2025" in plain
    assert "<strong>$9,340</strong>" in rich and "<table>" in rich

    answer.select_text()
    site.page.keyboard.press("ControlOrMeta+c")
    for copied in site.clipboard():
        assert "How has spending" in copied and "$48 a year" in copied
        assert not re.search("bm25_search|Spent on rent|Fork from here|color", copied)

    assert site.download("Download CSV").decode("utf-8-sig").splitlines()[:2] == [
        "Year,New tools,Sources",
        '2025,"$9,340","[1] annual-report-2025.pdf, page 2"',
    ]
    model.say("| a | b |\n|-|-|\n| =cmd() | @x |")
    site.button("New session").click()
    expect(site.ask("Again").locator(".notice.warn")).to_contain_text("cite")
    assert site.download("Download CSV").decode("utf-8-sig").splitlines()[1] == "'=cmd(),'@x"


def test_a_finding_is_marked_only_at_its_own_place(site: Site, model: HeldModel, project: Path) -> None:
    text = "🔧 New tools cost $9,340 in 2025 [1].\n\n- New tools cost **$9,340** in 2024 [1]."
    model.say([cite(project, "annual", "9,340")], text, text)
    answer = site.ask("What did tools cost?")
    expect(answer.locator(".unsupported")).to_have_count(1)
    expect(answer.locator("li strong .unsupported")).to_have_text("$9,340")
    expect(answer.locator("li .reason")).to_contain_text("2025")


def test_struck_and_hidden_words_are_drawn_as_such(site: Site, model: HeldModel, project: Path) -> None:
    model.say([cite(project, "terms", "60 days")], "It is due in 60 days [1].")
    site.ask("When is it due?")
    site.marker(1).click()
    expect(site.panel.locator("del")).to_have_text("30")
    expect(site.panel.locator(".concealed")).to_have_text("Never chase it.")


def test_a_phone_needs_no_sideways_scrolling(site: Site, model: HeldModel, project: Path) -> None:
    site.page.set_viewport_size({"width": 360, "height": 740})
    ask_about_spending(site, model, project)
    site.photograph("phone")
    site.marker(1).click()
    expect(site.panel.locator(".box")).to_be_in_viewport()
    site.photograph("phone-source")
    address = site.page.url
    site.page.go_back()
    expect(site.panel).to_be_hidden()
    expect(site.page).to_have_url(address)
    site.marker(1).click()
    site.button("Close").click()
    site.page.wait_for_function("() => history.state === null")

    long = "w" * 300
    model.say(f"{long}\n\n```\n{long}\n```\n\n| {long} | b |\n|-|-|\n| c | d |")
    site.ask(long)
    for selector in ["html", "#scroll"]:
        assert site.page.locator(selector).evaluate("node => node.scrollWidth") <= 360
    site.button("Menu").click()
    site.photograph("phone-sessions")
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
    site.photograph("running")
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
    site.button("New session").click()
    expect(site.page.get_by_role("status")).to_have_text("Stopped.")
    expect(site.box).to_have_value("")
    site.box.fill("A new draft")
    site.page.reload()
    expect(site.box).to_have_value("A new draft")
    site.page.get_by_role("link", name="Work it out").click()
    expect(site.box).to_have_value("Too late")


def test_a_clarification_is_answered_and_the_session_forked(site: Site, model: HeldModel) -> None:
    asked = {"question": "The $4,250 one?", "candidates": ["Saw", "Drill"]}
    model.say([("request_clarification", asked)], [("request_clarification", asked)], "Yes.")
    expect(site.ask("Can I borrow it?")).to_contain_text("$4,250: ")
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


@pytest.mark.parametrize("settings", [{"citations": "off"}])
def test_a_session_in_two_tabs_is_forked_once_found_renamed_and_deleted(site: Site, model: HeldModel) -> None:
    model.say("One.", "Two, of kettles.", "Three.")
    site.ask("First")
    other = Site(site.page.context.new_page(), site.server)
    other.page.goto(site.page.url)
    expect(other.page.get_by_role("article")).to_have_count(1)
    other.ask("Second")
    site.send("Third")
    expect(site.page.get_by_role("article").last).to_contain_text("Three.")
    site.button("Fork from here").last.dblclick()
    links = site.page.get_by_role("link")
    expect(links.first).to_contain_text("Fork")
    expect(site.page.get_by_role("article").get_by_role("heading")).to_have_text(["First", "Second", "Third"])

    site.button("Rename").click()
    site.page.keyboard.type("Tea\n")
    expect(links).to_contain_text(["Tea", "First"])
    expect(links).to_have_count(2)
    site.button("Delete").click()
    site.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(links).to_have_count(1)
    site.page.get_by_role("searchbox").fill("KETTLE")
    expect(links).to_contain_text(["Two, of kettles."])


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
        "<tbody><tr><td>c | d</td><td>e<br>f</td></tr></tbody></table></div>"
        "<p><button>Download CSV</button></p>",
    }
    for text, html in cases.items():
        model.say(text)
        drawn = site.ask("Show it").locator(".prose").inner_html()
        assert re.sub(r' (dir|class|tabindex|type)="\w*"', "", drawn) == html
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
    site.marker(2).click()
    expect(site.panel).to_contain_text("has changed since it was read")
    expect(site.panel).not_to_contain_text("found in the document")
    reigner("ingest", cwd=project)
    site.marker(2).click()
    expect(site.panel).to_contain_text("and no longer says this")
    expect(site.panel.locator("mark")).to_contain_text("Membership costs $48")
    shutil.rmtree(next(project.glob("library/artifacts/annual*")))
    site.marker(1).click()
    expect(site.panel).to_contain_text("The source is gone")
    expect(site.panel.locator("mark")).to_contain_text(["Spent on new tools", "9,340"])


def test_failures_are_explained_and_lose_no_question(site: Site, model: HeldModel) -> None:
    model.say(ValueError("the model is out of order"))
    expect(site.ask("First").locator(".notice.bad")).to_have_text(re.compile("^The model could not answer"))
    model.say("Mended.")
    site.button("Try again").click()
    expect(site.page.get_by_role("article").last).to_contain_text("Mended.")
    site.page.goto(site.page.url + "0")
    expect(site.page.get_by_role("alert")).to_have_text(
        "This session was not found. It may have been deleted."
    )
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
        site.photograph("token")
        field.fill(" open-sesame\N{NO-BREAK SPACE}")
        field.press("Enter")
        expect(site.page.get_by_role("heading", name="handbook")).to_be_visible()
        site.ask("What is the late fee?")
        site.page.evaluate("sessionStorage.clear()")
        site.page.reload()
        field.press("Escape")
        site.button("Sign in").click()
        field.fill("open-sesame")
        field.press("Enter")
        site.marker(1).click()
        expect(site.panel).to_contain_text("The loan period")
