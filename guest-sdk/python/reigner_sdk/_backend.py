"""The seam between the SDK and whatever hosts it: the sandbox, or a test's `FakeHost`."""

from typing import TYPE_CHECKING, Protocol

from .errors import ContractError

if TYPE_CHECKING:
    from .http import Request, Response


class Backend(Protocol):
    """The imports of `wit/`, with JSON as text. A `failure` is raised as a `PluginError`."""

    def config(self) -> str: ...
    def span(self, name: str, duration_us: int, attributes: str) -> None: ...
    def complete(self, prompt: str, text: str, options: str) -> tuple[str, str]: ...
    def map_reduce(self, pages: list[str], options: str) -> str: ...
    def query(self, tool: str, args: str) -> str: ...
    def get(self, key: str) -> bytes | None: ...
    def set(self, key: str, value: bytes) -> None: ...
    def remove(self, key: str) -> None: ...
    def swap(self, key: str, expected: bytes | None, value: bytes) -> bool: ...
    def send(self, request: "Request") -> "Response": ...


active: Backend | None = None


def backend() -> Backend:
    if active is None:
        raise ContractError(
            "the host can be reached only during a call: a module's top level runs once, at build time. "
            "Move this into a function or `__init__`. In a unit test, use `reigner_sdk.testing.FakeHost`."
        )
    return active
