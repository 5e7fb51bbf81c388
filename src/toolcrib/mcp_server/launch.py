"""Starting a stdio server. The SDK takes a second to import, so a resident that has it loaded does the serving."""

import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from toolcrib.runtime.shim import traits
from toolcrib.spec import CribError
from toolcrib.system import door

if TYPE_CHECKING:
    import _socket

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Options(NamedTuple):
    root: str
    folder: str
    agent: str
    find: bool
    trust: tuple[str, ...]
    sandbox: bool
    variables: dict[str, str]


def serve_stdio(options: Options) -> int:
    """Serve to the end, and return the exit status."""
    path = door.address("mcp", os.environ, traits(None))
    if path and (connection := door.knock(path)) and (status := _through_resident(connection, options)) is not None:
        return status
    from toolcrib.mcp_server import stdio
    from toolcrib.system import residents

    if path:
        residents.start(path, "toolcrib.mcp_server.resident", env=os.environ)
    return stdio.serve(options)


def _through_resident(connection: "_socket.socket", options: Options) -> int | None:
    """None only if the resident has read nothing of stdin, so that this process can still serve it."""
    umask = os.umask(0o077)
    os.umask(umask)
    try:
        here = os.open(".", os.O_RDONLY)
        door.send(connection, (tuple(options), dict(os.environb), umask), (0, 1, 2, here))
        door.receive(connection)
    except (EOFError, OSError):
        return None
    signals = []

    def pass_on(number: int, _: object) -> None:
        signals.append(number)
        with suppress(OSError):
            connection.shutdown(1)

    for number in STOPS:
        signal.signal(number, pass_on)
    try:
        status: int = door.receive(connection)
    except (EOFError, OSError):
        raise CribError("the process that served this client was killed") from None
    return 128 + signals[0] if signals else status
