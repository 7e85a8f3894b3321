"""Sets a project's config, and reads a round's events."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OFFLINE: Json = {"provider": "offline", "name": "offline"}
LIBRARY_TOOLS: Json = {
    "artifacts": {"root": "library/artifacts", "schema": "./schema.yaml"},
    "search": {"type": "bm25", "index_path": "search-index/documents.json"},
}


def configure(project: Path, **blocks: object) -> None:
    """Replaces the whole of `reigner.yaml`. Unless one is given, the model is `offline`."""
    (project / "reigner.yaml").write_text(json.dumps({"name": "interop", "model": OFFLINE, **blocks}))


def configure_plugins(project: Path, *custom: Json | str, **blocks: object) -> None:
    """As `configure`, with the library's tools and these entries under `tools.custom`."""
    configure(project, tools=LIBRARY_TOOLS | {"custom": custom}, **blocks)


def events(stdout: str, kind: str) -> list[Json]:
    """The events of one type that `chat --print --json` printed."""
    return [event for event in map(json.loads, stdout.splitlines()) if event["type"] == kind]
