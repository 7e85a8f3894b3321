"""An event loop with only timers. `asyncio`'s own needs a socket pair, which a sandbox does not have."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class _Sleeper:
    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing can wake one")
        if timeout > 0:
            time.sleep(timeout)
        return []


class _Loop(asyncio.BaseEventLoop):
    _selector = _Sleeper()

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def run(work: Coroutine[Any, Any, T]) -> T:
    # componentize-py marks a loop of its own as running, for async exports, which plugins do not have.
    asyncio._set_running_loop(None)
    loop = _Loop()
    try:
        return loop.run_until_complete(work)
    finally:
        loop.close()
