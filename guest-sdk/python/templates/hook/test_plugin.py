"""Quick tests with no build: run `pytest`."""

from plugin import Footer

from reigner_sdk import Answer, Context
from reigner_sdk.testing import FakeHost


def test_the_default_footer() -> None:
    with FakeHost():
        answer = Footer().on_final_answer(Answer("Nine."), Context())
    assert answer.text == "Nine.\n\nChecked against our documents."


def test_a_configured_footer() -> None:
    with FakeHost(config={"footer": "Ask the office."}):
        answer = Footer().on_final_answer(Answer("Nine."), Context())
    assert answer.text == "Nine.\n\nAsk the office."
