"""What every plugin gets with no grant. The `logging` module reaches the host too."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ._backend import backend
from ._json import Object, dumps


@dataclass(frozen=True)
class Context:
    """Where in a session a call happens. A tool gets it through a parameter of this type."""

    session_id: str = ""
    #: The question, from 1.
    round: int = 1
    #: The model call within the round, from 0.
    turn: int = 0


def config() -> Object:
    """The `config:` block of the plugin's entry, or `{}`."""
    settings: Object = json.loads(backend().config())
    return settings


@contextmanager
def span(name: str, **attributes: object) -> Iterator[Object]:
    """Times a `with` block for the host's tracing. It yields the attributes, so the block can add some."""
    start = time.monotonic_ns()
    try:
        yield attributes
    finally:
        backend().span(name, (time.monotonic_ns() - start) // 1000, dumps(attributes))
