"""A module of a namespace package, imported only inside a function."""


def shout(text: str) -> str:
    return text.upper()
