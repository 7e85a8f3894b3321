"""Bytes that outlive a call, private to the plugin. Needs the `state` grant. Read-only tools only read."""

from ._backend import backend


def get(key: str) -> bytes | None:
    """The key's value, if it has one."""
    return backend().get(key)


def set(key: str, value: bytes) -> None:
    """Keeps the value, in place of any other."""
    backend().set(key, value)


def remove(key: str) -> None:
    """Forgets the key, which need not exist."""
    backend().remove(key)


def swap(key: str, expected: bytes | None, value: bytes) -> bool:
    """Sets the key only if it still holds `expected`, and says whether it did."""
    return backend().swap(key, expected, value)
