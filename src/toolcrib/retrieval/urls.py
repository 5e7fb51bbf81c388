"""Fetching a document that is listed by its URL."""

import json
import socket
import time
from contextlib import closing
from ipaddress import ip_address, ip_network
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
_IPV6_UNICAST = ip_network("2000::/3")
_IPV4_IN_IPV6 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]
# Python calls these global: multicast, Azure's host agent, protocol assignments, and 6to4.
_NOT_THE_INTERNET = [*map(ip_network, ("224.0.0.0/4", "168.63.129.16", "192.0.0.0/24", "192.88.99.0/24", "2002::/16"))]


class Page(NamedTuple):
    parts: list[readers.Part]
    stamp: str
    """The headers that ask whether it has changed, as JSON."""


class Private(CribError):
    """The address is on this machine or its network."""


def fetch(url: str, stamp: str, *, public_only: bool) -> Page | None:
    """None if it is as it was when `stamp` was made."""
    headers = {"user-agent": f"toolcrib/{__version__}", **json.loads(stamp or "{}")}
    deadline = time.monotonic() + _TOTAL_SECONDS
    try:
        with (
            httpx.Client(headers=headers, timeout=_SILENCE_SECONDS) as client,
            closing(_follow(client, url, public_only)) as response,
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


def is_public(text: str) -> bool:
    address = ip_address(text)
    if address.version == 6 and address not in _IPV6_UNICAST:
        return any(address in network for network in _IPV4_IN_IPV6) and is_public(str(ip_address(address.packed[12:])))
    return address.is_global and not any(address in network for network in _NOT_THE_INTERNET)


def _follow(client: httpx.Client, url: str, public_only: bool) -> httpx.Response:
    """By hand, since httpx would read a redirect's body without limit."""
    request = client.build_request("GET", url)
    for _ in range(client.max_redirects):
        if public_only:
            _keep_public(request)
        response = client.send(request, stream=True)
        if not response.next_request:
            return response
        response.close()
        request = response.next_request
    raise CribError("it redirects without end")


def _keep_public(request: httpx.Request) -> None:
    """The connection is checked as well, since a name can resolve anew."""
    host, connecting_to = request.url.raw_host.decode(), []

    def require_public(address: str) -> None:
        if not is_public(address):
            raise Private(f"{host} is a private address")

    def trace(event: str, details: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.started":
            connecting_to.append(details["host"])
        elif event == "connection.connect_tcp.complete" and connecting_to[-1] == host:  # Else it is a proxy.
            require_public(details["return_value"].get_extra_info("server_addr")[0])

    for *_, address in socket.getaddrinfo(host, None):
        require_public(str(address[0]))
    request.extensions["trace"] = trace
