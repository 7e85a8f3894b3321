'''Write reigner plugins in Python.

    from reigner_sdk import tool

    @tool(readonly=True)
    def shout(text: str) -> dict:
        """Put text in capitals."""
        return {"text": text.upper()}

Save that as `plugin.py` and run `reigner plugin build`. The component exports what the module holds:
`@tool` functions, and subclasses of `Skill`, `Plugin`, `Loader`, `Container`, `OcrEngine` and `Extractor`.

The names here, and in `reigner_sdk.testing`, are the stable API. Any other may change.
'''

from . import http, library, model, state
from .documents import Block, Child, Container, Document, Loader, Source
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
from .ocr import OcrEngine, Picture, Word
from .skills import Skill
from .tools import ToolResult, tool

__all__ = [
    "Answer",
    "Block",
    "Child",
    "Citation",
    "Container",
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
    "OcrEngine",
    "Picture",
    "Plugin",
    "PluginError",
    "Skill",
    "Source",
    "ToolCall",
    "ToolResult",
    "TransientError",
    "ValidationError",
    "Word",
    "config",
    "http",
    "library",
    "model",
    "span",
    "state",
    "tool",
]
