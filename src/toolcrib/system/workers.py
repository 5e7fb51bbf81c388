"""Workers: modules that are slow to load, or that hold connections, kept ready in resident processes.

A worker module defines `handle(request: Json) -> Iterator[Json]`. It runs on many threads at once, for callers with
different environments and folders, so whatever it needs of those comes in the request.
"""

import importlib
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from toolcrib.spec import CribError, Json, Problem
from toolcrib.system import door, residents
from toolcrib.system.home import Env

if TYPE_CHECKING:
    import _socket

_STARTING_SECONDS = 20


def connect(module: str, env: Env, *, wait: bool = False, main: str = __name__) -> "_socket.socket | None":
    """A connection to a module's resident, which is started if it is not up. Without `wait`, that is for next time."""
    path = door.address(module.split(".")[1], env)
    deadline = time.monotonic() + _STARTING_SECONDS
    while path and not (connection := door.knock(path)):
        residents.start(path, main, module, env=env)
        if not wait or time.monotonic() > deadline:
            return None
        time.sleep(0.03)
    return connection if path else None


def ask(module: str, request: Json, env: Env, *, wait: bool = False, cancel: int | None = None) -> Iterator[Json]:
    """A worker's replies: from its resident if it has one, else from this process.

    A resident's replies end early once the descriptor `cancel` is readable.
    """
    connection = connect(module, env, wait=wait)
    if connection is None:
        yield from importlib.import_module(module).handle(request)
        return
    import select

    watch = select.poll()
    for descriptor in (connection.fileno(), cancel):
        if descriptor is not None:
            watch.register(descriptor, select.POLLIN)
    with closing(connection):
        try:
            door.send(connection, request)
            while cancel not in dict(watch.poll()):
                kind, content = door.receive(connection)
                if kind == "error":
                    raise CribError(*(Problem(m, path and Path(path), *rest) for m, path, *rest in content))
                if kind == "end":
                    return
                yield content
        except (EOFError, OSError):
            raise CribError(f"the {module.split('.')[1]} worker ended before it had answered") from None


def _main() -> None:
    from toolcrib.system.serving import serve

    worker = importlib.import_module(sys.argv[3])

    def attend(connection: "_socket.socket") -> None:
        request = door.receive(connection)
        try:
            with closing(worker.handle(request)) as replies:
                for reply in replies:
                    door.send(connection, ("reply", reply))
        except Exception as error:
            problems = error.problems if isinstance(error, CribError) else [Problem(f"{type(error).__name__}: {error}")]
            door.send(connection, ("error", [(m, path and str(path), *rest) for m, path, *rest in problems]))
        else:
            door.send(connection, ("end", None))

    serve(attend)


if __name__ == "__main__":
    _main()
