"""The same cases for each language's container and OCR engine."""

import json
from pathlib import Path

from PIL import Image


def check_reading(reigner, folder: Path, extension: str) -> None:
    """The plugin unpacks a file that starts with `+`, and reads a picture as its language and size."""
    Image.new("L", (30, 20)).save(folder / "page.png")
    children = [{"name": "card.txt", "text": "Sow in May."}, {"name": "lost.txt", "error": "it is torn"}]
    word = {"text": "eng:600", "sides": [0, 0, 30, 20], "confidence": 0.5}
    cases = [
        {"unpack": f"a.{extension}", "text": "+Sow in May.", "expect": {"result": {"children": children}}},
        {"recognize": "page.png", "expect": {"result": {"lines": [[word]]}}},
    ]
    (folder / "plugin.test.yaml").write_text(json.dumps({"cases": cases}))
    assert "2 passed" in reigner("plugin", "test", folder).stdout
