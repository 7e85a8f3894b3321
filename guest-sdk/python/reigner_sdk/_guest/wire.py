"""Checks values on their way to the host. The bindings trap on a wrong type, losing the traceback."""


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected str, not {type(value).__name__}: {value!r:.80}")
    # A lone surrogate is not Unicode.
    return value.encode(errors="replace").decode()


def octets(value: object) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise TypeError(f"expected bytes, not {type(value).__name__}: {value!r:.80}")
    return bytes(value)


def page(value: object) -> int | None:
    if value is None or (isinstance(value, int) and 0 < value < 2**32):
        return value
    raise ValueError(f"a page is a whole number from 1, not {value!r:.80}")
