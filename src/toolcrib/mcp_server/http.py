"""The server over Streamable HTTP."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolcrib.crib import Crib
from toolcrib.mcp_server.guard import TOKEN_VARIABLE
from toolcrib.mcp_server.offer import OnBuild
from toolcrib.mcp_server.server import CribServer
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Problem
from toolcrib.spec.arguments import SIZE_LIMIT
from toolcrib.system.files import digest

PATH = "/mcp"


class Endpoint:
    """An ASGI app for one route. It checks nobody, so put it behind a `Guard`, and serve it within `running()`.

    A legacy client gets a session, which carries its approvals, cancellations and list changes. A request in a session
    that some other replica opened is served without one.
    """

    def __init__(
        self, crib: Crib, caller: Caller, *, agent: str = "", find: bool = False, on_build: OnBuild = lambda _: None
    ) -> None:
        # With the token, a tool could approve its own calls.
        env = {name: value for name, value in caller.env.items() if name != TOKEN_VARIABLE}
        self.server = server = CribServer(crib, caller._replace(env=env), agent=agent, find=find, on_build=on_build)
        self._ours = StreamableHTTPSessionManager(server, max_request_body_size=SIZE_LIMIT)
        self._others = StreamableHTTPSessionManager(server, stateless=True, max_request_body_size=SIZE_LIMIT)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.server.running(), self._ours.run(), self._others.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Marked by address, so that after a restart a server knows its lost sessions, and has their clients start anew.
        here = digest(repr((socket.gethostname(), scope.get("server"))).encode())
        session, _, opener = Headers(scope=scope).get(MCP_SESSION_ID_HEADER, "").partition(".")
        if opener and opener != here:
            await self._others.handle_request(scope, receive, send)
            return
        if opener:
            MutableHeaders(scope=scope)[MCP_SESSION_ID_HEADER] = session

        async def marking(message: Message) -> None:
            if "headers" in message and MCP_SESSION_ID_HEADER in (headers := MutableHeaders(scope=message)):
                headers[MCP_SESSION_ID_HEADER] += f".{here}"
            await send(message)

        await self._ours.handle_request(scope, receive, marking)


def application(endpoint: Endpoint) -> Starlette:
    return Starlette(routes=[Route(PATH, endpoint)], lifespan=lambda _: endpoint.running())


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is announced, so that the port is known, and is ours."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The second is for a name that IDNA cannot encode.
        reason = (getattr(error, "strerror", "") or str(error)).partition(" (while")[0]
        raise CribError(Problem(f"cannot listen at {host}:{port}: {reason}", fix="Choose another address.")) from None
    # Connections inherit this. Without it, a reply's body waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(app: ASGIApp, *listeners: socket.socket) -> None:
    """Until a signal to stop. Requests under way then get a moment, after which their tools are ended."""
    import uvicorn

    config = uvicorn.Config(
        app,
        log_level="warning",
        lifespan="on",
        timeout_graceful_shutdown=2,
        timeout_keep_alive=75,  # Longer than a proxy's, which must not reuse a connection just as we close it.
        ws_max_size=SIZE_LIMIT,
        ws_per_message_deflate=False,  # On loopback, compressing costs far more time than it saves.
    )
    server = uvicorn.Server(config)
    # uvicorn reports each request that it cuts short as a crash.
    logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
    server.run(list(listeners))
