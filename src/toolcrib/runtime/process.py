"""A tool's process: starting it, hearing of its end, and ending all that it started."""

import fcntl
import os
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_HIGH = 40
"""Inherited descriptors are moved past those that shell scripts help themselves to."""

_unreaped: list[subprocess.Popen[bytes]] = []


class Setting(NamedTuple):
    """All that a process inherits, beside its descriptors."""

    env: Mapping[str, str]
    folder: Path
    umask: int
    shares_terminal: bool


class Process:
    """The pipes to a process, made before the process is.

    One of them is a lifeline. On Linux, the kernel kills the tool's process group when its other end closes, so
    a tool never outlives the call path, even one that was killed outright.
    """

    def __init__(self) -> None:
        self.pid = 0
        self.stdout, stdout = os.pipe()
        self.stderr, stderr = os.pipe()
        self.channel, channel = socket.socketpair()
        self._lifeline, self._held = os.pipe()
        self.theirs = [stdout, stderr, channel.detach()]
        self.statuses: int | None = None
        """Becomes readable when `status` has news."""
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, argv: Sequence[str], setting: Setting, stdin: int | None, screen: Sequence[int] = ()) -> None:
        """Run a program as our own child, printing to the pipes or else to `screen`."""
        stdout, stderr = screen or self.theirs[:2]
        channel, lifeline = (fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _HIGH) for fd in (self.theirs[2], self._lifeline))
        self.theirs += [channel, lifeline]
        self._child = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL if stdin is None else stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=(channel, lifeline),
            env={**setting.env, "TOOLCRIB_CHANNEL": str(channel)},
            cwd=setting.folder,
            umask=setting.umask,
            start_new_session=not setting.shares_terminal,
            process_group=0 if setting.shares_terminal else None,
        )
        with suppress(AttributeError, OSError):
            self.statuses = os.pidfd_open(self._child.pid)
        self._close_theirs()
        self.began(self._child.pid)

    def fork_from(self, parent: socket.socket, stdin: int) -> None:
        """Have a standby fork the process. It writes the process id to `statuses`, then each wait status."""
        self.statuses, reports = os.pipe()
        self.theirs.append(reports)
        socket.send_fds(parent, [b"f"], [stdin, *self.theirs, self._lifeline])
        self._close_theirs()

    def began(self, pid: int) -> None:
        self.pid = pid
        if hasattr(fcntl, "F_SETSIG"):
            fcntl.fcntl(self._lifeline, fcntl.F_SETOWN, -pid)
            fcntl.fcntl(self._lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(self._lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def status(self, has_news: bool) -> int | None:
        """A wait status, if the process has ended or stopped."""
        if self._child is None:
            assert self.statuses is not None
            report = os.read(self.statuses, 4) if has_news else None
            return None if report is None else int.from_bytes(report) if report else signal.SIGKILL
        pid, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
        if pid and not os.WIFSTOPPED(status):
            self._child.returncode = os.waitstatus_to_exitcode(status)
        return status if pid else None

    def signal(self, number: int) -> bool:
        """Signal the process group, and say whether anything is left of it."""
        try:
            os.killpg(self.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def end_tree(self) -> None:
        """End the process and its descendants, whatever group they have moved to, with a moment to clean up."""
        import psutil

        family = []
        with suppress(psutil.Error):
            family = [leader := psutil.Process(self.pid), *leader.children(recursive=True)]
        for number in (signal.SIGTERM, signal.SIGKILL):
            self.signal(number)
            self.signal(signal.SIGCONT)
            for member in family:
                with suppress(psutil.Error):
                    member.send_signal(number)
            deadline = time.monotonic() + 0.5
            while family and time.monotonic() < deadline:
                time.sleep(0.005)
                family = [member for member in family if _state(member.pid) != "gone"]

    def hang_up(self) -> None:
        """End what a finished tool left running, as a closing terminal would: nohup and setsid outlive it."""
        self.signal(signal.SIGHUP)
        self.signal(signal.SIGCONT)
        self.let_go()

    def let_go(self) -> None:
        """Cut the lifeline."""
        fcntl.fcntl(self._lifeline, fcntl.F_SETFL, 0)

    def is_settling(self) -> bool:
        """Whether a process of the group is at work, and so perhaps not yet as far as its nohup or setsid."""
        import psutil

        for pid in psutil.pids():
            with suppress(OSError):
                if os.getpgid(pid) == self.pid and _state(pid) == "busy":
                    return True
        return False

    def close(self) -> None:
        self._close_theirs()
        self.channel.close()
        for descriptor in (self._held, self._lifeline, self.stdout, self.stderr, self.statuses):
            if descriptor is not None:
                os.close(descriptor)
        if self._child and self._child.poll() is None:
            _unreaped.append(self._child)

    def _close_theirs(self) -> None:
        while self.theirs:
            os.close(self.theirs.pop())


def discard_rest(pipe: int) -> None:
    """Keep a pipe read for as long as a detached program has it, or its next line of output would kill it."""
    quiet = subprocess.DEVNULL
    with suppress(OSError):
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
            stdin=pipe,
            stdout=quiet,
            stderr=quiet,
            cwd="/",
            start_new_session=True,
        )


def reap() -> None:
    """Collect the children that had not quite ended when their calls did."""
    for child in _unreaped.copy():
        if child.poll() is not None:
            with suppress(ValueError):
                _unreaped.remove(child)


def _state(pid: int) -> str:
    import psutil

    try:
        status = psutil.Process(pid).status()
    except psutil.Error:
        return "gone"
    if status == psutil.STATUS_ZOMBIE:
        return "gone"
    return "busy" if status in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) else "waiting"
