"""Lets plain and `async` code use the same SDK. Every host call blocks, so awaiting one is optional."""

import inspect
from collections.abc import Awaitable, Generator
from typing import Any, Self, TypeAlias, TypeVar

T = TypeVar("T")
MaybeAwaitable: TypeAlias = T | Awaitable[T]


async def settled(value: MaybeAwaitable[T]) -> T:
    """The result of a function that may or may not be `async`."""
    result: T = await value if inspect.isawaitable(value) else value
    return result


class _Ready:
    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self


class ReadyDict(_Ready, dict[str, Any]):
    """A dict that may also be awaited, giving itself."""


class ReadyStr(_Ready, str):
    """A string that may also be awaited, giving itself."""
