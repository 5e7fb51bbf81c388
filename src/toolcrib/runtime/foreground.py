"""Lending the terminal to a tool, as a shell does to a job.

A tool has a process group of its own, so that it can be ended whole. When one of its processes touches the terminal,
as sudo and ssh do, the kernel stops the group; it is then brought to the foreground until the call ends.
"""

import os
import signal
import termios
from contextlib import suppress


class Loan:
    def __init__(self, owner: int, borrower: int) -> None:
        """Raises OSError if the terminal is not the owner's to lend, as when the owner runs in the background."""
        self._owner, self._borrower = owner, borrower
        self._terminal = os.open("/dev/tty", os.O_RDWR)
        try:
            if os.tcgetpgrp(self._terminal) != owner:
                raise BlockingIOError
            self._modes = termios.tcgetattr(self._terminal)
            self._hand_to(borrower)
        except OSError:
            os.close(self._terminal)
            raise

    def end(self) -> None:
        with suppress(OSError, termios.error):
            if os.tcgetpgrp(self._terminal) == self._borrower:
                self._hand_to(self._owner)
        os.close(self._terminal)

    def _hand_to(self, group: int) -> None:
        held = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        try:
            termios.tcsetattr(self._terminal, termios.TCSANOW, self._modes)
            os.tcsetpgrp(self._terminal, group)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, held)
