"""Who may speak to a toolcrib server: checks of Host, Origin, token and size, for HTTP and WebSocket alike."""

import hmac
import re
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from toolcrib.spec import CribError, Problem
from toolcrib.spec.arguments import SIZE_LIMIT
from toolcrib.system import store
from toolcrib.system.home import Env, config_dir

TOKEN_VARIABLE = "TOOLCRIB_TOKEN"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TOKEN = re.compile(r"[!-~]+")
_PORT = re.compile(r"(?<=[^:]):[0-9]+$")


def token_file(env: Env) -> Path:
    return config_dir(env) / "token.json"


def access_token(env: Env) -> str:
    """TOOLCRIB_TOKEN, else the user's own. That is made on first use and kept, so clients survive a restart."""
    if not (token := env.get(TOKEN_VARIABLE, "").strip()):
        with store.editing(token_file(env)) as stored:
            token = stored["token"] = str(stored.get("token") or secrets.token_urlsafe(32))
    if not _TOKEN.fullmatch(token):
        fix = f"Set {TOKEN_VARIABLE} to the output of `openssl rand -hex 32`."
        raise CribError(Problem("the token must be ASCII with no spaces", fix=fix))
    return token


class Guard:
    """ASGI middleware.

    The token comes as `Authorization: Bearer TOKEN`. A page cannot give a WebSocket headers, so there it may come
    as the subprotocol `bearer.TOKEN`.

    Args:
        hosts: The names that the server is reached by, besides the loopback ones. Any port will do.
        origins: The pages that may use it, besides its own.
        is_public: Picks requests that need no token, such as those for static files. The other checks still hold.
    """

    def __init__(
        self,
        app: ASGIApp,
        token: str,
        *,
        hosts: Iterable[str] = (),
        origins: Iterable[str] = (),
        is_public: Callable[[Scope], bool] = lambda _: False,
        body_limit: int = SIZE_LIMIT,
    ) -> None:
        self._app = RequestBodyLimitMiddleware(app, body_limit)
        self._token = token.encode()
        self._hosts = {*_LOOPBACK, *map(_host_name, hosts)}
        self._origins = {origin.lower().rstrip("/") for origin in origins}
        self._is_public = is_public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or not (refusal := self._refusal(scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            status, message = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"error": message}, status, challenge)(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = ",".join(headers.getlist("host")).lower()
        if _host_name(host) not in self._hosts:
            return 403, "This server does not go by that Host. Start it with --allow-host NAME if it should."
        if not {*map(str.lower, headers.getlist("origin"))} <= {f"http://{host}", f"https://{host}", *self._origins}:
            return 403, "Pages of that Origin may not use this server. Start it with --allow-origin URL if they should."
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        offered = [bearer.strip()] if scheme.lower() == "bearer" else []
        offered += (name.removeprefix("bearer.") for name in scope.get("subprotocols", ()))
        if not (any(hmac.compare_digest(text.encode(), self._token) for text in offered) or self._is_public(scope)):
            return 401, "Send this server's token in the header `Authorization: Bearer TOKEN`."
        return None


def _host_name(host: str) -> str:
    is_bare_ipv6 = host.count(":") > 1 and not host.startswith("[")
    return (host if is_bare_ipv6 else _PORT.sub("", host)).strip("[]").lower()
