"""Fetching a URL that a model chose, which must not lead into the user's own machine or network."""

import os
from ipaddress import ip_network
from urllib.request import getproxies

from _http import HEADERS, TIMEOUT, Reply, explained, httpx, patiently, receive, web_url
from _internet import Guard, Network, NotPublic
from _service import ServiceError, within

SWITCH = "TOOLCRIB_ALLOW_PRIVATE"
_REDIRECTS = 10


def fetch(url: str) -> Reply:
    """Get a URL and follow its redirects, or raise ServiceError."""
    target = web_url(url.strip(), "The url")
    allowed = os.environ.get(SWITCH, "").strip()
    # A proxy looks names up by itself, out of our sight, so one is used only when there is nothing to check.
    transport = None if allowed == "*" else _Guard(_networks(allowed))
    with httpx.Client(transport=transport, headers=HEADERS, timeout=TIMEOUT) as client:
        reply = patiently(lambda: within(30, target.host, lambda: _follow(client, target)))
    if reply.status >= 300:
        raise reply.failure()
    return reply


def _follow(client: httpx.Client, url: httpx.URL) -> Reply:
    request = client.build_request("GET", url)
    for _ in range(_REDIRECTS + 1):
        with explained(request.url):
            response = client.send(request, stream=True)
            if not response.next_request:
                return receive(response)
            # httpx, left to follow a redirect, would first read its body without limit.
            response.close()
        request = response.next_request
        web_url(str(request.url), f"The address that {response.url.host} redirects to")
    raise ServiceError(f"{url.host} redirects more than {_REDIRECTS} times.")


def _networks(text: str) -> list[Network]:
    try:
        return [ip_network(word, strict=False) for word in text.replace(",", " ").split()]
    except ValueError:
        raise ValueError(f"{SWITCH} is {text!r}. Set it to *, or to addresses such as 127.0.0.1,10.0.0.0/8.") from None


class _Guard(Guard):
    """Says what the user can do about a refusal."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return super().handle_request(request)
        except NotPublic as error:
            fix = f"The user can allow it by listing that address in the environment variable {SWITCH}."
            raise ServiceError(f"Refused: {error}. {fix}") from None
        except httpx.ConnectError as error:
            hint = f" (the proxy is used only with {SWITCH}=*)" if request.url.scheme in getproxies() else ""
            raise httpx.ConnectError(f"{error}{hint}") from None
