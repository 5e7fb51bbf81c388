"""The whole server: three doors, each with a key of its own and all behind the same kind of guard.

| Door | Its key | Can approve |
| The workbench | made for this run, and never stored | any call made from it or from the app |
| `/api` and `/mcp` | the user's token | over MCP, the client's own calls |
| An app, on another port | derived from the token and the folder | nothing |
"""

import secrets
import socket
from collections.abc import Sequence
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from toolcrib.crib import Crib
from toolcrib.mcp_server import http
from toolcrib.mcp_server.guard import Guard, access_token
from toolcrib.runtime.caller import Caller
from toolcrib.web import api, apps, pages, sessions
from toolcrib.web.folder import ServedFolder
from toolcrib.web.history import History
from toolcrib.web.station import Station
from toolcrib.web.workbench import WorkbenchSession


class App(NamedTuple):
    folder: ServedFolder
    listener: socket.socket


class Server:
    """An ASGI app. A link holds its key after the `#`, which a browser puts in no request and no Referer."""

    def __init__(
        self,
        crib: Crib,
        caller: Caller,
        listener: socket.socket,
        app: App | None,
        hosts: Sequence[str],
        origins: Sequence[str],
    ) -> None:
        token, key = access_token(caller.env), secrets.token_hex(16)
        station = Station(crib, caller)
        self.link, self.app_link = f"{http.url(listener)}/#key={key}", ""
        self._apps: dict[int, ASGIApp] = {}
        if app:
            app_key, port = apps.key_for(app.folder, token), app.listener.getsockname()[1]
            self.app_link = f"{http.url(app.listener)}{apps.ENTRANCE}#key={app_key}"
            self._apps[port] = _app_door(station, app.folder, app_key, port, hosts)
        self._programs = _programs_door(station, token, hosts, origins)
        self._workbench = _workbench_door(station, key, hosts, self.app_link)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            door = self._programs
        elif scope["server"][1] in self._apps:
            door = self._apps[scope["server"][1]]
        else:
            is_program = f"{scope['path']}/".startswith((f"{api.PATH}/", f"{http.PATH}/"))
            door = self._programs if is_program else self._workbench
        await pages.with_headers(door)(scope, receive, send)


def _workbench_door(station: Station, key: str, hosts: Sequence[str], app_link: str) -> ASGIApp:
    history = History(station.crib.root, station.caller.env)

    async def socket(socket: WebSocket) -> None:
        await WorkbenchSession(station, history, app_link).serve(socket)

    routes = [
        pages.route("/", "index.html"),
        Mount("/static", StaticFiles(directory=pages.STATIC)),
        WebSocketRoute(sessions.PATH, socket),
    ]
    # Over HTTP there are only the files of the wheel. All that is the user's goes over the socket.
    return Guard(Starlette(routes=routes), key, hosts=hosts, is_public=lambda scope: scope["type"] == "http")


def _programs_door(station: Station, token: str, hosts: Sequence[str], origins: Sequence[str]) -> ASGIApp:
    routes = [Route(http.PATH, station.mcp), *api.routes(station)]
    app = Starlette(routes=routes, lifespan=lambda _: station.mcp.running(), exception_handlers=api.ERRORS)
    # Outside the guard, since a browser asks what it may send before it sends the token.
    return CORSMiddleware(
        Guard(app, token, hosts=hosts, origins=origins),
        allow_origins=[origin.lower().rstrip("/") for origin in origins],
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["Mcp-Session-Id"],
    )


def _app_door(station: Station, folder: ServedFolder, key: str, port: int, hosts: Sequence[str]) -> ASGIApp:
    def needs_no_key(scope: Scope) -> bool:
        return bool(scope["type"] == "http" and not scope["path"].startswith(apps.PASS))

    return Guard(Starlette(routes=apps.routes(station, folder, key, port)), key, hosts=hosts, is_public=needs_no_key)
