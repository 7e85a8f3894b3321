"""An extractor that reads a document of any length."""

import re
from collections.abc import Collection
from os import PathLike
from typing import Any

from ._awaiting import MaybeAwaitable, settled
from ._json import Object
from .errors import FailedError
from .extractors import ExtractionResult, LLMExtractor


class MapReduceExtractor(LLMExtractor):
    """Subclass this and set the two prompts. The host reads the text in windows, then merges each section."""

    #: The host fills `{section_spec}`. Other braces are left alone.
    MAP_PROMPT: str = ""
    #: The host fills `{section}` and `{max_chars}`. Not needed if you write `reduce`.
    REDUCE_PROMPT: str = ""
    #: Sections that no window is asked for, such as one that `summarize` writes.
    MAP_EXCLUDE: Collection[str] = frozenset()

    chunk_chars: int = 100_000
    reduce_input_chars: int = 80_000
    #: How many windows of one document are read at once.
    map_concurrency: int = 1
    #: Keeps each window's result, so that a new reduce prompt does not pay for the reading again.
    map_cache: bool = False
    #: Any value here turns the cache on. Only the entry's `config:` can choose its folder.
    map_cache_dir: str | PathLike[str] | None = None
    max_input_chars: int | None = None

    def prompt_context(self, meta: Object) -> MaybeAwaitable[Object]:
        """Values for further `{placeholders}` in both prompts."""
        return {}

    def reduce(self, fragments: dict[str, list[str]], meta: Object) -> MaybeAwaitable[dict[str, str]]:
        """Override this to merge each section's fragments yourself, in place of the host."""
        raise NotImplementedError("an override of `reduce` replaces the host's merging, and cannot call it")

    def summarize(self, sections: dict[str, str], meta: Object) -> MaybeAwaitable[dict[str, str]]:
        """Further sections, made from the merged ones."""
        return {}

    def post_process(self, sections: dict[str, str], meta: Object) -> MaybeAwaitable[dict[str, Any]]:
        """The JSON artifacts, made from the finished sections."""
        return {}

    async def extract(self, raw: bytes, meta: Object) -> ExtractionResult:
        host_reduces = type(self).reduce is MapReduceExtractor.reduce
        for name in ("MAP_PROMPT", "REDUCE_PROMPT") if host_reduces else ("MAP_PROMPT",):
            if not getattr(self, name).strip():
                raise FailedError(f"{type(self).__name__} needs `{name}`, or `{name.lower()}` in its config")
        text = await settled(self.raw_to_text(raw))
        context = await settled(self.prompt_context(meta))
        mapped = self.map_reduce(
            text.split("\f"),
            sections=[s for s in self.schema["sections"] if s["name"] not in self.MAP_EXCLUDE],
            map_prompt=_filled(self.MAP_PROMPT, context),
            reduce_prompt=_filled(self.REDUCE_PROMPT, context),
            chunk_chars=self.chunk_chars,
            reduce_input_chars=self.reduce_input_chars,
            map_concurrency=self.map_concurrency,
            map_cache=self.map_cache or self.map_cache_dir is not None,
            reduce=host_reduces,
        )
        sections = mapped if host_reduces else await settled(self.reduce(mapped, meta))
        sections = {**sections, **await settled(self.summarize(sections, meta))}
        sections = {name: text[: self._max_chars(name)] for name, text in sections.items()}
        return ExtractionResult(sections, await settled(self.post_process(sections, meta)))

    def _max_chars(self, name: str) -> int | None:
        """From the section's own declaration, or else the first glob that covers it."""
        declared = self.schema["sections"]
        own = [s for s in declared if s["name"] == name]
        globs = [s for s in declared if "*" in s["name"] and name.startswith(s["name"].partition("*")[0])]
        return next((section.get("max_chars") for section in own + globs), None)


def _filled(prompt: str, context: Object) -> str:
    """One pass, so that braces in a value stay text."""
    return re.sub(r"\{(\w+)\}", lambda match: str(context.get(match[1], match[0])), prompt)
