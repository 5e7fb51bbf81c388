"""The resident that has the SDK loaded, and gives each stdio client a fork of itself.

A fork takes on its caller's descriptors, environment, folder and umask, so it differs from a server started afresh
only in time. It outlives the resident: neither `toolcrib host stop` nor an upgrade cuts a client off.
"""

import asyncio
import gc
import os
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress

from toolcrib.languages import LANGUAGES, language
from toolcrib.mcp_server import stdio
from toolcrib.mcp_server.launch import Options
from toolcrib.spec import CribError
from toolcrib.system import door
from toolcrib.system.serving import serve


def main() -> None:
    for name in LANGUAGES:
        language(name)
    asyncio.run(_rehearse())
    gc.freeze()
    ours, theirs = socket.socketpair()
    # `serve` has threads, and forking is safe only with none. So the forks come from a child made before it starts.
    if os.fork() == 0:
        ours.close()
        os.close(int(sys.argv[2]))
        _fork_for_each(theirs)
        os._exit(0)
    theirs.close()

    def pass_on(connection: socket.socket) -> None:
        socket.send_fds(ours, [b"!"], [connection.fileno()])

    serve(pass_on, lambda: os.waitpid(-1, os.WNOHANG)[0] == 0)


async def _rehearse() -> None:
    """The SDK builds much of what it needs on first use."""
    import mcp_types as types
    from mcp import Client
    from mcp.server.lowlevel import Server

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(name="any", input_schema={"type": "object"})])

    for mode in ("auto", "legacy"):
        async with Client(Server("rehearsal", on_list_tools=list_tools), mode=mode) as client:
            await client.list_tools()


def _fork_for_each(arrivals: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(arrivals, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    arrivals.close()
                    _attend(connection)
                finally:
                    os._exit(0)


def _attend(connection: socket.socket) -> None:
    connection.set_inheritable(False)
    descriptors: list[int] = []
    options, env, umask = door.receive(connection, descriptors)
    os.setsid()
    os.fchdir(descriptors[3])
    for number, descriptor in enumerate(descriptors):
        if number < 3:
            os.dup2(descriptor, number)
        os.close(descriptor)
    os.umask(umask)
    os.environb.clear()
    os.environb.update(env)
    time.tzset()
    door.send(connection, "serving")
    status = 1
    try:
        status = stdio.serve(Options(*options), connection.fileno())
    except (CribError, OSError) as error:
        print(error, file=sys.stderr)
    except Exception:
        traceback.print_exc()
    with suppress(OSError):
        door.send(connection, status)


if __name__ == "__main__":
    main()
