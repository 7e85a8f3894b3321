"""Words an exception for someone who has only the message."""

import asyncio
import re
import traceback
from pathlib import Path

from .errors import PluginError

# Frames that lead to the author's code, and say nothing about it.
_PLUMBING = (str(Path(__file__).parent), str(Path(asyncio.__file__).parent), "<frozen ")
# The host keeps 4,000 characters, and the innermost frames say the most.
_FRAMES = 10


def describe(error: BaseException) -> str:
    """The cause, and then, unless it was raised on purpose, the traceback through the author's code."""
    if isinstance(error, PluginError):
        return str(error) or type(error).__name__
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        frames = [frame for frame in link.stack if not frame.filename.startswith(_PLUMBING)]
        link.stack[:] = frames[-_FRAMES:]
        link = link.__cause__ or link.__context__
    cause = f"{type(error).__name__}: {error}".partition("\n")[0][:300]
    # componentize-py numbers the folders that it builds from.
    trace = re.sub(r'(?m)^(\s*File ")/\d+/', r"\1", "".join(report.format()))
    return f"{cause}\n\n{trace}"
