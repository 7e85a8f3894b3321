"""The compiled documents. Needs the `library` grant, and is denied during ingest."""

import json

from ._backend import backend
from ._json import Object, dumps


def query(tool: str, /, **args: object) -> Object:
    """Runs a built-in artifact or search tool, as in `query("bm25_search", query="refunds")`."""
    result: Object = json.loads(backend().query(tool, dumps(args)))
    return result
