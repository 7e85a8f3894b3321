"""Sends a request through `wasi:http`."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ..errors import DeniedError, FailedError, PluginError, TransientError
from ..http import Request, Response
from . import wire
from .bindings import Err, imported

_types, _handler, _streams = map(imported, ("types", "outgoing_handler", "streams"))

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH")
# The most that one `blocking-write-and-flush` takes.
_WRITE_BYTES = 4096
_READ_BYTES = 1 << 16


def send(request: Request) -> Response:
    outgoing = _outgoing(request)
    body = outgoing.body()
    try:
        with _handler.handle(outgoing, _options(request.timeout)) as pending:
            # If the host stops reading, the response says why.
            with suppress(Err):
                _write(body, wire.octets(request.body))
            with pending.subscribe() as ready:
                ready.block()
            outcome = pending.get().value
            if isinstance(outcome, Err):
                raise outcome
            return _read(outcome.value)
    except Err as error:
        code = error.value
    raise _failure(request, code)


def _outgoing(request: Request) -> Any:
    headers = dict(request.headers)
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers["content-length"] = str(len(request.body))
    fields = _types.Fields()
    for name, value in headers.items():
        try:
            fields.append(wire.text(name), wire.text(value).encode())
        except Err:
            raise ValueError(f"the header `{name}` is malformed, or is one that only the host sets") from None
    url = urlsplit(wire.text(request.url))
    method = wire.text(request.method)
    outgoing = _types.OutgoingRequest(fields)
    try:
        known = method in _METHODS
        outgoing.set_method(
            getattr(_types, f"Method_{method.title()}")() if known else _types.Method_Other(method)
        )
        outgoing.set_scheme(_types.Scheme_Https() if url.scheme == "https" else _types.Scheme_Http())
        outgoing.set_authority(url.netloc)
        outgoing.set_path_with_query(f"{url.path}?{url.query}" if url.query else url.path)
    except Err:
        raise ValueError(f"`{method} {request.url}` is not a valid request") from None
    return outgoing


def _options(timeout: float | None) -> Any:
    if timeout is None:
        return None
    nanoseconds = int(min(max(timeout * 1e9, 0), 2**63))
    options = _types.RequestOptions()
    options.set_connect_timeout(nanoseconds)
    options.set_first_byte_timeout(nanoseconds)
    options.set_between_bytes_timeout(nanoseconds)
    return options


def _write(body: Any, content: bytes) -> None:
    with body.write() as stream:
        for start in range(0, len(content), _WRITE_BYTES):
            stream.blocking_write_and_flush(content[start : start + _WRITE_BYTES])
    _types.OutgoingBody.finish(body, None)


def _read(response: Any) -> Response:
    headers: dict[str, str] = {}
    content = bytearray()
    with response:
        with response.headers() as fields:
            for name, raw in fields.entries():
                key, value = name.lower(), raw.decode("latin-1")
                headers[key] = f"{headers[key]}, {value}" if key in headers else value
        with response.consume() as body, body.stream() as stream:
            try:
                while True:
                    content += stream.blocking_read(_READ_BYTES)
            except Err as end:
                if not isinstance(end.value, _streams.StreamError_Closed):
                    code = _types.http_error_code(end.value.value)
                    raise Err(code or _types.ErrorCode_HttpResponseIncomplete()) from None
        return Response(response.status(), bytes(content), headers)


def _failure(request: Request, code: object) -> PluginError:
    url = urlsplit(request.url)
    what = f"{request.method} {url.scheme}://{url.netloc.rpartition('@')[2]}"
    case = type(code).__name__.removeprefix("ErrorCode_")
    if case in ("HttpRequestDenied", "DestinationIpProhibited"):
        return DeniedError(
            f"{what} is not granted. It needs `http` in plugin.toml and in the entry's `grant:`"
        )
    cause = re.sub(r"(?<=.)(?=[A-Z])", " ", case).lower()
    if isinstance(detail := getattr(code, "value", None), str):
        cause += f": {detail}"
    is_transient = case.startswith(("Connection", "Dns")) or case in (
        "HttpResponseTimeout",
        "HttpResponseIncomplete",
    )
    return (TransientError if is_transient else FailedError)(f"{what} failed: {cause}")
