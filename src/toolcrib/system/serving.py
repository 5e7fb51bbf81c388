"""The life of a resident process: answer at a socket until idle, out of date or told to stop."""

import gc
import os
import resource
import select
import signal
import site
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from toolcrib.system import door
from toolcrib.system.files import modified

IDLE_SECONDS = 600
_DESCRIPTORS_A_CALL = 24
_MOST_CALLS = 512


def serve(handle: Callable[[socket.socket], None], tick: Callable[[], bool] = lambda: True) -> None:
    """Give each connection to `handle` on a thread. `tick` runs every second, and returns whether to go on."""
    path, lock = sys.argv[1], int(sys.argv[2])
    os.set_inheritable(lock, False)
    code = [m.__file__ for name, m in list(sys.modules.items()) if name.startswith("toolcrib") and m.__file__]
    # Installers and git replace files, which shows in their folders. An edit in place waits for the next tick.
    folders = [*{os.path.dirname(file) for file in code}, *site.getsitepackages()]
    loaded, installed = modified(code), modified(folders)
    room = min(_MOST_CALLS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // _DESCRIPTORS_A_CALL)
    active: set[socket.socket] = set()
    last_used = last_tick = time.monotonic()

    def attend(connection: socket.socket) -> None:
        nonlocal last_used
        try:
            with connection:
                connection.sendall(door.GREETING)
                handle(connection)
        finally:
            last_used = time.monotonic()
            active.discard(connection)

    with ThreadPoolExecutor(room) as threads:
        with _listen(path) as listener, _stop_signals() as stopping:
            mine = os.stat(path)
            gc.freeze()
            while stopping not in (ready := select.select([listener, stopping], [], [], 1)[0]):
                if ready:
                    if modified(folders) != installed:
                        break
                    connection, _ = listener.accept()
                    if len(active) < room:
                        active.add(connection)
                        threads.submit(attend, connection)
                    else:
                        connection.close()
                if (now := time.monotonic()) - last_tick >= 1:
                    last_tick = now
                    os.utime(lock)
                    reachable = os.path.exists(path) and os.path.samestat(mine, os.stat(path))
                    is_wanted = active or now - last_used < IDLE_SECONDS
                    if not (tick() and reachable and is_wanted and modified(code) == loaded):
                        break
            _leave(path, lock)
        while active:
            tick()
            time.sleep(0.1)


def _listen(path: str) -> socket.socket:
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(_MOST_CALLS)
    return listener


def _stop_signals() -> socket.socket:
    """A socket that becomes readable on a signal to stop. Handling them also keeps children from inheriting SIG_IGN."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    signal.set_wakeup_fd(theirs.detach())
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    return ours


def _leave(path: str, lock: int) -> None:
    """Make way for a successor, unless one has already taken over."""
    with suppress(OSError):
        if os.path.samestat(os.fstat(lock), os.stat(f"{path}.lock")):
            os.unlink(path)
            os.unlink(f"{path}.lock")
    os.close(lock)
