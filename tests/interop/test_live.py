"""A cited answer and a follow-up from each vendor's real API. Each runs only under `--live=VENDOR`."""

import os
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import pytest

from rounds import LIBRARY_TOOLS, configure, events

VENDORS = {
    "openai": ("OPENAI_API_KEY", "gpt-5.5"),
    "anthropic": ("ANTHROPIC_API_KEY", "claude-sonnet-5"),
    "gemini": ("GOOGLE_API_KEY", "gemini-3.5-flash"),
}


@pytest.mark.parametrize("vendor", [pytest.param(name, marks=pytest.mark.opt_in(name)) for name in VENDORS])
def test_a_vendor_answers_with_a_citation_and_continues(
    vendor: str, reigner: Callable[..., CompletedProcess[str]], project: Path
) -> None:
    variable, default = VENDORS[vendor]
    if not os.environ.get(variable):
        pytest.fail(f"--live={vendor} needs a key in {variable}", pytrace=False)
    key = {variable: os.environ[variable]}
    (project / "library/raw/harbour.md").write_text(
        "# Harbour\n\nA mooring costs $1,840 a year.\n\nA locker costs $215 a year.\n"
    )
    reigner("ingest", cwd=project)
    name = os.environ.get(f"REIGNER_TEST_{vendor.upper()}_MODEL", default)
    model = {"provider": vendor, "name": name, "effort": "low"}
    configure(project, model=model, tools=LIBRARY_TOOLS, settings={"max_iterations": 8})

    # The second round is another process, so it replays the first one's reasoning from the disk.
    session: list[str] = []
    for question, figure in [("What does a mooring cost?", "1,840"), ("And a locker?", "215")]:
        run = reigner("chat", "--print", question, "--json", *session, cwd=project, env=key)
        [answer] = events(run.stdout, "final_answer")
        assert figure in answer["text"]
        assert answer["metadata"]["sources"] and not answer["metadata"]["unsupported"]
        assert answer["metadata"]["usage"]["total"] > 0
        session = ["--session", answer["session_id"]]
