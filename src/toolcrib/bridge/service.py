"""The worker that holds the connections. It answers a call, or a build that names no tool and wants them all.

While it waits it sends empty replies: they are how it learns that a caller has gone, and how one learns of a cancel.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import wait
from pathlib import Path
from typing import Any

from mcp import Client

from toolcrib.bridge import config, connections
from toolcrib.bridge.listing import list_tools
from toolcrib.bridge.results import reply_for
from toolcrib.bridge.secrets import hider
from toolcrib.bridge.server import Server, ServerError, resolve
from toolcrib.spec import CribError, Json, Problem

_BEAT_SECONDS = 0.1

_loop = asyncio.new_event_loop()
_thread = threading.Thread(target=_loop.run_forever, name="bridge", daemon=True)
_starting = threading.Lock()


def handle(request: Json) -> Iterator[Json]:
    """The last reply has `text`, `tools`, or an `error` and its `fix`."""
    entry = _entry(Path(request["root"]), request["details"]["server"])
    try:
        server = resolve(entry, request["env"])
    except ServerError as error:
        yield {"error": error.message, "fix": error.fix}
        return
    if "tool" in request["details"]:
        work = _call(
            server, entry.startup_timeout, request["details"]["tool"], request["arguments"], request["timeout"]
        )
    else:
        work = _list(server, request["timeout"])
    try:
        yield from _outcome(work)
    except TimeoutError:
        yield {"error": f"has not answered in {request['timeout']:g} seconds", "fix": "", "timed_out": True}
    except ServerError as error:
        yield {"error": hider(server)(error.message), "fix": error.fix}


def _entry(root: Path, name: str) -> config.Entry:
    entries, problems = config.read_entries(root)
    if name not in entries:
        gone = Problem(f"no longer has the server {name}", root / config.FILE, fix="Run `toolcrib build`.")
        raise CribError(*problems or [gone])
    return entries[name]


async def _call(server: Server, patience: float, tool: str, arguments: Json, seconds: float) -> Json:
    async def call(client: Client) -> Json:
        async with asyncio.timeout(seconds or None):
            result = await client.call_tool(tool, arguments)
        reply = reply_for(result)
        if result.is_error:
            raise ServerError(f"says: {reply['text'] or 'the call failed'}")
        return reply

    return await connections.use(server, patience, call)


async def _list(server: Server, seconds: float) -> Json:
    tools = await connections.use(server, seconds, lambda client: asyncio.wait_for(list_tools(client), seconds))
    return {"tools": tools}


def _outcome(work: Coroutine[Any, Any, Json]) -> Iterator[Json]:
    """Run it on the loop, and cancel it if this is closed first."""
    with _starting:
        if not _thread.is_alive():
            # With no handler, the SDK's complaints would reach the caller's stderr, with URLs in them.
            logging.getLogger("mcp").addHandler(logging.NullHandler())
            _thread.start()
    future = asyncio.run_coroutine_threadsafe(work, _loop)
    try:
        while not wait([future], _BEAT_SECONDS).done:
            yield {}
        yield future.result()
    finally:
        if future.cancel() or isinstance(future.exception(), TimeoutError):
            time.sleep(_BEAT_SECONDS)  # This process may be about to end, and the server has yet to be told.
