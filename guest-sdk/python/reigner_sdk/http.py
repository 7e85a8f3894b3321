"""A small HTTP client. Needs the `http` grant. The host adds secrets, and follows no redirect."""

import json as jsonlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict, Unpack
from urllib.parse import quote, urlencode, urlsplit

from ._backend import backend
from ._json import dumps
from .errors import FailedError, TransientError

# Characters with a meaning in a URL, and `%`, so that what is already escaped stays so.
_KEPT = "/?:@!$&'()*+,;=%"


@dataclass(frozen=True)
class Request:
    """A request as it is sent, which a test can look at."""

    method: str
    url: str
    #: Names are in lower case.
    headers: dict[str, str]
    body: bytes
    timeout: float | None


@dataclass(frozen=True)
class Response:
    """A whole response, whatever its status."""

    status: int
    body: bytes = b""
    #: Names are in lower case. Repeated headers are joined with commas.
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The body in the charset that `Content-Type` names, or else UTF-8."""
        charset = re.search(r'charset="?([\w-]+)', self.headers.get("content-type", ""), re.IGNORECASE)
        return self.body.decode(charset[1] if charset else "utf-8")

    def json(self) -> Any:
        """Parses the body."""
        return jsonlib.loads(self.body)

    def raise_for_status(self) -> Self:
        """Raises unless the status is 2xx: `TransientError` for 408, 429 and 5xx, or else `FailedError`."""
        if 200 <= self.status < 300:
            return self
        error = TransientError if self.status in (408, 429) or self.status >= 500 else FailedError
        raise error(f"the server answered {self.status}: {self.body[:200].decode(errors='replace')}")


class Options(TypedDict, total=False):
    """The keywords of `request`, `get` and `post`."""

    #: Added to the URL's query.
    params: Mapping[str, object]
    headers: Mapping[str, str]
    #: A body to send as JSON.
    json: object
    #: A body to send as it is. A mapping is sent as a form.
    data: bytes | str | Mapping[str, object]
    #: Seconds to wait for the connection, and for each part of the response.
    timeout: float


def request(method: str, url: str, **options: Unpack[Options]) -> Response:
    """Sends one request, and returns the whole response whatever its status."""
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"`{unknown[0]}` is not an option; use params, headers, json, data or timeout")
    body, content_type = _body(options)
    headers = {"content-type": content_type} if content_type else {}
    headers |= {name.lower(): value for name, value in options.get("headers", {}).items()}
    url = _url(url, options.get("params", {}))
    return backend().send(Request(method.upper(), url, headers, body, options.get("timeout")))


def get(url: str, **options: Unpack[Options]) -> Response:
    """As `request`, with GET."""
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    """As `request`, with POST."""
    return request("POST", url, **options)


def _url(url: str, params: Mapping[str, object]) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise ValueError(f"`{url}` is not a URL that starts with http:// or https://")
    query = "&".join(filter(None, [quote(parts.query, _KEPT), _form(params)]))
    return parts._replace(path=quote(parts.path, _KEPT) or "/", query=query, fragment="").geturl()


def _form(fields: Mapping[str, object]) -> str:
    return urlencode({name: value for name, value in fields.items() if value is not None}, doseq=True)


def _body(options: Options) -> tuple[bytes, str | None]:
    if "json" in options:
        if "data" in options:
            raise TypeError("a request takes `json` or `data`, not both")
        return dumps(options["json"]).encode(), "application/json"
    data = options.get("data", b"")
    if isinstance(data, Mapping):
        return _form(data).encode(), "application/x-www-form-urlencoded"
    return data.encode() if isinstance(data, str) else data, None
