"""The server on this process's stdin and stdout."""

import asyncio
import json
import os
import re
import select
import signal
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp.server.stdio import stdio_server
from mcp_types import INVALID_REQUEST

from toolcrib.crib import Crib
from toolcrib.mcp_server.launch import STOPS, Options
from toolcrib.mcp_server.server import CribServer
from toolcrib.runtime.caller import Caller
from toolcrib.spec.arguments import SIZE_LIMIT

_ENDS = 200
_ID = re.compile(rb'"id"\s*:\s*(0|[1-9][0-9]*|"[\w.:-]*")')


def serve(options: Options, lifeline: int | None = None) -> int:
    """Serve until stdin ends, a signal comes or `lifeline` becomes readable, and return the exit status."""
    caller = Caller(
        "mcp",
        Path(options.folder),
        dict(os.environ),
        trust=options.trust,
        sandbox=options.sandbox,
        variables=options.variables,
    )
    server = CribServer(Crib(Path(options.root)), caller, agent=options.agent, find=options.find)
    return asyncio.run(_until_stopped(server, _Wire.take_over(), lifeline))


async def _until_stopped(server: CribServer, wire: Any, lifeline: int | None) -> int:
    status, loop = 0, asyncio.get_running_loop()
    with anyio.CancelScope() as scope:

        def stop(number: int) -> None:
            nonlocal status
            status = 128 + number
            scope.cancel()
            if lifeline is not None:
                loop.remove_reader(lifeline)

        for number in STOPS:
            loop.add_signal_handler(number, stop, number)
        if lifeline is not None:
            loop.add_reader(lifeline, stop, signal.SIGTERM)
        async with server.running(), stdio_server(wire, wire) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    return status


class _Wire:
    """The two files that `stdio_server` wants. Its own take three threads a call, and cannot be cancelled."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._turn = asyncio.Lock()

    @classmethod
    def take_over(cls) -> "_Wire":
        """From now on, whatever this process or a child of it prints goes to stderr, and stdin is empty."""
        wire = cls(os.dup(0), os.dup(1))
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        return wire

    async def __aiter__(self) -> AsyncIterator[str]:
        line, size, chunk = bytearray(), 0, b"start"
        while chunk:
            chunk = await self._read()
            for piece in chunk.splitlines(keepends=True) or [b"\n"]:
                line += piece
                if (size := size + len(piece)) > SIZE_LIMIT:
                    del line[_ENDS:-_ENDS]
                if not piece.endswith(b"\n"):
                    continue
                if size > SIZE_LIMIT:
                    await self.write(_too_large(line))
                elif text := line.decode("utf-8-sig", errors="replace").strip():
                    yield text
                line, size = bytearray(), 0

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        async with self._turn:
            with suppress(ConnectionError):
                while rest:
                    if not _is_ready(self._outgoing, select.POLLOUT):
                        await anyio.wait_writable(self._outgoing)
                    rest = rest[os.write(self._outgoing, rest[: select.PIPE_BUF]) :]

    async def flush(self) -> None:
        """Nothing is held back."""

    async def _read(self) -> bytes:
        if not _is_ready(self._incoming, select.POLLIN):
            await anyio.wait_readable(self._incoming)
        with suppress(ConnectionError):
            return os.read(self._incoming, 1 << 16)
        return b""


def _too_large(ends: bytearray) -> str:
    """The refusal of a request of which only the ends were kept. Clients put its id at one or the other."""
    found = _ID.search(ends[:_ENDS].partition(b'"params"')[0] + b" " + ends.rstrip()[:-1].rpartition(b"}")[2])
    error = {"code": INVALID_REQUEST, "message": f"The request is larger than the limit of {SIZE_LIMIT >> 20} MB."}
    return json.dumps({"jsonrpc": "2.0", "id": found and json.loads(found[1]), "error": error}) + "\n"


def _is_ready(descriptor: int, event: int) -> bool:
    """A plain file always is, which is as well, since an event loop cannot wait for one."""
    watch = select.poll()
    watch.register(descriptor, event)
    return bool(watch.poll(0))
