"""One WebSocket, on which a page makes many requests at once. `static/contextws.js` is the other end.

A request is `{"id", "op", "arguments"}`. It is answered with any number of `{"id", "event", ...}`, and then with
`{"id", "value"}` or `{"id", "error"}`. `{"id", "op": "stop"}` ends it early, and so does closing the socket.
"""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, ClassVar, TypeVar

import pydantic
from starlette.websockets import WebSocket, WebSocketDisconnect

from toolcrib.runtime.caller import Caller, Question
from toolcrib.runtime.pending import PendingCall
from toolcrib.spec import CribError, Json, Result
from toolcrib.web import views
from toolcrib.web.approvals import Page
from toolcrib.web.station import Station

PATH = "/.toolcrib/socket"

Method = TypeVar("Method", bound=Callable[..., Any])

_request: ContextVar[int] = ContextVar("request")


def operation(method: Method) -> Method:
    """Offer a method to the page, with its arguments held to their types. One that is not async runs on a thread."""
    checked = pydantic.validate_call(config={"strict": True})(method)
    checked.is_operation = True  # type: ignore[attr-defined]
    return checked


class Session:
    """A subclass says what its kind of page may do."""

    asker: ClassVar[str]
    """Who a question says that it is from."""

    def __init__(self, station: Station, caller: Caller) -> None:
        self.station, self.caller = station, caller
        self._loop = asyncio.get_running_loop()
        self._outbox = asyncio.Queue[bytes]()
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def approvers(self) -> Iterable[Page]:
        """The pages at which this session's calls are asked about."""
        raise NotImplementedError

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept("toolcrib" if "toolcrib" in socket.scope["subprotocols"] else None)
        sending = asyncio.create_task(self._send_all(socket))
        try:
            while (message := await socket.receive())["type"] == "websocket.receive":
                self._take(message.get("text") or "")
        finally:
            for task in (sending, *self._tasks.values()):
                task.cancel()

    def emitter(self) -> Page:
        """The way to send events of the current request, from any thread."""
        request = _request.get()
        return lambda event: self._send({"id": request, **event})

    async def run(self, make: Callable[[Caller], Result], caller: Caller | None = None) -> Result:
        """A call or a turn. Its questions go to a person, and it ends with its request."""
        emit = self.emitter()
        pending = PendingCall(self.station.threads, make, caller or self.caller, can_ask=any(self.approvers()))
        try:
            while not isinstance(news := await pending.news(), Result):
                if isinstance(news, Question):
                    emit({"event": "waiting", "tool": news.tool})
                    pending.answer(await self.station.approvals.ask(news, self.approvers(), self.asker))
                    emit({"event": "answered"})
        except BaseException:
            pending.stop()
            raise
        return news

    def _take(self, text: str) -> None:
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"id": int(request), "op": "stop"}:
                if task := self._tasks.get(request):
                    task.cancel()
            case {"id": int(request), "op": str(name), "arguments": dict(arguments)} if request not in self._tasks:
                task = self._tasks[request] = asyncio.create_task(self._perform(request, name, arguments))
                task.add_done_callback(lambda _: self._finish(request))
            case _:
                self._send({"error": 'a request is {"id": NEW_NUMBER, "op": NAME, "arguments": OBJECT}'})

    async def _perform(self, request: int, name: str, arguments: Json) -> None:
        _request.set(request)
        try:
            if not hasattr(getattr(type(self), name, None), "is_operation"):
                raise CribError(f"there is no operation {name[:200]!r}")
            method = getattr(self, name)
            is_async = inspect.iscoroutinefunction(inspect.unwrap(method))
            reply = {"value": await (method(**arguments) if is_async else asyncio.to_thread(method, **arguments))}
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            reply = {"error": f"{name}: {'.'.join(map(str, first['loc']))[:200]}: {first['msg']}"}
        except (CribError, OSError) as error:
            reply = {"error": str(error)}
        except Exception as error:  # A bug of ours must not leave the page waiting for ever.
            logging.exception("%s failed", name)
            reply = {"error": f"{name} failed: {error!r}"}
        self._send({"id": request, **reply})

    def _finish(self, request: int) -> None:
        if self._tasks.pop(request).cancelled():
            self._send({"id": request, "error": "Stopped."})

    def _send(self, message: Json) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._outbox.put_nowait, views.encoded(message))

    async def _send_all(self, socket: WebSocket) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                await socket.send_text((await self._outbox.get()).decode())
