"""Fetching a document that is listed by its URL."""

import ipaddress
import json
import socket
import time
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from toolcrib import __version__
from toolcrib.retrieval import readers
from toolcrib.spec import CribError
from toolcrib.system.files import SIZE_LIMIT

_SILENCE_SECONDS = 10
_TOTAL_SECONDS = 60
_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}


class Page(NamedTuple):
    parts: list[readers.Part]
    stamp: str
    """The headers that ask whether it has changed, as JSON."""


class Private(CribError):
    """The address is on this machine or its network."""


def fetch(url: str, stamp: str, *, public_only: bool) -> Page | None:
    """None if it is as it was when `stamp` was made."""
    headers = {"user-agent": f"toolcrib/{__version__}", **json.loads(stamp or "{}")}
    hooks = {"request": [_keep_public]} if public_only else {}
    deadline = time.monotonic() + _TOTAL_SECONDS
    try:
        with (
            httpx.Client(headers=headers, timeout=_SILENCE_SECONDS, follow_redirects=True, event_hooks=hooks) as client,
            client.stream("GET", url) as response,
        ):
            if response.status_code == 304:
                return None
            if not response.is_success:
                raise CribError(f"the server answered {response.status_code} {response.reason_phrase}")
            body = bytearray()
            for block in response.iter_bytes():
                body += block
                if len(body) > SIZE_LIMIT or time.monotonic() > deadline:
                    raise CribError(f"it is past the limit of {SIZE_LIMIT >> 20} MB or {_TOTAL_SECONDS} seconds")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        raise CribError(str(error) or type(error).__name__) from None
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    name = Path("page" + _SUFFIXES.get(kind, Path(response.url.path).suffix))
    data = bytes(body)
    if response.charset_encoding and kind.startswith("text/"):  # With a BOM, so that no <meta> overrules the header.
        data = data.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff").encode("utf-8-sig")
    try:
        parts = readers.read(data, name)
    except CribError as error:
        raise CribError(f"it {error.problems[0].message}") from None
    asking = {ask: response.headers[told] for told, ask in _VALIDATORS.items() if told in response.headers}
    return Page(parts, json.dumps(asking))


def _keep_public(request: httpx.Request) -> None:
    """Runs for each redirect too. The connection is checked as well, since a name can resolve anew."""
    host, connecting_to = request.url.raw_host.decode(), []

    def require_public(address: str) -> None:
        parsed = ipaddress.ip_address(address)
        if not (getattr(parsed, "ipv4_mapped", None) or parsed).is_global:
            raise Private(f"{host} is a private address")

    def trace(event: str, details: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.started":
            connecting_to.append(details["host"])
        elif event == "connection.connect_tcp.complete" and connecting_to[-1] == host:  # Else it is a proxy.
            require_public(details["return_value"].get_extra_info("server_addr")[0])

    for *_, address in socket.getaddrinfo(host, None):
        require_public(str(address[0]))
    request.extensions["trace"] = trace
