"""The sandbox as a `Backend`, and as a handler for `logging`."""

import logging
from collections.abc import Callable
from typing import Any

from ..errors import DeniedError, FailedError, InvalidInputError, TransientError
from ..http import Request, Response
from . import wasi_http, wire
from .bindings import Err, imported

_common, _host, _model, _library, _state = map(imported, ("common", "host", "model", "library", "state"))

#: Each exception, with its case of `failure`.
CASES = {
    InvalidInputError: _common.Failure_InvalidInput,
    DeniedError: _common.Failure_Denied,
    TransientError: _common.Failure_Transient,
    FailedError: _common.Failure_Failed,
}


class Sandbox:
    def config(self) -> str:
        return str(_host.config())

    def span(self, name: str, duration_us: int, attributes: str) -> None:
        _call(_host.span, wire.text(name), duration_us, wire.text(attributes))

    def complete(self, prompt: str, text: str, options: str) -> tuple[str, str]:
        reply = _call(_model.complete, wire.text(prompt), wire.text(text), wire.text(options))
        return reply.text, reply.meta

    def map_reduce(self, pages: list[str], options: str) -> str:
        return str(_call(_model.map_reduce, [wire.text(page) for page in pages], wire.text(options)))

    def query(self, tool: str, args: str) -> str:
        return str(_call(_library.query, wire.text(tool), wire.text(args)))

    def get(self, key: str) -> bytes | None:
        value: bytes | None = _call(_state.get, wire.text(key))
        return value

    def set(self, key: str, value: bytes) -> None:
        _call(_state.set, wire.text(key), wire.octets(value))

    def remove(self, key: str) -> None:
        _call(_state.remove, wire.text(key))

    def swap(self, key: str, expected: bytes | None, value: bytes) -> bool:
        return bool(
            _call(
                _state.swap,
                wire.text(key),
                None if expected is None else wire.octets(expected),
                wire.octets(value),
            )
        )

    def send(self, request: Request) -> Response:
        return wasi_http.send(request)


class LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        levels = (logging.ERROR, "ERROR"), (logging.WARNING, "WARN"), (logging.INFO, "INFO")
        level = next((name for least, name in levels if record.levelno >= least), "DEBUG")
        try:
            _host.log(_host.Level[level], wire.text(self.format(record)))
        except Exception:
            self.handleError(record)


def _call(function: Callable[..., Any], *args: object) -> Any:
    try:
        return function(*args)
    except Err as error:
        failure = error.value
    raise next(kind for kind, case in CASES.items() if isinstance(failure, case))(failure.value)
