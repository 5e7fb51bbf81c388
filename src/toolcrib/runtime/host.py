"""The warm host: the call path, loaded once, serving shims on threads.

It never forks. Tools' processes come from `Spares`, or are spawned just as a shim would spawn them.
"""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from toolcrib.crib import Crib
from toolcrib.languages import LANGUAGES, language
from toolcrib.runtime import places, sandbox, services  # noqa: F401  (loaded now, and so watched for upgrades)
from toolcrib.runtime.entry import enter
from toolcrib.runtime.shim import has_terminal
from toolcrib.runtime.spares import Spares
from toolcrib.spec import CribError
from toolcrib.system import door
from toolcrib.system.serving import serve

_MOST_CRIBS = 8


class Host:
    def __init__(self, spares: Spares) -> None:
        self._spares = spares
        self._cribs: dict[Path, Crib] = {}
        self._lines: dict[socket.socket, threading.Lock] = {}
        self._had_terminal = has_terminal()

    def attend(self, connection: socket.socket) -> None:
        descriptors: list[int] = []
        turn = self._lines[connection] = threading.Lock()

        def shim(kind: str, *details: Any) -> Any:
            try:
                with turn:
                    door.send(connection, (kind, *details))
                return door.receive(connection) if kind in ("ask", "read") else None
            except (EOFError, OSError):
                raise CribError("the call was cancelled") from None

        try:
            request = door.receive(connection, descriptors)
            # A shim that is stopped or killed closes its end, which makes ours readable.
            ending = enter(request, descriptors, shim, connection.fileno(), self._open, self._spares)
        finally:
            del self._lines[connection]
            for descriptor in descriptors:
                os.close(descriptor)
        shim("end", ending)

    def tick(self) -> bool:
        for connection, turn in self._lines.copy().items():
            if turn.acquire(blocking=False):
                with suppress(OSError):
                    connection.send(door.packed(("alive",)), socket.MSG_DONTWAIT)
                turn.release()
        self._spares.tidy()
        return has_terminal() == self._had_terminal

    def _open(self, root: Path) -> Crib:
        known = self._cribs.get(root)
        if not known and len(self._cribs) >= _MOST_CRIBS:
            self._cribs.clear()
        crib = self._cribs[root] = known.latest() if known else Crib(root)
        return crib


def main() -> None:
    for name in LANGUAGES:
        language(name)
    with Spares() as spares:
        host = Host(spares)
        serve(host.attend, host.tick)


if __name__ == "__main__":
    main()
