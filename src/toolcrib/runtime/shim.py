"""A shim's whole life: hand the call to the host, or make it here when there is none.

This runs on every call under `python -IS`, so on the way to the host it imports only what `door` does.
"""

import _signal  # type: ignore[import-not-found]
import posix
import sys

from toolcrib.system import door

TYPE_CHECKING = False
if TYPE_CHECKING:
    import _socket
    from collections.abc import Callable
    from typing import Any, NoReturn

    from toolcrib.spec import Json

    Ending = tuple[int, list[tuple[int | str, bytes]]]
    """An exit status, and what to write before exiting: to a descriptor, or to the file of that name."""

_STOPS = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP)
_SILENCE = 15.0
"""A host that has taken a call says that it lives every second."""


def main(**options: object) -> "NoReturn":
    """Make the call that this process was started for. `toolcrib run` gives options in place of a shim's name."""
    while (spare := posix.open("/dev/null", posix.O_RDWR)) <= 2:
        pass
    posix.close(spare)
    umask = posix.umask(0o077)
    posix.umask(umask)
    encoding = sys.getfilesystemencoding()
    env = {
        k.decode(encoding, "surrogateescape"): v.decode(encoding, "surrogateescape") for k, v in posix.environ.items()
    }
    group = posix.getpgrp() if has_terminal() else None
    request = {"words": sys.argv, "env": env, "folder": _folder(), "umask": umask, "group": group, **options}
    path = door.address("host", env, traits(group))
    try:
        connection = door.knock(path) if path else None
        status, writes = (connection and _through_host(connection, request)) or _here(request, path)
        for target, data in writes:
            _write(target, data, append="TOOLCRIB_DEPTH" in env)
    except KeyboardInterrupt:
        status = 130
    except OSError as error:
        status = 1
        _write(2, f"toolcrib: {error}\n".encode(errors="replace"))
    posix._exit(status)


def has_terminal() -> bool:
    try:
        posix.close(posix.open("/dev/tty", posix.O_RDWR | posix.O_NONBLOCK))
    except OSError:
        return False
    return True


def _folder() -> str:
    try:
        return posix.getcwd()
    except OSError:
        return ""


def traits(group: int | None) -> bytes:
    """What a process inherits and a host cannot take on for one call. Callers that differ in these have hosts apart.

    The session is among them: only within it can a tool reach the caller's terminal.
    """
    cheap = [group and posix.getsid(0), posix.getpriority(posix.PRIO_PROCESS, 0), posix.getgid(), posix.getgroups()]
    found = repr(cheap).encode()
    try:
        found += _own("limits") + _own("cgroup")
        # Capabilities, seccomp filters and the allowed processors.
        found += _own("status").partition(b"CapInh")[2].partition(b"Mems_allowed")[0]
        for name in ("mnt", "net", "pid"):
            found += posix.readlink(f"/proc/self/ns/{name}").encode()
    except OSError:
        pass
    return found


def _own(name: str) -> bytes:
    descriptor = posix.open(f"/proc/self/{name}", posix.O_RDONLY)
    text = posix.read(descriptor, 1 << 14)
    posix.close(descriptor)
    return text


def _through_host(connection: "_socket.socket", request: "Json") -> "Ending | None":
    """None only if the host cannot have had the request, so that no call ever runs twice."""
    try:
        door.send(connection, request, (0, 1, 2))
    except OSError:
        return None
    _on_stop(lambda: connection.shutdown(1))
    connection.settimeout(_SILENCE)
    try:
        while (message := door.receive(connection))[0] != "end":
            if (reply := _attend(*message)) is not None:
                door.send(connection, reply)
    except (EOFError, OSError):
        from toolcrib.runtime.delivery import lost

        return lost(request)
    ending: Ending = message[1]
    return ending


def _here(request: "Json", path: str | None) -> "Ending":
    import gc

    gc.disable()  # This process makes one call and exits, so collecting would only slow its imports.
    from toolcrib.runtime.caller import Cancel

    cancel = Cancel()
    _on_stop(cancel.set)
    from toolcrib.runtime.entry import enter

    ending = enter(request, (0, 1, 2), _attend, cancel)
    # A session's leader takes the terminal with it, so a host for that terminal would never be used.
    if path and not (request["group"] and posix.getsid(0) == posix.getpid()):
        from toolcrib.system import residents

        residents.start(path, "toolcrib.runtime.host", env=request["env"], keep_terminal=bool(request["group"]))
    return ending


def _on_stop(cancel: "Callable[[], None]") -> None:
    for number in _STOPS:
        # Under nohup, a hang-up stays ignored here; handling it keeps the tool from inheriting that.
        is_ignored = number == _signal.SIGHUP and _signal.getsignal(number) == _signal.SIG_IGN
        _signal.signal(number, (lambda *_: None) if is_ignored else lambda *_: cancel())


def _attend(kind: str, *details: "Any") -> "Any":
    """Do for the call path what only this process can."""
    if kind == "write":
        return _write(*details)
    if kind == "alive":
        return None
    before = [_signal.signal(number, _signal.default_int_handler) for number in _STOPS]
    try:
        if kind == "read":
            return sys.stdin.buffer.read(*details)
        from toolcrib.runtime.terminal import prompt

        return prompt(*details)
    finally:
        for number, handler in zip(_STOPS, before, strict=True):
            _signal.signal(number, handler)


def _write(target: int | str, data: bytes, append: bool = False) -> None:
    """A shim that a tool calls shares the tool's LLM_OUTPUT, and adds to it."""
    if isinstance(target, str):
        target = posix.open(
            target, posix.O_WRONLY | posix.O_CREAT | (posix.O_APPEND if append else posix.O_TRUNC), 0o600
        )
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[posix.write(target, rest) :]
        except BlockingIOError:
            import select

            select.select([], [target], [])
        except BrokenPipeError:
            return
