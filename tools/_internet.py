"""Connecting only to the internet, and never into the user's own machine or network.

toolcrib fetches documents through this too, so it imports no other helper.
"""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not on the internet, though some or all versions of Python call them global. The first is Azure's host agent.
_SPECIAL = [ip_network(text) for text in ("168.63.129.16", "192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")]


class NotPublic(Exception):
    """A name has no address that may be reached."""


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


class Guard(httpx.HTTPTransport):
    """Looks a name up once, and connects to the very addresses that it has checked. It uses no proxy."""

    def __init__(self, allowed: Sequence[Network] = ()) -> None:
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
        raise httpx.ConnectError(reason)

    def _addresses(self, name: str) -> list[Address]:
        found = [ip_address(info[4][0]) for info in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]
        if usable := [one for one in found if is_public(one) or any(unwrapped(one) in net for net in self.allowed)]:
            return usable
        raise NotPublic(f"{name} is at {unwrapped(found[0])}, which is not a public address")
