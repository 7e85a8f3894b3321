"""Quick tests with no build: run `pytest`."""

from plugin import Opening

from reigner_sdk.testing import FakeHost, extract


def test_the_opening_is_the_summary() -> None:
    with FakeHost():
        result = extract(Opening(), "We open at nine.\n\nWe close at five.")
    assert result.sections == {"document_summary": "We open at nine."}
    assert result.json_artifacts == {"metadata.json": {"words": 8}}
