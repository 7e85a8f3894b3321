"""`reigner plugin build` runs this in the plugin's folder, as `build.py COMPONENTIZE_PY OUTPUT`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Checked before the SDK is imported, which an older Python could not parse.
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"{sys.executable} is older than Python 3.11. Make the plugin's .venv with a newer one.")
    from reigner_sdk._build import main

    main(folder=Path.cwd(), componentize=sys.argv[1], output=Path(sys.argv[2]))
