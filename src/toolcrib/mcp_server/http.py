"""The server over Streamable HTTP."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import DEFAULT_MAX_SESSIONS, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolcrib.crib import Crib
from toolcrib.mcp_server.guard import TOKEN_VARIABLE
from toolcrib.mcp_server.server import CribServer
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Problem
from toolcrib.spec.arguments import SIZE_LIMIT

PATH = "/mcp"


class Endpoint:
    """An ASGI app for one route. It checks nobody, so put it behind a `Guard`, and serve it within `running()`.

    A legacy client gets a session, which carries its approvals, cancellations and list changes. A request in a session
    that some other replica opened is served without one.
    """

    def __init__(self, crib: Crib, caller: Caller, *, agent: str = "", find: bool = False) -> None:
        # With the token, a tool could approve its own calls.
        env = {name: value for name, value in caller.env.items() if name != TOKEN_VARIABLE}
        self._server = server = CribServer(crib, caller._replace(env=env), agent=agent, find=find)
        self._ours = StreamableHTTPSessionManager(server, max_request_body_size=SIZE_LIMIT)
        self._others = StreamableHTTPSessionManager(server, stateless=True, max_request_body_size=SIZE_LIMIT)
        self._opened: dict[str, None] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._server.running(), self._ours.run(), self._others.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def noting_session(message: Message) -> None:
            if opened := Headers(raw=message.get("headers", [])).get(MCP_SESSION_ID_HEADER):
                self._opened[opened] = None
                if len(self._opened) > 2 * DEFAULT_MAX_SESSIONS:
                    del self._opened[next(iter(self._opened))]
            await send(message)

        session = Headers(scope=scope).get(MCP_SESSION_ID_HEADER)
        if session is None:
            await self._ours.handle_request(scope, receive, noting_session)
        else:
            await (self._ours if session in self._opened else self._others).handle_request(scope, receive, send)


def application(endpoint: Endpoint) -> Starlette:
    return Starlette(routes=[Route(PATH, endpoint)], lifespan=lambda _: endpoint.running())


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is announced, so that the port is known, and is ours."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise CribError(Problem(f"cannot listen at {host}:{port}: {reason}", fix="Choose another address.")) from None
    # Connections inherit this. Without it, a reply's body waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until a signal to stop. Requests under way then get a moment, after which their tools are ended."""
    import uvicorn

    config = uvicorn.Config(
        app,
        log_level="warning",
        lifespan="on",
        timeout_graceful_shutdown=2,
        timeout_keep_alive=75,  # Longer than a proxy's, which must not reuse a connection just as we close it.
        ws_max_size=SIZE_LIMIT,
    )
    uvicorn.Server(config).run([listener])
