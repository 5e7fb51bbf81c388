"""Fetching a URL that a model chose, which must not lead into the user's own machine or network."""

import os
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.request import getproxies

from _http import HEADERS, TIMEOUT, Reply, explained, httpx, patiently, receive, web_url
from _service import ServiceError, within

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

SWITCH = "TOOLCRIB_ALLOW_PRIVATE"
_REDIRECTS = 10
_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not on the internet, though some or all versions of Python call them global. The first is Azure's host agent.
_SPECIAL = [ip_network(text) for text in ("168.63.129.16", "192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")]


def unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address


def is_public(address: Address) -> bool:
    address = unwrapped(address)
    if address.is_multicast or any(address in network for network in _SPECIAL):
        return False
    return address.is_global and (address.version == 4 or address in _UNICAST)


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


class _Guard(httpx.HTTPTransport):
    """Looks a name up once, and connects to the very addresses that it has checked."""

    def __init__(self, allowed: Sequence[Network]) -> None:
        # Connections are pooled by address here, and one that was verified for a name must not serve another.
        super().__init__(limits=httpx.Limits(max_keepalive_connections=0))
        self.allowed = allowed

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        name = request.url.raw_host.decode()
        extensions = {**request.extensions, "sni_hostname": name}
        try:
            for address in self._addresses(name):
                url = request.url.copy_with(host=str(address))
                try:
                    return super().handle_request(
                        httpx.Request(request.method, url, headers=request.headers, extensions=extensions)
                    )
                except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                    reason = str(error)
        except (socket.gaierror, UnicodeError) as error:
            reason = str(error)
        hint = f" (the proxy is used only with {SWITCH}=*)" if request.url.scheme in getproxies() else ""
        raise httpx.ConnectError(reason + hint)

    def _addresses(self, name: str) -> list[Address]:
        found = [ip_address(info[4][0]) for info in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]
        if usable := [one for one in found if is_public(one) or any(unwrapped(one) in net for net in self.allowed)]:
            return usable
        raise ServiceError(
            f"Refused: {name} is at {unwrapped(found[0])}, which is not a public address. "
            f"The user can allow it by listing that address in the environment variable {SWITCH}."
        )
