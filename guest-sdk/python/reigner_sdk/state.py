"""Bytes that outlive a call, private to the plugin. Needs the `state` grant. Read-only tools only read."""

from ._backend import backend


def get(key: str) -> bytes | None:
    return backend().get(key)


def set(key: str, value: bytes) -> None:
    backend().set(key, value)


def remove(key: str) -> None:
    backend().remove(key)


def swap(key: str, expected: bytes | None, value: bytes) -> bool:
    """Sets the key only if it still holds `expected`, and says whether it did."""
    return backend().swap(key, expected, value)
