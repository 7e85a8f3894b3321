"""`reigner plugin build` runs this in the plugin's folder.

build.py pack WORK_FOLDER
build.py interpreter COMPONENTIZE_PY OUTPUT EXPORT...
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Checked before the SDK is imported, which an older Python could not parse.
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"{sys.executable} is older than Python 3.11. Make the plugin's .venv with a newer one.")
    from reigner_sdk._build import interpreter, pack

    if sys.argv[1] == "pack":
        pack(folder=Path.cwd(), work=Path(sys.argv[2]))
    else:
        interpreter(componentize=sys.argv[2], output=Path(sys.argv[3]), exports=sys.argv[4:])
