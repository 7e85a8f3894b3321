"""Plugins that find the words in a picture."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ._awaiting import MaybeAwaitable


@dataclass
class Picture:
    """A grey picture of a page."""

    width: int
    height: int
    #: A byte for each, row by row from the top left. 0 is black.
    pixels: bytes
    #: Pixels to the inch, if that is known.
    dpi: int | None = None


@dataclass
class Word:
    """A word in a picture. The sides of its box are in pixels from the top left."""

    text: str
    left: int
    top: int
    right: int
    bottom: int
    #: From 0 to 1.
    confidence: float = 1.0


class OcrEngine(ABC):
    """Subclass this to read scans in place of Tesseract."""

    @abstractmethod
    def recognize(self, picture: Picture, languages: list[str]) -> MaybeAwaitable[list[list[Word]]]:
        """The lines of words, in reading order. `languages` are the pipeline's."""
