"""Putting a question to the person at the controlling terminal, wherever stdin and stdout lead."""

import fcntl
import os
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from toolcrib.runtime.caller import Answer, Question, Stdio
from toolcrib.runtime.shim import has_terminal
from toolcrib.system import door

_INPUT, _OUTPUT, _LOCAL = 0, 1, 3


def asker() -> Callable[[Question], Answer] | None:
    """How this process asks, if it has a terminal."""
    return (lambda question: prompt(str(question), question.offers_always)) if has_terminal() else None


def own_stdio() -> Stdio:
    """Lets tools use this process's terminal, but not read what is piped to it."""
    return Stdio(0 if os.isatty(0) else None, 1, 2, os.getpgrp() if has_terminal() else None)


def prompt(question: str, offers_always: bool) -> Answer:
    choices = "[y]es, [N]o, [a]lways for this tool" if offers_always else "[y]es, [N]o"
    try:
        with _turn(), open("/dev/tty", "r+b", buffering=0) as terminal, _cooked(terminal.fileno()):
            # What was typed before the question appeared is no answer to it.
            termios.tcflush(terminal, termios.TCIFLUSH)
            with open(terminal.fileno(), "w", encoding="utf-8", errors="backslashreplace", closefd=False) as screen:
                screen.write(f"\n{question}\nAllow? {choices}: ")
            typed = terminal.read(1024)
            if not typed.endswith(b"\n"):
                terminal.write(b"\n")
                return "no"
    except (OSError, termios.error):
        return "no"
    word = typed.strip().lower()
    return "yes" if word in (b"y", b"yes") else "always" if offers_always and word in (b"a", b"always") else "no"


@contextmanager
def _turn() -> Iterator[None]:
    """One question at a time on a terminal, so that an answer goes to the question that was read."""
    folder = door.folder(os.environ)
    with open(f"{folder}/question-{os.getsid(0)}" if folder else os.devnull, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _cooked(terminal: int) -> Iterator[None]:
    """Lines, echo and Ctrl-C, even if the caller had put the terminal in raw mode."""
    before, cooked = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    cooked[_INPUT] |= termios.ICRNL
    cooked[_OUTPUT] |= termios.OPOST | termios.ONLCR
    cooked[_LOCAL] |= termios.ICANON | termios.ECHO | termios.ISIG
    termios.tcsetattr(terminal, termios.TCSANOW, cooked)
    try:
        yield
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, before)
