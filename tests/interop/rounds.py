"""Sets a project's config, and reads a round's events."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]

LIBRARY_TOOLS: Json = {
    "artifacts": {"root": "library/artifacts", "schema": "./schema.yaml"},
    "search": {"type": "bm25", "index_path": "search-index/documents.json"},
}


def configure(project: Path, **blocks: Json | str) -> None:
    """Replaces the whole of `reigner.yaml`."""
    (project / "reigner.yaml").write_text(json.dumps({"name": "interop", **blocks}))


def events(stdout: str, kind: str) -> list[Json]:
    """The events of one type that `chat --print --json` printed."""
    return [event for event in map(json.loads, stdout.splitlines()) if event["type"] == kind]
