"""Fetching a document that is listed by its URL."""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import httpx

from toolcrib import __version__
from toolcrib.retrieval import readers, stock
from toolcrib.spec import CribError
from toolcrib.system.files import SIZE_LIMIT

if TYPE_CHECKING:
    import _internet as internet
else:
    internet = stock.helper("_internet")

NotPublic = internet.NotPublic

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


def fetch(url: str, stamp: str, *, public_only: bool) -> Page | None:
    """None if it is as it was when `stamp` was made. With `public_only`, it may raise NotPublic."""
    headers = {"user-agent": f"toolcrib/{__version__}", **json.loads(stamp or "{}")}
    deadline = time.monotonic() + _TOTAL_SECONDS
    transport = internet.Guard() if public_only else None
    try:
        with (
            httpx.Client(transport=transport, headers=headers, timeout=_SILENCE_SECONDS) as client,
            closing(_follow(client, url)) as response,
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


def _follow(client: httpx.Client, url: str) -> httpx.Response:
    """By hand, since httpx would read a redirect's body without limit."""
    request = client.build_request("GET", url)
    for _ in range(client.max_redirects):
        response = client.send(request, stream=True)
        if not response.next_request:
            return response
        response.close()
        request = response.next_request
    raise CribError("it redirects without end")
