"""Interpreters started ahead of the calls that will use them.

A standby is started exactly as its tool would be: the same command, environment, folder and umask. So warm and cold
differ only in time. Once it has loaded, it says whether it can fork. If it can, each call gets a child of it, forked
in advance; if not, it serves one call itself and another is started.

Its stdin is our control socket. We send `f` with descriptors to have it fork, or `j` and a line of JSON with the job.
"""

import json
import os
import signal
import socket
import stat
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from toolcrib.runtime.caller import is_readable
from toolcrib.runtime.process import Process, Setting, reap
from toolcrib.spec import Json

_MOST_KINDS = 6
_FORKS_AHEAD = 2
_HEAD_START_SECONDS = 0.003
_IDLE_SECONDS = 300
_SET_AT_THE_CALL = {
    *("LLM_OUTPUT", "LLM_TOOL_NAME", "LLM_TOOL_CACHE_DIR", "LLM_AGENT_FUNC"),
    # Bookkeeping that shells and hyperfine change from one command to the next.
    *("_", "OLDPWD", "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET", "HYPERFINE_ITERATION"),
}


class _Standby(NamedTuple):
    process: Process
    control: socket.socket

    def close(self) -> None:
        self.control.close()
        self.process.close()


class _Kind:
    """The standbys of one command in one setting."""

    def __init__(self, argv: Sequence[str], setting: Setting) -> None:
        self._argv, self._setting = argv, setting
        self._first: _Standby | None = None
        self._forked: list[_Standby] = []
        self._watched: dict[str, int] | None = None
        self.forks: bool | None = None
        self.last_used = time.monotonic()

    def take(self, *, any_stdin: bool) -> _Standby | None:
        """A process that is waiting for a job. `any_stdin` asks for one that can be handed a descriptor."""
        self.last_used = time.monotonic()
        if self._first and self._watched is None and is_readable(self._first.control.fileno()):
            self._hear_report(self._first)
        if self._watched and any(_mtime(path) != then for path, then in self._watched.items()):
            self.close()
        if not self._first or self.forks is None or (self.forks and self._watched is None):
            return None
        if not self.forks:
            taken, self._first = (None, self._first) if any_stdin else (self._first, None)
            return taken
        standby = self._forked.pop(0) if self._forked else self._fork(self._first)
        assert standby.process.statuses is not None
        if not (pid := int.from_bytes(os.read(standby.process.statuses, 4))):
            standby.close()
            raise BrokenPipeError
        standby.process.began(pid)
        return standby

    def refill(self) -> None:
        if not self._first:
            self._watched = None
            self._first = _standby(lambda process, stdin: process.start(self._argv, self._setting, stdin))
        while self.forks and self._watched is not None and len(self._forked) < _FORKS_AHEAD:
            self._forked.append(self._fork(self._first))

    @property
    def has_run_out(self) -> bool:
        return bool(self.forks) and not self._forked

    def close(self) -> None:
        """A standby leaves when its control socket closes; one that forks waits for its children first."""
        if self._first and self.forks and self._watched is not None:
            self._first.process.let_go()
        elif self._first:
            self._first.process.signal(signal.SIGKILL)
        for standby in filter(None, (*self._forked, self._first)):
            standby.close()
        self._first, self._forked, self._watched, self.forks = None, [], None, None

    def _hear_report(self, first: _Standby) -> None:
        with first.control.makefile("rb") as lines:
            report = json.loads(lines.readline())
        # What a library printed as it loaded belongs to the call, so that process has to serve the call itself.
        has_printed = is_readable(first.process.stdout) or is_readable(first.process.stderr)
        self.forks, self._watched = report["forks"] and not has_printed, report["watch"]

    def _fork(self, parent: _Standby) -> _Standby:
        return _standby(lambda process, stdin: process.fork_from(parent.control, stdin))


class Spares:
    """Give one to every `Caller` of a front end that makes many calls, and close it at the end."""

    def __init__(self) -> None:
        self._kinds: dict[Hashable, _Kind] = {}
        self._lock = threading.Lock()
        self._chores = ThreadPoolExecutor(1, "toolcrib-chores")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def use(self, argv: Sequence[str], setting: Setting, job: str, stdin: int | None) -> Iterator[Process | None]:
        """A process that has been given the job, or None if the caller must start one."""
        env = {name: value for name, value in setting.env.items() if name not in _SET_AT_THE_CALL}
        key = (*argv, frozenset(env.items()), _identity(setting.folder), *setting[1:])
        order = {"job": job, "env": {k: setting.env[k] for k in setting.env.keys() & _SET_AT_THE_CALL}}
        with self._lock:
            kind = self._kinds.pop(key) if key in self._kinds else _Kind(argv, setting._replace(env=env))
            self._kinds[key] = kind  # The least recently used stays first.
            standby = _hand_over(kind, order, stdin)
        if kind.has_run_out:
            self._refill(key)
        try:
            yield standby.process if standby else None
        finally:
            if standby:
                standby.close()
            self.afterwards(partial(self._refill, key))

    def afterwards(self, chore: Callable[[], None]) -> None:
        """Do something once the call's result has got away, so that the two do not compete for a processor."""
        due = time.monotonic() + _HEAD_START_SECONDS

        def do() -> None:
            time.sleep(max(0, due - time.monotonic()))
            chore()

        try:
            self._chores.submit(do)
        except RuntimeError:  # These spares have been closed, or the interpreter is exiting.
            chore()

    def tidy(self) -> None:
        """Let go of standbys that are long unused, or too many."""
        with self._lock:
            for key, kind in list(self._kinds.items()):
                if len(self._kinds) > _MOST_KINDS or time.monotonic() - kind.last_used > _IDLE_SECONDS:
                    self._kinds.pop(key).close()
        reap()

    def close(self) -> None:
        self._chores.shutdown()
        with self._lock:
            while self._kinds:
                self._kinds.popitem()[1].close()

    def _refill(self, key: Hashable) -> None:
        with self._lock, suppress(OSError):
            if kind := self._kinds.get(key):
                kind.refill()
        self.tidy()


def _standby(begin: Callable[[Process, int], None]) -> _Standby:
    control, theirs = socket.socketpair()
    standby = _Standby(Process(), control)
    with theirs:
        try:
            begin(standby.process, theirs.fileno())
        except OSError:
            standby.close()
            raise
    return standby


def _hand_over(kind: _Kind, order: Json, stdin: int | None) -> _Standby | None:
    """If this fails the job was not sent, so the tool has not run."""
    path, standby = _reopenable(stdin), None
    try:
        if standby := kind.take(any_stdin=path is None):
            line = b"j" + json.dumps({**order, "stdin": path}).encode() + b"\n"
            socket.send_fds(standby.control, [line], [] if stdin is None else [stdin])
    except (OSError, ValueError):
        if standby:
            standby.close()
        kind.close()
        return None
    return standby


def _reopenable(stdin: int | None) -> str | None:
    """A path at which a process that cannot be handed a descriptor finds the same input, if there is one."""
    if stdin is None or os.path.samestat(found := os.fstat(stdin), os.stat(os.devnull)):
        return os.devnull
    if os.isatty(stdin):
        return os.ttyname(stdin)
    path = f"/proc/{os.getpid()}/fd/{stdin}"
    is_pipe = sys.platform == "linux" and stat.S_ISFIFO(found.st_mode) and os.readlink(path).startswith("pipe:")
    return path if is_pipe else None


def _identity(folder: Path) -> int:
    """A folder that was removed and made again is another folder."""
    return os.stat(folder).st_ino


def _mtime(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
