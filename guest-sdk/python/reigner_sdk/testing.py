"""Unit-test a plugin under plain CPython, with no build. `reigner plugin test` is what tests the sandbox."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, Self, TypeVar

from . import _backend, extractors, tools
from ._json import Object, dumps
from .documents import Block, Document, Source
from .errors import DeniedError
from .host import Context
from .http import Request, Response

T = TypeVar("T")


class FakeHost:
    """Stands in for the host inside a `with` block. A service with no stand-in is denied.

    Args:
        complete: Takes the prompt and the text, and returns the model's reply.
        map_reduce: Takes the pages and the options, and returns the sections.
        library: Takes a tool's name and arguments, and returns its result.
        state: The stored values, changed in place.
    """

    def __init__(
        self,
        *,
        config: Object | None = None,
        complete: Callable[[str, str], str] | None = None,
        map_reduce: Callable[[list[str], Object], Object] | None = None,
        library: Callable[[str, Object], Object] | None = None,
        http: Callable[[Request], Response] | None = None,
        state: dict[str, bytes] | None = None,
    ) -> None:
        self._config = config or {}
        self._complete = complete
        self._map_reduce = map_reduce
        self._library = library
        self._http = http
        self._state = state
        #: The name and attributes of each finished span.
        self.spans: list[tuple[str, Object]] = []

    def __enter__(self) -> Self:
        self._outer, _backend.active = _backend.active, self
        return self

    def __exit__(self, *_: object) -> None:
        _backend.active = self._outer

    def config(self) -> str:
        return dumps(self._config)

    def span(self, name: str, duration_us: int, attributes: str) -> None:
        self.spans.append((name, json.loads(attributes)))

    def complete(self, prompt: str, text: str, options: str) -> tuple[str, str]:
        return _given(self._complete, "complete")(prompt, text), "{}"

    def map_reduce(self, pages: list[str], options: str) -> str:
        return dumps(_given(self._map_reduce, "map_reduce")(pages, json.loads(options)))

    def query(self, tool: str, args: str) -> str:
        return dumps(_given(self._library, "library")(tool, json.loads(args)))

    def send(self, request: Request) -> Response:
        return _given(self._http, "http")(request)

    def get(self, key: str) -> bytes | None:
        return _given(self._state, "state").get(key)

    def set(self, key: str, value: bytes) -> None:
        _given(self._state, "state")[key] = value

    def remove(self, key: str) -> None:
        _given(self._state, "state").pop(key, None)

    def swap(self, key: str, expected: bytes | None, value: bytes) -> bool:
        if unchanged := self.get(key) == expected:
            self.set(key, value)
        return unchanged


def call(tool: Callable[..., Any], /, **args: object) -> Object:
    """Calls a tool as the agent does: from JSON arguments to a JSON result."""
    result: Object = json.loads(dumps(asyncio.run(tools.call(tool, json.loads(dumps(args)), Context()))))
    return result


def extract(
    extractor: extractors.Extractor,
    document: Document | str,
    *,
    sections: list[Object] | None = None,
    source: Source | None = None,
) -> extractors.ExtractionResult:
    """Runs an extractor, inside a `FakeHost`. `sections` are those of the schema."""
    if isinstance(document, str):
        document = Document([Block(text) for text in document.split("\n\n")])
    raw = "\f".join(document.pages).encode()
    identifiers = {"entity_id": "document", "version": "v1"}
    meta = {"filename": "document.md", "size_bytes": len(raw), "identifiers": identifiers}
    schema = {
        "version": "1",
        "entity_path": "{entity_id}/{version}",
        "sections": sections or [],
        "json_artifacts": [],
    }
    return asyncio.run(
        extractors.extract(extractor, raw, source or Source("document.md", meta), document, schema)
    )


def _given(service: T | None, name: str) -> T:
    if service is None:
        raise DeniedError(f"this FakeHost was given no `{name}`")
    return service
