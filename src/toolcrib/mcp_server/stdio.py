"""The server on this process's stdin and stdout."""

import asyncio
import os
import select
import signal
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp.server.stdio import stdio_server

from toolcrib.crib import Crib
from toolcrib.mcp_server.launch import STOPS, Options
from toolcrib.mcp_server.server import CribServer
from toolcrib.runtime.caller import Caller
from toolcrib.spec.arguments import SIZE_LIMIT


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

    @classmethod
    def take_over(cls) -> "_Wire":
        """From now on, whatever this process or a child of it prints goes to stderr, and stdin is empty."""
        wire = cls(os.dup(0), os.dup(1))
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        return wire

    async def __aiter__(self) -> AsyncIterator[str]:
        line = bytearray()
        while chunk := await self._read():
            *ends, start = chunk.split(b"\n")
            for end in ends:
                if text := (line + end).decode("utf-8-sig", errors="replace").strip():
                    yield text
                line.clear()
            # What is left of an endless line is refused as JSON that does not parse.
            line += start if len(line) < SIZE_LIMIT else b"\0"
        if line.strip():
            yield line.decode("utf-8-sig", errors="replace")

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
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


def _is_ready(descriptor: int, event: int) -> bool:
    """A plain file always is, which is as well, since an event loop cannot wait for one."""
    watch = select.poll()
    watch.register(descriptor, event)
    return bool(watch.poll(0))
