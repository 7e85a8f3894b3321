"""Quick tests with no build: run `pytest`."""

import pytest
from plugin import Notes

from reigner_sdk import Block, InvalidInputError, Source


def test_blank_lines_count_but_make_no_block() -> None:
    document = Notes().load("\ufeffFlour.\r\n \r\nCafé.\r\n".encode(), Source("monday.notes"))
    assert document.blocks == [Block("Flour.", locator={"line": 1}), Block("Café.", locator={"line": 3})]


def test_another_encoding_is_refused() -> None:
    with pytest.raises(InvalidInputError, match="not UTF-8"):
        Notes().load("Café".encode("latin-1"), Source("monday.notes"))
