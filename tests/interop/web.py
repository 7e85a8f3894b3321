"""Chromium on the page that `reigner serve --http` serves, for a project of the sample documents."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect

from scripted import PATIENCE
from served import served

expect.set_options(timeout=PATIENCE * 1000)


@dataclass
class Site:
    page: Page
    server: subprocess.Popen[str]

    @property
    def box(self) -> Locator:
        return self.page.get_by_role("textbox", name="Question")

    @property
    def panel(self) -> Locator:
        return self.page.locator("#source")

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def marker(self, number: int) -> Locator:
        return self.page.get_by_role("button", name=f"Citation {number}:").first

    def send(self, text: str) -> None:
        self.box.fill(text)
        self.box.press("Enter")

    def ask(self, question: str) -> Locator:
        """The round, once it has ended."""
        rounds = self.page.get_by_role("article")
        latest = rounds.nth(rounds.count())
        self.send(question)
        expect(latest.get_by_role("button", name="Fork from here")).to_be_visible()
        expect(self.button("Ask")).to_be_visible()
        return latest

    def download(self, button: str) -> bytes:
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_bytes()

    def clipboard(self) -> tuple[str, str]:
        """Its plain text and its HTML."""
        self.page.context.grant_permissions(["clipboard-read"])
        read = "async type => (await (await navigator.clipboard.read())[0].getType(type)).text()"
        return self.page.evaluate(read, "text/plain"), self.page.evaluate(read, "text/html")

    def photograph(self, name: str) -> None:
        if folder := os.environ.get("REIGNER_TEST_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))


@contextmanager
def visiting(browser: Browser, project: Path, environment: dict[str, str], *flags: str) -> Iterator[Site]:
    """Fails at the end if the page threw, broke its own policy, or asked anything of another server."""
    with (
        served(project, environment, *flags) as server,
        browser.new_context(viewport={"width": 1360, "height": 900}, locale="en-US") as context,
    ):
        faults: list[str] = []
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: faults.append(line.text) if "Policy" in line.text else None)
        own = (server.url, f"blob:{server.url}")
        page.on("request", lambda sent: None if sent.url.startswith(own) else faults.append(sent.url))
        page.goto(server.url)
        yield Site(page, server.process)
        assert faults == []
