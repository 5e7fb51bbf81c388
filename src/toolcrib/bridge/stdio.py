"""A server that is a child process.

The SDK's transport would add this process's environment to the server's, and leave it running if we were killed.
"""

import asyncio
import json
import os
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio
from mcp.client._transport import TransportStreams
from mcp.shared.message import SessionMessage
from mcp_types import PARSE_ERROR, jsonrpc_message_adapter

from toolcrib.bridge.server import Server

MESSAGE_LIMIT = 64 << 20

_KEEPER = """
read _
for signal in 0 0 0 0 0 TERM 0 0 0 0 0 0 0 0 0 KILL; do kill -s $signal -- "-$1" || exit; sleep 0.1; done
"""
"""Ends a process group once its own input closes, as that does however we end. The server sees the same, and has half a
second to leave by itself."""


@asynccontextmanager
async def connect(
    server: Server, note: Callable[[bytes], None], ended: Callable[[], None]
) -> AsyncIterator[TransportStreams]:
    """`note` is given all that the server says outside the protocol. `ended` is called once it can answer no more."""
    incoming, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
    sent, outgoing = anyio.create_memory_object_stream[SessionMessage]()

    async def read_stderr(stream: asyncio.StreamReader) -> None:
        while data := await stream.read(1 << 16):
            note(data)

    async def read(stream: asyncio.StreamReader) -> None:
        with incoming, suppress(anyio.BrokenResourceError):
            try:
                while line := await stream.readline():
                    if message := _parse(line):
                        await incoming.send(message)
                    else:
                        note(line)
            except ValueError:
                note(b"\nA message was larger than the limit of %d MB." % (MESSAGE_LIMIT >> 20))
            ended()
            await asyncio.wait([last_words], timeout=0.2)

    async def write(stream: asyncio.StreamWriter) -> None:
        with outgoing, suppress(OSError):
            async for sending in outgoing:
                stream.write(sending.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
                await stream.drain()

    async with _process(server) as process, asyncio.TaskGroup() as group:
        assert process.stdin and process.stdout and process.stderr
        last_words = group.create_task(read_stderr(process.stderr))
        tasks = [last_words, group.create_task(read(process.stdout)), group.create_task(write(process.stdin))]
        with received, sent:
            yield received, sent
        for task in tasks:
            task.cancel()


@asynccontextmanager
async def _process(server: Server) -> AsyncIterator[asyncio.subprocess.Process]:
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        *server.argv,
        cwd=server.folder,
        env=dict(server.inherited + server.env),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        limit=MESSAGE_LIMIT,
        start_new_session=True,
    )
    keeper = subprocess.Popen(
        ["/bin/sh", "-c", _KEEPER, "toolcrib-keeper", str(process.pid)],
        cwd="/",
        env={"PATH": os.pathsep.join([os.defpath, dict(server.inherited)["PATH"]])},
        stdin=pipe,
        stdout=nothing,
        stderr=nothing,
        start_new_session=True,
    )
    lifeline = keeper.stdin
    assert process.stdin and lifeline

    async def outlive() -> None:
        """A child of a server that has died may hold its pipes open, so that neither they nor `wait` would tell."""
        while process.returncode is None:
            await asyncio.sleep(0.5)
        lifeline.close()

    watch = asyncio.create_task(outlive())
    try:
        yield process
    finally:
        watch.cancel()
        process.stdin.close()
        lifeline.close()
        while keeper.poll() is None:
            await asyncio.sleep(0.02)


def _parse(line: bytes) -> SessionMessage | None:
    try:
        message = json.loads(line.decode(errors="replace"))
        if isinstance(message, dict) and not isinstance(message.get("result", {}), dict):
            # Dropping it would leave its call waiting until the time limit.
            error = {"code": PARSE_ERROR, "message": "its result is not an object"}
            message = {"jsonrpc": "2.0", "id": message.get("id"), "error": error}
        return SessionMessage(jsonrpc_message_adapter.validate_python(message, by_name=False))
    except (ValueError, RecursionError):
        return None
