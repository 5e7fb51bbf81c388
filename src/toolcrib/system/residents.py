"""Starting, finding and stopping resident processes: the host and its workers.

Beside each resident's socket is a lock file. The resident holds the lock for as long as it answers there, so the
process id in a locked file is always its own.
"""

import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.system import door
from toolcrib.system.home import Env

_SILENCE = 10
"""Seconds without a heartbeat after which a resident counts as wedged."""

_started: list[subprocess.Popen[bytes]] = []


class Resident(NamedTuple):
    name: str
    pid: int
    socket: str


def start(path: str, module: str, *words: str, env: Env, keep_terminal: bool = False) -> None:
    """Start `python -m module SOCKET LOCK *words` unless a working resident has that socket. This does not wait."""
    with suppress(OSError), open(os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0) as lock:
        if not _take(lock.fileno()) and not _evict(lock.fileno()):
            return
        if not os.path.samestat(os.fstat(lock.fileno()), os.stat(f"{path}.lock")):
            return
        process = subprocess.Popen(
            [sys.executable, "-EP", "-Xutf8", "-m", module, path, str(lock.fileno()), *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env=env,
            pass_fds=[lock.fileno()],
            start_new_session=not keep_terminal,
            process_group=0 if keep_terminal else None,
        )
        lock.truncate(lock.write(b"%d" % process.pid))
        _started[:] = [process, *(other for other in _started if other.poll() is None)]


def running(env: Env = os.environ) -> list[Resident]:
    found = []
    for path in sorted(Path(parent).glob("*.lock")) if (parent := door.folder(env)) else ():
        with suppress(OSError, ValueError), open(path, "rb") as lock:
            if not _take(lock.fileno(), fcntl.LOCK_SH):
                found.append(Resident(path.stem.rpartition("-")[0], int(lock.read()), str(path.with_suffix(""))))
    return found


def stop(env: Env = os.environ) -> list[Resident]:
    """Stop every resident. Calls under way get two seconds to finish."""
    import psutil

    residents, processes = running(env), []
    for resident in residents:
        with suppress(psutil.Error):
            processes.append(psutil.Process(resident.pid))
            processes[-1].terminate()
            processes[-1].resume()
    deadline = time.monotonic() + 2
    for process in processes:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)
            process.kill()
    return residents


def _take(lock: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _evict(lock: int) -> bool:
    """Take the lock from a resident that is wedged. One that is only busy keeps it."""
    pid = int(os.pread(lock, 20, 0) or 0)
    if not pid or time.time() - os.fstat(lock).st_mtime < _SILENCE:
        return False
    os.kill(pid, signal.SIGKILL)
    time.sleep(0.05)
    return _take(lock)
