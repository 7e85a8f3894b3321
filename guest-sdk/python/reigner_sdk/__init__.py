'''Write reigner plugins in Python.

    from reigner_sdk import tool

    @tool(readonly=True)
    def shout(text: str) -> dict:
        """Put text in capitals."""
        return {"text": text.upper()}

Save that as `plugin.py` and run `reigner plugin build`. The component exports what the module holds:
`@tool` functions, and subclasses of `Skill`, `Plugin`, `Loader` and `Extractor`.

The names here, and in `reigner_sdk.testing`, are the stable API. Any other may change.
'''

from . import http, library, model, state
from .documents import Block, Document, Loader, Source
from .errors import (
    ContractError,
    DeniedError,
    ExtractionError,
    FailedError,
    InputOverflowError,
    InvalidInputError,
    PluginError,
    TransientError,
    ValidationError,
)
from .extractors import ExtractionResult, Extractor, LLMExtractor
from .hooks import Answer, Citation, Event, Plugin, ToolCall
from .host import Context, config, span
from .map_reduce import MapReduceExtractor
from .skills import Skill
from .tools import ToolResult, tool

__all__ = [
    "Answer",
    "Block",
    "Citation",
    "Context",
    "ContractError",
    "DeniedError",
    "Document",
    "Event",
    "ExtractionError",
    "ExtractionResult",
    "Extractor",
    "FailedError",
    "InputOverflowError",
    "InvalidInputError",
    "LLMExtractor",
    "Loader",
    "MapReduceExtractor",
    "Plugin",
    "PluginError",
    "Skill",
    "Source",
    "ToolCall",
    "ToolResult",
    "TransientError",
    "ValidationError",
    "config",
    "http",
    "library",
    "model",
    "span",
    "state",
    "tool",
]
