"""A server at a URL."""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import anyio
import httpx2
from mcp.client._transport import TransportStreams
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from toolcrib.bridge.server import Server
from toolcrib.bridge.stdio import MESSAGE_LIMIT


@asynccontextmanager
async def connect(
    server: Server, note: Callable[[bytes], None], ended: Callable[[], None]
) -> AsyncIterator[TransportStreams]:
    """`note` is told of each refusal, whose status the SDK leaves out. `ended` is called if an SSE stream closes."""

    async def inspect(response: httpx2.Response) -> None:
        request = response.request
        if response.is_error and request.method == "POST":
            note(f"HTTP {response.status_code} {response.reason_phrase}\n".encode())
        # The official examples, and so many servers, answer 400 for a session that they have lost. The rule is 404.
        if response.status_code == 400 and "mcp-session-id" in request.headers:
            response.status_code = 404

    client = _client(server)
    client.event_hooks["response"].append(inspect)
    if not server.is_sse:
        transport = streamable_http_client(
            server.url, http_client=client, max_sse_event_size=MESSAGE_LIMIT, keep_open_on_network_error=True
        )
        async with client, transport as streams:
            yield streams
        return
    events = sse_client(server.url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=MESSAGE_LIMIT)
    incoming, received = anyio.create_memory_object_stream[SessionMessage | Exception]()

    async def relay() -> None:
        with incoming:
            async for message in reading:
                await incoming.send(message)
            ended()

    async with events as (reading, writing), anyio.create_task_group() as group:
        group.start_soon(relay)
        yield received, writing
        group.cancel_scope.cancel()


def _client(server: Server) -> httpx2.AsyncClient:
    """Set up from the caller's environment, where httpx would take the worker's."""
    env, url = dict(server.inherited), urlsplit(server.url)
    proxy, direct = (env.get(f"{name}_proxy") or env.get(f"{name.upper()}_PROXY", "") for name in (url.scheme, "no"))
    is_direct = proxy_bypass_environment(url.netloc.rpartition("@")[2], {"no": f"{direct},localhost,127.0.0.1,[::1]"})
    authorities = env.get("SSL_CERT_FILE"), env.get("SSL_CERT_DIR")
    return httpx2.AsyncClient(
        headers=list(server.headers),
        proxy=proxy if proxy and not (is_direct or direct == "*") else None,
        verify=ssl.create_default_context(cafile=authorities[0], capath=authorities[1]) if any(authorities) else True,
        trust_env=False,
        timeout=httpx2.Timeout(None, connect=10),
    )
