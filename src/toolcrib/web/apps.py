"""An app: a folder of pages, served at an origin of its own, and the `ctx` that those pages get."""

import base64
import hmac
import json
import os
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from toolcrib.chat.file2run import file2run
from toolcrib.runtime.call import call
from toolcrib.runtime.caller import Caller
from toolcrib.spec import CribError, Json, Result
from toolcrib.system import files
from toolcrib.web import pages, sessions
from toolcrib.web.approvals import Page
from toolcrib.web.folder import ServedFolder
from toolcrib.web.sessions import Session, operation
from toolcrib.web.station import Station

ENTRANCE = "/.toolcrib/enter"
PASS = "/.toolcrib/pass"

_YEAR = 365 * 24 * 3600


class AppSession(Session):
    """It has no way to answer a question: those go to the workbench, whose origin and key an app does not share."""

    asker = "app"

    def __init__(self, station: Station, folder: ServedFolder) -> None:
        super().__init__(station, station.caller._replace(front_end="app", folder=folder.path, guards_hidden=True))
        self._folder = folder

    def approvers(self) -> Iterable[Page]:
        return self.station.approvals.pages

    @operation
    def read(self, path: str, binary: bool = False) -> str:
        if not (file := self._folder.to_read(path)).is_file():
            raise CribError(f"there is no file {path}")
        data = files.read_bytes(file)
        try:
            return base64.b64encode(data).decode() if binary else data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise CribError(f"{path} is not UTF-8 text: read it with {{binary: true}}") from None

    @operation
    def write(self, path: str, content: str, binary: bool = False) -> None:
        try:
            data = base64.b64decode(content, validate=True) if binary else content.encode()
        except ValueError:
            raise CribError(f"the content for {path} is not valid {'base64' if binary else 'Unicode'}") from None
        files.write_atomic(self._folder.to_write(path), data)

    @operation
    async def exec(self, tool: str, arguments: Json) -> str:
        result = await self.run(partial(call, self.station.crib, self.station.tool(tool), arguments))
        if not result.ok:
            was_unasked = result.outcome == "refused" and not self.approvers()
            raise CribError(json.loads(result.text)["error"] + " To be asked, keep the workbench open." * was_unasked)
        return result.text

    @operation
    async def file2run(
        self,
        filename: str = "",
        messages: list[Json] | None = None,
        system: str = "",
        user: str = "",
        variables: dict[str, str] | None = None,
        model: str = "",
        agent: str = "",
        save: bool = False,
        response: Literal["content", "json", "messages"] = "content",
        stream: bool = False,
    ) -> Any:
        locate = self._folder.to_write if save else self._folder.to_read
        path, emit = locate(filename) if filename else None, self.emitter()
        words: Json = {"system": system, "user": user, "model": model, "agent": agent, "response": response}
        words |= {"messages": messages or (), "variables": variables or {}, "save": save, "stream": stream}

        def turn(caller: Caller) -> Result:
            answer = file2run(self.station.crib, caller, path, **words)
            for piece in answer if stream else ():
                emit({"event": "piece", "piece": piece})
            return Result(json.dumps(None if stream else answer))

        answered = await self.run(turn, self.caller._replace(for_model=True))
        return json.loads(answered.text, parse_constant=lambda _: None)


def key_for(folder: ServedFolder, token: str) -> str:
    """The same at every start, so that bookmarks and scripts go on working, and good for this folder alone."""
    return _derived(token, bytes(folder.path))


def routes(station: Station, folder: ServedFolder, key: str, port: int) -> list[BaseRoute]:
    """The guard must ask for the key at the socket and at `PASS`.

    A browser fetches files with a cookie alone, and sends a host's cookies to all its ports. So the cookie is not
    the key, and opens nothing but the files.
    """
    cookie, secret = f"toolcrib-{port}", _derived(key, b"files")

    def give_pass(_: Request) -> Response:
        response = Response(status_code=204)
        response.set_cookie(cookie, secret, max_age=_YEAR, httponly=True, samesite="strict")
        return response

    def file(request: Request) -> Response:
        if not hmac.compare_digest(request.cookies.get(cookie, "").encode(), secret.encode()):
            return PlainTextResponse("Open the app's link, which `toolcrib serve` printed.", 401)
        if "service-worker" in request.headers:
            # It would outlive this server, and take over whatever has the port next: perhaps a workbench.
            return PlainTextResponse("An app cannot have a service worker.", 403)
        return _file(folder, request.path_params["name"])

    async def socket(socket: WebSocket) -> None:
        await AppSession(station, folder).serve(socket)

    return [
        pages.route("/contextws.js", "contextws.js"),
        pages.route(ENTRANCE, "enter.html"),
        pages.route(f"{ENTRANCE}.js", "enter.js"),
        Route(PASS, give_pass, methods=["POST"]),
        WebSocketRoute(sessions.PATH, socket),
        Route("/{name:path}", file),
    ]


def _file(folder: ServedFolder, name: str) -> Response:
    try:
        if (path := folder.to_read(name)).is_dir():
            if name and not name.endswith("/"):
                return RedirectResponse(f"./{quote(name.rpartition('/')[2])}/")
            path = folder.to_read(f"{name}index.html")
        is_there = path.is_file() and os.access(path, os.R_OK)
    except (CribError, OSError):
        is_there = False
    if not is_there:
        return PlainTextResponse("There is no such file to serve.", 404)
    response = FileResponse(path)
    # Only a page is an app. An SVG or XML file that is opened by itself runs no script.
    is_inert = "xml" in (response.media_type or "")
    response.headers["Content-Security-Policy"] = "frame-ancestors 'self'" + "; sandbox" * is_inert
    return response


def _derived(secret: str, purpose: bytes) -> str:
    return hmac.new(secret.encode(), purpose, "sha256").hexdigest()[:32]
