"""Reads a tool's description, and those of its parameters, from a Google-style docstring."""

import inspect
import re
import textwrap

_ARGS = ("Args", "Arguments", "Parameters")
_HEADING = re.compile(rf"^({'|'.join(_ARGS)}|Returns|Raises|Yields):[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+)[ \t]*(?:\(.*?\))?[ \t]*:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The text before the first section, and each entry under `Args:`."""
    description, *sections = _HEADING.split(inspect.cleandoc(docstring or ""))
    parameters = {}
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading in _ARGS:
            # Prose after the section is not indented, and would keep the entries from being dedented.
            indented = re.split(r"\n\n(?=\S)", body)[0]
            for name, text in _ENTRY.findall(textwrap.dedent(indented)):
                parameters[name] = " ".join(text.split())
    return description.strip(), parameters
