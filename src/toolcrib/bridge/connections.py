"""The connections that this process holds. All of this runs on one event loop."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal, TypeVar

from httpx2 import ConnectError
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import Implementation

from toolcrib import __version__
from toolcrib.bridge import remote, stdio
from toolcrib.bridge.listing import lenient
from toolcrib.bridge.secrets import hider
from toolcrib.bridge.server import Server, ServerError

T = TypeVar("T")

_IDLE_SECONDS = 600
_LONGEST_START = 120
_GLANCE_SECONDS = 1
_KEPT_BYTES = 1 << 14
_SHOWN_CHARACTERS = 1000

_open: dict[Server, "Connection"] = {}


async def use(server: Server, patience: float, work: Callable[[Client], Awaitable[T]]) -> T:
    """Do something with a server, connecting first if need be. It is tried again only if it cannot have been done."""
    with suppress(SessionNotFoundError):
        return await (await _connection(server)).do(work, patience)
    try:
        return await (await _connection(server)).do(work, patience)
    except SessionNotFoundError as error:
        raise ServerError(f"turned the request down: {error}") from None


async def _connection(server: Server) -> "Connection":
    if (known := _open.get(server)) and known.is_in_doubt:
        await known.check()
    if server not in _open:
        # An earlier edition may hold a lock or a port that this one needs.
        earlier = [c for s, c in _open.items() if s.identity == server.identity and s.edition != server.edition]
        _open[server] = Connection(server, after=[old.close() for old in earlier if not old.users])
    return _open[server]


class Connection:
    def __init__(self, server: Server, after: list["asyncio.Task[None]"]) -> None:
        self.users = 0
        self.is_in_doubt = False
        """A request was given up, so the server may be stuck."""
        self._server = server
        self._born = self._last_used = time.monotonic()
        self._said = b""
        self._client: Client | None = None
        self._failure: BaseException | None = None
        self._settled = asyncio.Event()
        self._task = asyncio.create_task(self._live(after))

    async def do(self, work: Callable[[Client], Awaitable[T]], patience: float) -> T:
        self.users += 1
        try:
            client = await self._ready(patience)
            return await work(client)
        except (asyncio.CancelledError, TimeoutError):
            self.is_in_doubt = self._client is not None
            raise
        except SessionNotFoundError:
            self._retire()
            raise
        except ConnectionClosedError as error:
            self._retire()
            unsent = isinstance(error.__cause__, ConnectError) and error.message.startswith("HTTP request failed")
            what = "cannot be reached" if unsent else "stopped answering, and may or may not have acted"
            raise self._error(what, error) from None
        except MCPError as error:
            raise self._error("answered with an error", error, with_output=bool(self._server.url)) from None
        except (ValueError, RuntimeError) as error:
            raise ServerError(f"broke the protocol: {str(error).splitlines()[0]}") from None
        finally:
            self.users -= 1
            self._last_used = time.monotonic()
            if not self.users and _open.get(self._server) is not self:
                self.close()

    async def check(self) -> None:
        """Close it if it does not answer, unless it has other work that may be why."""
        if self._client and not self.users:
            self.is_in_doubt = False
            try:
                await asyncio.wait_for(self._client.list_tools(), 2 * _GLANCE_SECONDS)
            except (TimeoutError, MCPError, ValueError):
                if not self.users:
                    await asyncio.wait([self.close()])

    def close(self) -> "asyncio.Task[None]":
        self._retire()
        if not self._task.cancelling():
            self._task.cancel()
        return self._task

    def _retire(self) -> None:
        """Leave the next caller to make a new connection."""
        if _open.get(self._server) is self:
            del _open[self._server]

    async def _ready(self, patience: float) -> Client:
        if not self._settled.is_set():
            # The start goes on when a caller gives up, and one that is overdue already is not waited for again.
            left = max(self._born + patience - time.monotonic(), min(patience, _GLANCE_SECONDS))
            try:
                await asyncio.wait_for(self._settled.wait(), left)
            except TimeoutError:
                if time.monotonic() - self._born > _LONGEST_START:
                    self._retire()
                fix = 'If it is only slow to start, try again, or raise its "startupTimeout".'
                raise ServerError(self._error(f"has not answered in {patience:g} seconds").message, fix) from None
        if self._client is None:
            raise self._error("cannot be reached" if self._server.url else "did not start", self._failure)
        return self._client

    async def _live(self, after: list["asyncio.Task[None]"]) -> None:
        watch = asyncio.create_task(self._close_when_unwanted())
        try:
            if after:
                await asyncio.wait(after)
            # Many older stdio servers crash on the newer opening, or ignore it. A newer one can say no to the older.
            if not self._server.url:
                await self._hold("legacy")
            await self._hold("auto")
        except Exception as error:
            self._failure = _first(error)
        finally:
            watch.cancel()
            self._retire()
            self._settled.set()

    async def _hold(self, mode: Literal["legacy", "auto"]) -> None:
        """Stay connected until cancelled. It returns only if the server declines the legacy opening."""
        client = Client(
            (remote if self._server.url else stdio).connect(self._server, self._note, self._ended),
            mode=mode,
            client_info=Implementation(name="toolcrib", version=__version__),
            middleware=[lenient],
            validate_tool_results=False,
        )
        try:
            async with client:
                self._client, self._said = client, b""
                self._settled.set()
                await asyncio.Future()
        except Exception as error:
            cause = _first(error)
            if mode == "auto" or not isinstance(cause, MCPError) or isinstance(cause, ConnectionClosedError):
                raise

    async def _close_when_unwanted(self) -> None:
        while self.users or time.monotonic() - self._last_used < _IDLE_SECONDS:
            await asyncio.sleep(_IDLE_SECONDS / 10)
        self.close()

    def _ended(self) -> None:
        if self._client:
            self._retire()
            if not self.users:
                self.close()

    def _note(self, data: bytes) -> None:
        self._said = data if self._server.url else (self._said + data)[-_KEPT_BYTES:]

    def _error(self, what: str, cause: BaseException | None = None, *, with_output: bool = True) -> ServerError:
        if isinstance(cause, ConnectionClosedError):
            cause = cause.__cause__
        # The secrets go before the cut, which could otherwise leave half of one.
        said = hider(self._server)(self._said.decode(errors="replace")).strip()
        said = said if len(said) <= _SHOWN_CHARACTERS else f"…{said[-_SHOWN_CHARACTERS:]}"
        reason = f": {str(cause) or type(cause).__name__}" if cause else ""
        if self._server.url:
            self._said = b""
        return ServerError(what + reason + (f"\n{said}" if said and with_output else ""))


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
