"""What a loader produces and an extractor reads."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ._awaiting import MaybeAwaitable
from ._json import Object


@dataclass
class Source:
    """Where a document came from."""

    #: The path below the ingested folder, with `/` separators, or a URL.
    name: str
    #: `filename`, `size_bytes`, `content_type` and `identifiers`.
    meta: Object = field(default_factory=dict)


@dataclass
class Block:
    """A run of the document's own words, as Markdown. It never spans two pages."""

    text: str
    #: The physical page or slide, from 1.
    page: int | None = None
    #: The enclosing headings, outermost first.
    headings: list[str] = field(default_factory=list)
    #: Any finer position, such as `line`, `sheet` or `row`.
    locator: Object = field(default_factory=dict)


@dataclass
class Document:
    """A file as located text."""

    blocks: list[Block] = field(default_factory=list)
    title: str | None = None
    #: Front matter, author, page count.
    meta: Object = field(default_factory=dict)
    #: What could not be read, such as a page without a text layer.
    warnings: list[str] = field(default_factory=list)

    @property
    def pages(self) -> list[str]:
        """The text of each page that has any. A document without pages is one page."""
        pages: list[list[str]] = []
        for index, block in enumerate(self.blocks):
            if index == 0 or block.page != self.blocks[index - 1].page:
                pages.append([])
            pages[-1].append(block.text)
        return ["\n\n".join(page) for page in pages]


class Loader(ABC):
    """Subclass this to turn a kind of file into located text."""

    #: The file extensions it reads, such as `["notes"]`.
    extensions: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def load(self, raw: bytes, source: Source) -> MaybeAwaitable[Document]:
        """Reads one file. Raise `InvalidInputError` if it cannot be read."""


@dataclass
class Child:
    """A file inside another."""

    #: Its path in the container. Its extension chooses its loader.
    name: str
    content: bytes = b""
    #: Why it alone cannot be unpacked. It is then reported as unread.
    error: str | None = None


class Container(Loader):
    """A loader whose files hold other files, each of which the host gives to its own loader."""

    def load(self, raw: bytes, source: Source) -> MaybeAwaitable[Document]:
        """The container's own text. By default it has none."""
        return Document()

    @abstractmethod
    def children(self, raw: bytes, source: Source) -> MaybeAwaitable[Iterable[Child]]:
        """The same bytes must give the same children in the same order. A generator keeps one in memory."""
