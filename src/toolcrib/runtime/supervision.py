"""Watching a tool's process until it ends, or has to be ended."""

import json
import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from toolcrib.runtime.caller import Caller
from toolcrib.runtime.capture import RESULT_LIMIT, Capture
from toolcrib.runtime.process import Process, discard_rest
from toolcrib.spec import Json

if TYPE_CHECKING:
    from toolcrib.runtime.foreground import Loan

Ending = int | Literal["timeout", "cancelled", "flood"]
"""An exit code, negative for a signal, or why the tool was stopped."""

_TICK_MS = 20
LIVE_LIMIT = 1 << 20
_STDERR_LIMIT = 16 << 10
_SETTLING_SECONDS = 1


class Supervisor:
    def __init__(self, process: Process, caller: Caller, output: str, answer: Callable[[Json], Json]) -> None:
        self.stdout, self.stderr = Capture(), Capture(limit=_STDERR_LIMIT)
        self._process, self._caller, self._output, self._answer = process, caller, output, answer
        self._streams = {process.stdout: (1, self.stdout), process.stderr: (2, self.stderr)}
        self._requests = bytearray()
        self._deadline = float("inf")
        self._loan: Loan | None = None
        self._is_stopped = self._has_said_done = False
        self._poll = select.poll()
        for descriptor in (*self._streams, process.channel.fileno(), process.statuses, caller.cancel_descriptor):
            if descriptor is not None:
                self._poll.register(descriptor, select.POLLIN)

    def run(self, timeout: float, *, wants_terminal: bool) -> Ending:
        """However this is left, none of the tool's processes is left running unless it detached itself."""
        if timeout:
            self._deadline = time.monotonic() + timeout
        self._is_stopped = wants_terminal
        ending: Ending = "cancelled"
        try:
            ending = self._watch()
        finally:
            if isinstance(ending, str):
                self._process.end_tree()
            if self._loan:
                self._loan.end()
        self._drain()
        if isinstance(ending, int) and not self._has_said_done:
            self._see_off_children()
        return ending

    def _watch(self) -> Ending:
        process = self._process
        while True:
            if self._is_stopped:
                self._lend_terminal()
            ready = dict(self._poll.poll(_TICK_MS if self._streams or process.statuses else 1))
            if self._caller.cancel_descriptor in ready:
                return "cancelled"
            for descriptor in ready.keys() & self._streams.keys():
                self._read(descriptor)
            if process.channel.fileno() in ready and (code := self._serve_channel()) is not None:
                self._has_said_done = True
                return code
            if (status := process.status(process.statuses in ready)) is not None:
                if not os.WIFSTOPPED(status):
                    return self._ending(os.waitstatus_to_exitcode(status))
                self._is_stopped = os.WSTOPSIG(status) != signal.SIGSTOP
            if time.monotonic() > self._deadline:
                return "timeout"
            if os.access(self._output, os.F_OK) and self._output_size() > RESULT_LIMIT:
                return "flood"

    def _ending(self, code: int) -> Ending:
        # While a tool has the terminal, Ctrl-C reaches it alone. Pass that on to those it would have reached.
        if self._loan and code in (130, -signal.SIGINT) and self._caller.stdio and self._caller.stdio.group:
            self._loan.end()
            self._loan = None
            with suppress(OSError):
                os.killpg(self._caller.stdio.group, signal.SIGINT)
            return "cancelled"
        return code

    def _output_size(self) -> int:
        with suppress(OSError):
            return os.stat(self._output).st_size
        return 0

    def _read(self, descriptor: int) -> None:
        number, capture = self._streams[descriptor]
        if not (chunk := os.read(descriptor, 1 << 16)):
            self._poll.unregister(descriptor)
            del self._streams[descriptor]
        elif self._caller.live and capture.size < LIVE_LIMIT:
            self._caller.live(number, chunk)
        capture.add(chunk)

    def _serve_channel(self) -> int | None:
        """Answer the tool's requests. A standby's last one gives its exit code, ahead of a slow exit."""
        channel = self._process.channel
        try:
            chunk = channel.recv(1 << 16)
        except OSError:
            chunk = b""
        self._requests += chunk
        if not chunk or len(self._requests) > 2 * RESULT_LIMIT:
            self._poll.unregister(channel)
        elif b"\n" in chunk:
            *lines, self._requests = self._requests.split(b"\n")
            for request in map(_request, lines):
                if request.get("op") == "exit" and isinstance(code := request.get("status"), int):
                    return code
                asked = time.monotonic()
                reply = json.dumps(self._answer(request)).encode() + b"\n"
                if request.get("op") == "confirm":
                    self._deadline += time.monotonic() - asked
                with suppress(OSError):
                    channel.settimeout(5)
                    channel.sendall(reply)
        return None

    def _lend_terminal(self) -> None:
        owner = self._caller.stdio and self._caller.stdio.group
        if owner and not self._loan:
            from toolcrib.runtime.foreground import Loan

            try:
                self._loan = Loan(owner, self._process.pid)
            except OSError:
                return
        self._is_stopped = False
        self._process.signal(signal.SIGCONT)

    def _see_off_children(self) -> None:
        process = self._process
        deadline = time.monotonic() + _SETTLING_SECONDS
        calm = 0
        while calm < 3 and process.signal(0) and time.monotonic() < deadline:
            time.sleep(0.01)
            self._drain()
            calm = 0 if process.is_settling() else calm + 1
        process.hang_up()
        self._drain()
        for descriptor in self._streams:
            discard_rest(descriptor)

    def _drain(self) -> None:
        """Read what is waiting in the pipes, but do not keep up with a program that goes on printing."""
        for _ in range(32):
            if not (waiting := dict(self._poll.poll(0)).keys() & self._streams.keys()):
                break
            for descriptor in waiting:
                self._read(descriptor)


def _request(line: bytearray) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(line), dict):
            return request
    return {}
