"""The web page's library, uploads, scope and grid in Chromium, with the offline answerer."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, expect

from web import Site, visiting

LEASES = {"leases/north [old].md": "$900", "leases/south.md": "$1,250", "<b>notes.md": "$5"}


@pytest.fixture
def site(browser: Browser, reigner: Any, project: Path, environment: dict[str, str]) -> Iterator[Site]:
    (project / "library/raw/leases").mkdir()
    for name, rent in LEASES.items():
        (project / "library/raw" / name).write_text(f"# Lease\n\nThe monthly rent is {rent}.\n")
    (project / "library/raw/song.xyz").write_text("la")
    reigner("ingest", cwd=project)
    with visiting(browser, project, environment, "--allow-upload") as site:
        site.button("Library").click()
        yield site


def test_files_are_found_added_replaced_and_removed(site: Site, project: Path) -> None:
    page = site.page
    rows = page.get_by_role("list", name="Documents").get_by_role("listitem")
    expect(rows).to_contain_text(["leases/2 files", "<b>notes.mdReady", "song.xyzNot read"])
    page.get_by_role("searchbox", name="Find a document").fill("SOUTH")
    expect(rows).to_contain_text(["leases/south.md"])
    page.get_by_role("searchbox", name="Find a document").fill("")

    site.button("Open leases").click()
    dropped = page.evaluate_handle("""() => {
        const data = new DataTransfer();
        for (const name of ["east #1?.md", "south.md", "prod.env"])
            data.items.add(new File(["Rent is $7."], name));
        return data;
    }""")
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("dialog")).to_contain_text("leases/south.md")
    expect(rows.first).to_contain_text("east #1?.mdReady")
    expect(page.get_by_role("list", name="Uploads")).to_contain_text("holds keys or passwords")
    site.photograph("library-upload")
    south = project / "library/raw/leases/south.md"
    assert "$1,250" in south.read_text()
    with page.expect_response("**/south.md?replace=true"):
        site.button("Replace").click()
    assert "$7" in south.read_text()

    site.button("Remove leases/south.md").click()
    site.button("Remove").click()
    expect(rows).to_have_count(2)
    assert not south.exists()
    page.set_viewport_size({"width": 360, "height": 740})
    site.button("All documents").click()
    page.get_by_label("Choose leases").check()
    assert page.locator("#library .sheet").evaluate("node => node.scrollWidth") <= 360
    site.photograph("phone-library")


def test_chosen_documents_scope_a_session_and_a_grid(site: Site) -> None:
    page = site.page
    site.button("Open leases").click()
    page.get_by_label("Choose leases/north [old].md").check()
    site.button("Ask about these").click()
    answer = site.ask("What is the monthly rent?")
    expect(answer).to_contain_text("Only in leases/north [old].md")
    expect(answer.get_by_role("list", name="Sources").get_by_role("listitem")).to_contain_text(["$900"])
    expect(answer.locator(".prose")).not_to_contain_text("$1,250")
    page.reload()
    site.button("Use all documents").click()
    expect(site.ask("What is the monthly rent?").locator(".prose")).to_contain_text("$1,250")

    site.button("Library").click()
    page.get_by_label("Choose leases").check()
    site.photograph("library")
    site.button("Make a grid").click()
    page.get_by_label("Questions, one to a line").fill("What is the monthly rent?\n\nWho owns the zebra?")
    site.button("Run").click()
    cells = page.locator("#grid td")
    expect(cells).to_contain_text(["$900", "Not found", "$1,250", "Not found"])
    page.reload()
    cells.nth(2).get_by_role("button").click()
    expect(site.panel.locator("mark")).to_have_text("The monthly rent is $1,250.")
    site.photograph("grid")
    rows = list(csv.reader(io.StringIO(site.download("Download CSV").decode("utf-8-sig"))))
    assert len(rows) == 3 and "leases/south.md" in rows[2][0]
    assert site.download("Download Excel").startswith(b"PK")
