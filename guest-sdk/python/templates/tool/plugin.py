"""A tool. The model sees its signature and its docstring."""

from datetime import date

from reigner_sdk import InvalidInputError, ToolResult, tool


@tool(readonly=True)
def working_days(start: date, end: date) -> ToolResult:
    """Count the days from Monday to Friday between two dates, inclusive.

    Args:
        start: The first day.
        end: The last day.
    """
    if end < start:
        raise InvalidInputError(f"end ({end}) is before start ({start})")
    weeks, rest = divmod((end - start).days + 1, 7)
    return {"days": 5 * weeks + sum((start.weekday() + day) % 7 < 5 for day in range(rest))}
