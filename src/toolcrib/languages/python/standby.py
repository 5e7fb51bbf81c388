"""A tool's interpreter, started ahead of its calls with its libraries loaded: see runtime/spares.py.

Like the launcher it runs on Python 3.9 or later, with no toolcrib.
"""

from __future__ import annotations

import _io
import atexit
import contextlib
import ctypes
import gc
import io
import json
import marshal
import os
import resource
import select
import signal
import socket
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

    from toolcrib.languages.python import launcher
else:
    import launcher

_CHANNEL = int(os.environ["TOOLCRIB_CHANNEL"])
_LAUNCHER = marshal.dumps(SourceFileLoader("", launcher.__file__).get_code(""))
_FLUSH_C_STREAMS = ctypes.CDLL(None).fflush


def main() -> None:
    control = socket.socket(fileno=os.dup(0))
    _place(os.open(os.devnull, os.O_RDONLY), 0)
    watch = {path: _mtime(path) for path in (sys.executable, *sys.path)}
    descriptors = os.listdir("/dev/fd")
    names, sys.argv[1:] = sys.argv[1:], []
    for name in names:
        # The tool's own import will fail in the same way, and be reported.
        with contextlib.suppress(Exception):
            __import__(name)
    watch.update({path: _mtime(path) for path in _files_to_watch(names)})
    sys.stdout.flush()
    # Children would share a file or socket that a library has opened.
    forks = len(os.listdir("/dev/fd")) == len(descriptors) and not _has_own_random() and _can_fork()
    gc.freeze()
    control.sendall(json.dumps({"forks": forks, "watch": watch}).encode() + b"\n")
    _wait(control)


def _files_to_watch(names: list[str]) -> Iterator[str]:
    """An installer changes a folder of `sys.path`. Code that lies elsewhere may be edited in place, file by file."""
    standard = os.path.dirname(os.__file__)
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and (name in names or not (path.startswith(standard) or "-packages/" in path)):
            yield path


def _has_own_random() -> bool:
    """Whether a library has made a generator, from which every child would draw the same numbers."""
    random = sys.modules.get("random")
    return bool(random and any(type(each) is random.Random and each is not random._inst for each in gc.get_objects()))


def _can_fork() -> bool:
    """Not with threads, except those that a library stops for a fork, as OpenBLAS does. A trial fork shows that."""
    if sys.platform != "linux" or len(sys._current_frames()) > 1:
        return False
    with contextlib.redirect_stderr(None):
        if not (child := os.fork()):
            os._exit(0)
    os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1


def _wait(control: socket.socket) -> NoReturn:
    """Fork on request, and report on each child, until given a job or let go."""
    reports: dict[int, int] = {}
    wake, woken = os.pipe()
    os.set_blocking(woken, False)
    signal.set_wakeup_fd(woken, warn_on_full_buffer=False)
    usual = signal.signal(signal.SIGCHLD, lambda *_: None)
    watch = select.poll()
    watch.register(control, select.POLLIN)
    watch.register(wake, select.POLLIN)
    is_wanted = True
    while is_wanted or reports:
        if wake in dict(watch.poll()):
            os.read(wake, 4096)
            _report(reports)
            continue
        kind, descriptors, _, _ = socket.recv_fds(control, 1, 6)
        if not kind:
            is_wanted = False
            watch.unregister(control)
        elif kind == b"f" and (child := os.fork()):
            reports[child] = descriptors.pop(4)
            _close(*descriptors)
            _tell(reports[child], child)
        else:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, usual)
            _close(wake, woken, *reports.values())
            if kind == b"f":
                control.close()
                control, descriptors = _become_spare(*descriptors)
            _serve(control, descriptors)
    os._exit(0)


def _report(reports: dict[int, int]) -> None:
    for child in list(reports):
        pid, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED)
        if pid:
            _tell(reports[child], status)
            if not os.WIFSTOPPED(status):
                os.close(reports.pop(child))


def _tell(report: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.write(report, number.to_bytes(4, "big"))


def _become_spare(
    control: int, stdout: int, stderr: int, channel: int, reports: int, lifeline: int
) -> tuple[socket.socket, list[int]]:
    """Make a forked child what a fresh process would be, and wait for its job."""
    if os.getsid(0) == os.getppid():
        os.setsid()
    else:
        os.setpgid(0, 0)
    for descriptor, number in ((stdout, 1), (stderr, 2), (channel, _CHANNEL)):
        _place(descriptor, number)
    # Python reseeds `random` after a fork. NumPy would give every call the same numbers.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    os.close(reports)
    connection = socket.socket(fileno=control)
    _rehearse(connection)
    kind, descriptors, _, _ = socket.recv_fds(connection, 1, 1)
    if not kind:
        os._exit(0)
    return connection, descriptors


def _rehearse(control: socket.socket) -> None:
    """A forked process takes a page fault for each part of the interpreter that it first uses. Take them now."""
    with contextlib.suppress(Exception), open(launcher.__file__, "rb") as file:
        json.loads(json.dumps({"environment": [os.environ.get("PATH"), 1.5]}).encode())
        launcher._Source("", file.name).get_data(file.name)
        exec(marshal.loads(_LAUNCHER), {"__name__": "rehearsal", "__file__": file.name})
        io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", write_through=True).close()
        open(os.devnull, encoding="utf-8").close()
        os.environ.update({"LLM_OUTPUT": os.devnull})
        control.dup().close()
    _children_started()
    set(sys.modules)  # Touches the page of every name, as `_serve` will.
    gc.collect()


def _serve(control: socket.socket, stdin: list[int]) -> NoReturn:
    line = b""
    while not line.endswith(b"\n"):
        line += control.recv(1 << 16) or os._exit(0)
    control.close()
    order = json.loads(line)
    if stdin:
        _place(stdin[0], 0)
        sys.stdin = open(0, encoding=sys.stdin.encoding, errors=sys.stdin.errors, closefd=False)  # noqa: SIM115
    os.environ.update(order["env"])
    loaded, me, started = set(sys.modules), os.getpid(), _children_started()
    status = launcher.run(order["job"])
    _finish(loaded)
    # The kernel takes long to free a large process. Unless there are children to see to, the call need not wait.
    if os.getpid() == me and started is not None and _children_started() == started:
        with contextlib.suppress(OSError):
            os.write(_CHANNEL, b'{"op":"exit","status":%d}\n' % (status & 255))
    os._exit(status & 255)


def _finish(loaded: set[str]) -> None:
    """What a tool can notice of the interpreter's exit, without taking the libraries apart."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    # The collector may close a file before the buffer over it. It sees only what was made since `freeze`.
    for stream in (*gc.get_objects(), sys.__stdout__, sys.__stderr__):
        if issubclass(type(stream), _io._IOBase):
            with contextlib.suppress(Exception):
                stream.flush()  # type: ignore[union-attr]
    for name in sys.modules.keys() - loaded:
        del sys.modules[name]
    gc.collect()
    _FLUSH_C_STREAMS(None)


def _children_started() -> int | None:
    """A reading that changes once a child has come and gone; None while one is there."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    return None


def _place(descriptor: int, number: int) -> None:
    os.dup2(descriptor, number)
    os.close(descriptor)


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _mtime(path: str) -> int:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else 0


if __name__ == "__main__":
    main()
