"""Calling a web API: `get(url, ...).json()` and `post(url, ...).json()`, bounded in time and in size."""

import gzip
import html
import io
import json
import os
import re
import sys
import time
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager, nullcontext
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

from _manners import turn
from _service import NoAnswer, ServiceError, within, without_secrets

# httpx loads its own command line, with rich and pygments, unless that fails. It is 40% of the import.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
import httpx as httpx  # noqa: E402

SIZE_LIMIT = 20 << 20
HEADERS = {"User-Agent": "toolcrib/1", "Accept-Encoding": "gzip"}
TIMEOUT = httpx.Timeout(None, connect=8)
"""For each of a host's addresses, so that a dead one leaves time for the next. `within` bounds all the rest."""
_LONGEST_WAIT = 10


class Fields(dict[str, Any]):
    """An object of a reply, which says so in words when it lacks a field."""

    def __missing__(self, key: str) -> Any:
        raise NoAnswer(f"The service's reply has no {key!r}; it has: {', '.join(self)[:200] or 'nothing'}.")


class Reply(NamedTuple):
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        try:
            return json.loads(self.body, object_hook=Fields)
        except (ValueError, RecursionError):
            raise NoAnswer(f"{self.url.host} did not answer in JSON: {gist(self.text)}") from None

    def failure(self) -> ServiceError:
        # The host stands for the URL, whose query may hold a key.
        message = f"{self.url.host} answered {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()
        if said := gist(self.headers.get("location", "").partition("?")[0] or _complaint(self.text)):
            message += f": {said}"
        if self.status == 429:
            seconds = _retry_after(self)
            message += f" (try again {f'in {seconds:.0f} seconds' if seconds else 'later'})"
        return NoAnswer(message) if self.status >= 500 else ServiceError(message)


def get(url: str, **options: Any) -> Reply:
    return request("GET", url, **options)


def post(url: str, **options: Any) -> Reply:
    return request("POST", url, **options)


def request(
    method: str,
    url: str,
    *,
    bearer: str = "",
    basic: tuple[str, str] | None = None,
    seconds: float = 30,
    tries: int = 3,
    interval: float = 0,
    expect: Container[int] = (),
    **options: Any,
) -> Reply:
    """Send a request, and return its reply or raise ServiceError. A redirect is not followed, lest a key go with it.

    Args:
        bearer: The key for the Authorization header, if any.
        basic: A user and a password for it instead.
        seconds: The most that one try may take.
        tries: How often to ask while the answer is 429. Nothing else is ever sent again.
        interval: Seconds to leave between requests to this host, from any process.
        expect: Statuses of failure to return, for the caller to explain.
        options: What httpx takes: params, headers, json and data.
    """
    target = web_url(url, "The service's base URL")
    headers = {**HEADERS, **options.pop("headers", {})}
    if contact := os.environ.get("WEB_CONTACT", "").strip():
        headers["User-Agent"] += f" ({contact})"
    if bearer:
        headers["Authorization"] = f"Bearer {bearer.strip()}"
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"The setting for the {name} header holds a line break or a character outside ASCII.")

    def once() -> Reply:
        with explained(target), httpx.Client(headers=headers, auth=basic, timeout=TIMEOUT) as client:
            return receive(client.send(client.build_request(method, target, **options), stream=True))

    def paced() -> Reply:
        with turn(target.netloc.decode(), interval) if interval else nullcontext():
            return within(seconds, target.host, once)

    reply = patiently(paced, tries)
    if reply.status >= 300 and reply.status not in expect:
        raise reply.failure()
    return reply


def endpoint(variable: str, path: str) -> str:
    """A path under the base URL that a variable holds."""
    base = os.environ[variable].strip().rstrip("/")
    web_url(base, variable)
    return base + path


def web_url(text: str, name: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 1 << 16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise ValueError(f"{name} must be a whole http:// or https:// URL, such as https://example.com.")


def patiently(send: Callable[[], Reply], tries: int = 3) -> Reply:
    """Ask again after a 429, unless told to wait longer than a caller would."""
    for attempt in range(1, tries):
        reply = send()
        seconds = _retry_after(reply)
        if reply.status != 429 or (seconds or 0) > _LONGEST_WAIT:
            return reply
        time.sleep(attempt if seconds is None else seconds)
    return send()


def receive(response: httpx.Response) -> Reply:
    """Read a streamed response, up to the limit. httpx would unpack a compressed one without any."""
    body = bytearray()
    with closing(response):
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > SIZE_LIMIT:
                break
    packing = response.headers.get("content-encoding", "").lower()
    if packing in ("br", "deflate", "zstd") or "," in packing:
        raise NoAnswer(f"The reply from {response.url.host} is packed with {packing}, which was not asked for.")
    if packing == "gzip" and len(body) <= SIZE_LIMIT:
        body[:] = gzip.GzipFile(fileobj=io.BytesIO(body)).read(SIZE_LIMIT + 1)
    if len(body) > SIZE_LIMIT:
        raise ServiceError(f"The reply from {response.url.host} is larger than the limit of {SIZE_LIMIT >> 20} MB.")
    return Reply(response.url, response.status_code, response.headers, bytes(body))


@contextmanager
def explained(url: httpx.URL) -> Iterator[None]:
    """Put the network's errors into words. The originals are dropped, since they may quote the whole URL."""
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise ServiceError(f"Cannot connect to {url.host}: {error}") from None
    except (httpx.HTTPError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise NoAnswer(f"The reply from {url.host} was broken: {gist(str(error))}") from None


def gist(text: str) -> str:
    """The start of a service's words or error page, on one line."""
    words = re.sub(r"(?is)<(script|style)\b.*?(</\1>|\Z)|<[/!?]?[a-z][^<>]*>", " ", without_secrets(text)[:20_000])
    return " ".join(html.unescape(words).split())[:300]


def _complaint(text: str) -> str:
    """The message in an error's body, wherever this service keeps it."""
    try:
        said = json.loads(text)
    except (ValueError, RecursionError):
        return text
    while isinstance(said, dict):
        found = (said.get(key) for key in ("message", "detail", "reason", "msg", "error"))
        said = next((value for value in found if isinstance(value, str | dict)), None)
    return said if isinstance(said, str) else text


def _retry_after(reply: Reply) -> float | None:
    value = reply.headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
