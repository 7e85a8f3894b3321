"""The project's model. Needs the `model` grant. The host holds the key, retries and counts the cost."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ._backend import backend
from ._json import Object, dumps


@dataclass(frozen=True)
class Reply:
    """What the model said."""

    text: str
    #: `usage` and `stop_reason`.
    meta: Object

    def json(self) -> Any:
        """Parses the text."""
        return json.loads(self.text)


def complete(
    prompt: str,
    text: str,
    *,
    output_schema: Object | None = None,
    max_output_tokens: int | None = None,
    max_retries: int | None = None,
    base_backoff_seconds: float | None = None,
) -> Reply:
    """Makes one request, with `prompt` as the system text. The reply fits `output_schema`, if given."""
    options = _options(
        output_schema=output_schema,
        max_output_tokens=max_output_tokens,
        max_retries=max_retries,
        base_backoff_seconds=base_backoff_seconds,
    )
    reply, meta = backend().complete(prompt, text, options)
    return Reply(reply, json.loads(meta))


def map_reduce(
    pages: Iterable[str],
    *,
    sections: Sequence[Object],
    map_prompt: str,
    reduce_prompt: str,
    **options: object,
) -> Object:
    """Reads every page in bounded windows, and returns each section's text by its name.

    Args:
        sections: Each has a `name`, and may have `max_chars` and `description`.
        map_prompt: The host fills `{section_spec}`.
        reduce_prompt: The host fills `{section}` and `{max_chars}`.
        options: `chunk_chars`, `reduce_input_chars`, `map_concurrency`, `map_cache`, `schema_version`,
            `max_retries` and `base_backoff_seconds`. With `reduce=False`, a section is a list of fragments.
    """
    if isinstance(pages, str):
        raise TypeError("map_reduce takes a list of pages, not one string")
    encoded = _options(sections=list(sections), map_prompt=map_prompt, reduce_prompt=reduce_prompt, **options)
    result: Object = json.loads(backend().map_reduce(list(pages), encoded))
    return result


def _options(**options: object) -> str:
    return dumps({name: value for name, value in options.items() if value is not None})
