"""Quick tests with no build: run `pytest`."""

from plugin import HouseStyle


def test_the_figure_comes_first() -> None:
    assert HouseStyle().instructions.strip().startswith("Lead with the figure")
