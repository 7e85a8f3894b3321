"""How long `plugin test` takes on a new plugin with empty caches, and then after each of some edits.

python3 tests/bench/retest.py [--lang python] [--edits 3]
"""

import argparse
import os
import tempfile
from pathlib import Path

from harness import cpu_seconds, reigner

#: Each language's source file, and a message in its tool template that the edits lengthen.
SOURCES = {"python": "plugin.py", "js": "plugin.ts", "go": "plugin.go", "rust": "src/lib.rs", "c": "plugin.c"}
MESSAGE = "is before"


def report(label: str, folder: Path) -> None:
    before = cpu_seconds()
    wall = reigner(folder, "plugin", "test").seconds
    print(f"{label}: {wall:.1f} s, {cpu_seconds() - before:.1f} CPU s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lang", choices=SOURCES, default="python")
    parser.add_argument("--edits", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["XDG_CACHE_HOME"] = f"{temporary}/cache"
        reigner(Path(temporary), "plugin", "new", "days", "--lang", args.lang)
        folder = Path(temporary, "days")
        report("first test", folder)
        source = folder / SOURCES[args.lang]
        for number in range(1, args.edits + 1):
            text = source.read_text()
            assert MESSAGE in text
            source.write_text(text.replace(MESSAGE, f"{MESSAGE} the"))
            report(f"after edit {number}", folder)
        report("with no edit", folder)


if __name__ == "__main__":
    main()
