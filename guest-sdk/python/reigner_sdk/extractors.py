"""Plugins that compile a document into the artifacts that `schema.yaml` declares."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from . import model
from ._awaiting import MaybeAwaitable, ReadyDict, ReadyStr, settled
from ._json import Object, dumps
from .documents import Document, Source
from .errors import FailedError, InputOverflowError
from .host import config

_log = logging.getLogger(__package__)


@dataclass
class ExtractionResult:
    """What is written for one document. The host checks it against the schema."""

    sections: dict[str, str] = field(default_factory=dict)
    json_artifacts: dict[str, Any] = field(default_factory=dict)
    #: Kept in `extraction_meta.json`.
    meta: Object = field(default_factory=dict)


class Extractor(ABC):
    """Subclass this and write `extract`. Any method may be `async def`.

    A key of the entry's `config:` replaces the attribute of the same name in lower case.
    """

    #: What the loader made of the file. Set before `extract`.
    document: Document
    #: The project's schema: `sections`, `json_artifacts`, `entity_path` and `version`. Set before `extract`.
    schema: Object

    @abstractmethod
    def extract(self, raw: bytes, meta: Object) -> MaybeAwaitable[ExtractionResult]:
        """Compiles one file. `meta` has `source`, `filename`, `size_bytes` and each identifier."""

    def identify(self, meta: Object) -> MaybeAwaitable[Mapping[str, str | int] | None]:
        """A value for each placeholder of the schema's `entity_path`. None keeps the pipeline's naming."""
        return None

    def raw_to_text(self, raw: bytes) -> str:
        """The document's text, with a form feed between pages."""
        return ReadyStr("\f".join(self.document.pages))


class LLMExtractor(Extractor):
    """An extractor that asks the pipeline's model."""

    #: The longest text that `call_model` sends without applying `overflow_mode`. None is no limit.
    max_input_chars: int | None = 200_000
    #: `warn` still sends the whole text.
    overflow_mode: Literal["warn", "error", "truncate"] = "warn"
    max_retries: int = 2
    base_backoff_seconds: float = 1.0

    def call_model(self, prompt: str, input_text: str) -> ReadyDict:
        """Makes one request for a JSON object, and returns it as a dict. `await` is optional."""
        reply = self.complete(prompt, self._bounded(input_text), output_schema={"type": "object"})
        return ReadyDict(reply.json())

    def complete(self, prompt: str, text: str, **options: Any) -> model.Reply:
        """`model.complete`, with this extractor's retries."""
        return model.complete(prompt, text, **self._retries() | options)

    def map_reduce(self, pages: Iterable[str], **options: Any) -> Object:
        """`model.map_reduce`, with this extractor's retries, and by default the schema's sections."""
        defaults = {"sections": self.schema["sections"], "schema_version": self.schema["version"]}
        return model.map_reduce(pages, **defaults | self._retries() | options)

    def _retries(self) -> Object:
        return {"max_retries": self.max_retries, "base_backoff_seconds": self.base_backoff_seconds}

    def _bounded(self, text: str) -> str:
        if self.overflow_mode not in ("warn", "error", "truncate"):
            raise FailedError(f"`overflow_mode` must be warn, error or truncate, not `{self.overflow_mode}`")
        limit = self.max_input_chars
        if limit is None or len(text) <= limit:
            return text
        cause = f"the text has {len(text)} characters, over `max_input_chars` ({limit})"
        fix = "Raise the limit, or use MapReduceExtractor."
        if self.overflow_mode == "error":
            raise InputOverflowError(f"{cause}. {fix}")
        if self.overflow_mode == "truncate":
            _log.warning("%s, so the last %d were dropped. %s", cause, len(text) - limit, fix)
            return text[:limit]
        _log.warning("%s, and was sent whole. %s", cause, fix)
        return text


async def identify(extractor: Extractor, source: Source) -> Mapping[str, str | int] | None:
    _configure(extractor)
    return await settled(extractor.identify(_meta(source)))


async def extract(
    extractor: Extractor, raw: bytes, source: Source, document: Document, schema: Object
) -> ExtractionResult:
    _configure(extractor)
    extractor.document, extractor.schema = document, schema
    result: object = await settled(extractor.extract(raw, _meta(source)))
    if not isinstance(result, ExtractionResult):
        raise FailedError(f"`extract` returned {type(result).__name__}, but must return an ExtractionResult")
    for name, text in result.sections.items():
        if not isinstance(text, str):
            raise FailedError(f"section `{name}` is {type(text).__name__}, but must be str")
    return result


def _meta(source: Source) -> Object:
    return {"source": source.name, **source.meta, **(source.meta.get("identifiers") or {})}


def _configure(extractor: Extractor) -> None:
    settings = config()
    for name in dir(extractor):
        if name.startswith("_") or name.lower() not in settings:
            continue
        if isinstance(getattr(type(extractor), name, None), property) or callable(getattr(extractor, name)):
            continue
        setattr(extractor, name, _setting(name.lower(), getattr(extractor, name), settings[name.lower()]))


def _setting(key: str, default: object, value: Any) -> object:
    """`value`, once it is known to be of the same kind as `default`."""
    for kinds, accepted, wanted in (
        (bool, (bool,), "true or false"),
        (int | float, (int, float), "a number"),
        (str, (str,), "text"),
        (list | tuple | set | frozenset, (list,), "a list"),
    ):
        if isinstance(default, kinds):
            if type(value) not in accepted and (key, value) != ("max_input_chars", None):
                raise FailedError(f"`{key}` in the extractor's config must be {wanted}, not {dumps(value)}")
            break
    return type(default)(value) if isinstance(default, tuple | set | frozenset) else value
