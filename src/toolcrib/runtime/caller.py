"""All that a front end supplies to a call: who can be asked, where live output goes, and how to cancel."""

import os
import select
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from toolcrib.spec import Json
from toolcrib.spec.text import visible
from toolcrib.system.home import Env

if TYPE_CHECKING:
    from toolcrib.runtime.spares import Spares

Answer = Literal["yes", "no", "always"]


class Question(NamedTuple):
    """May this call run?"""

    tool: str
    arguments: Json
    outside: tuple[str, ...] = ()
    """The paths that need approval whether or not the tool is trusted."""
    diff: str = ""
    offers_always: bool = True

    def __str__(self) -> str:
        """The whole question, safe to show: nothing in it can move a cursor or pass for our own words."""
        import json

        lines = [f"Run {visible(self.tool)}?"]
        for name, value in self.arguments.items():
            text = visible(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            name = visible(name, keep="")
            lines += [f"  {name}:", *_quoted(text)] if "\n" in text else [f"  {name}: {text}"]
        if self.diff:
            lines += ["It would make this change:", *_quoted(visible(self.diff.rstrip("\n")))]
        lines += (f"Outside the working folder, or protected: {visible(path, keep='')}" for path in self.outside)
        return "\n".join(lines)


def _quoted(text: str) -> list[str]:
    return [f"  | {line}" for line in text.split("\n")]


class Cancel:
    """A switch that stops calls, from any thread or signal handler."""

    def __init__(self) -> None:
        self._read, self._write = os.pipe()

    def set(self) -> None:
        if not self.is_set():
            os.write(self._write, b"!")

    def is_set(self) -> bool:
        return is_readable(self._read)

    def fileno(self) -> int:
        return self._read

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        close(self._read)
        close(self._write)


def is_readable(descriptor: int) -> bool:
    watch = select.poll()
    watch.register(descriptor, select.POLLIN)
    return bool(watch.poll(0))


class Stdio(NamedTuple):
    """The descriptors of a caller that lends tools its input and its terminal."""

    stdin: int | None
    stdout: int
    stderr: int
    group: int | None
    """Its process group, if it has a controlling terminal."""


class Caller(NamedTuple):
    front_end: str
    """Its name in the log."""
    folder: Path
    """The working folder, resolved."""
    env: Env = os.environ
    """The real environment: nothing in it comes from a crib."""
    ask: Callable[[Question], Answer] | None = None
    """Nobody to ask means no. An exception from it ends the call, and passes on to the front end."""
    live: Callable[[int, bytes], None] | None = None
    """Given what the tool prints as it comes: 1 or 2 for the stream, and the bytes."""
    cancel: "Cancel | int | None" = None
    """A switch, or a descriptor that becomes readable."""
    for_model: bool = True
    """Results are capped. A person or a program gets them whole."""
    trust: tuple[str, ...] = ()
    sandbox: bool = False
    confined: bool = False
    """The paths that the user trusts do not count."""
    guards_hidden: bool = False
    """Hidden files in the working folder, and any `mcp.json` there, need approval as secrets do."""
    variables: Mapping[str, str] = {}
    """Values for an agent's variables."""
    serves: Mapping[str, Callable[[Json], Json]] = {}
    """More requests that a tool may make on its channel, by `op`."""
    spares: "Spares | None" = None
    """Processes started ahead of time, for a front end that makes many calls."""
    stdio: Stdio | None = None
    umask: int = -1
    depth: int = 0
    """How many calls this one is inside."""

    @property
    def cancel_descriptor(self) -> int | None:
        return self.cancel.fileno() if isinstance(self.cancel, Cancel) else self.cancel

    def is_cancelled(self) -> bool:
        return self.cancel_descriptor is not None and is_readable(self.cancel_descriptor)
