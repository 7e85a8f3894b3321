"""Quick tests with no build: run `pytest`."""

import pytest
from plugin import working_days

from reigner_sdk import InvalidInputError
from reigner_sdk.testing import call


def test_a_weekend_does_not_count() -> None:
    assert call(working_days, start="2025-03-07", end="2025-03-17") == {"days": 7}


def test_the_end_may_not_come_first() -> None:
    with pytest.raises(InvalidInputError, match="before"):
        call(working_days, start="2025-03-10", end="2025-03-03")
