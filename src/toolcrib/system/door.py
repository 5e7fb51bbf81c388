"""How a resident process is found and spoken to.

A shim imports this on every call, so it imports only modules that are built into the interpreter, and `_socket`.
"""

import _socket
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

GREETING = b"!"
"""A resident sends this when it will serve a connection. A caller that has not had it may still go elsewhere."""

_PATIENCE = 1.0
_LONGEST_FOLDER = 60  # The whole path of a socket must fit in about 100 bytes.


def folder(env: "Mapping[str, str]") -> str | None:
    """Where this user's sockets are; None if there is no place that nobody else can reach."""
    uid = posix.getuid()
    for parent in (env.get("XDG_RUNTIME_DIR"), env.get("TMPDIR"), "/tmp"):
        if parent and parent[0] == "/" and len(parent.encode(errors="replace")) <= _LONGEST_FOLDER:
            path = f"{parent.rstrip('/')}/toolcrib-{uid}"
            try:
                if not posix.access(path, posix.F_OK):
                    posix.mkdir(path, 0o700)
            except FileExistsError:
                pass
            except OSError:
                continue
            found = posix.lstat(path)
            return path if found.st_uid == uid and found.st_mode & 0o170077 == 0o040000 else None
    return None


def address(name: str, env: "Mapping[str, str]", traits: bytes = b"") -> str | None:
    """The socket of a resident that belongs to this installation, and shares any other traits with its caller."""
    if env.get("TOOLCRIB_HOST") == "0" or not (parent := folder(env)):
        return None
    installation = sys.executable.rpartition("/")[0].encode(errors="replace")
    return f"{parent}/{name}-{int.from_bytes(installation + traits) % 0xFFFF_FFFF_FFC5:012x}"


def knock(path: str, patience: float = _PATIENCE) -> "_socket.socket | None":
    """A connection on which the resident is ready to take a request."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(patience)
        connection.connect(path)
        if connection.recv(1) == GREETING:
            connection.settimeout(None)
            return connection
    except OSError:
        pass
    connection.close()
    return None


def packed(message: "Any") -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(4) + data


def send(connection: "_socket.socket", message: "Any", descriptors: "Sequence[int]" = ()) -> None:
    data = packed(message)
    if descriptors:
        rights = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
        data = data[connection.sendmsg([data], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)]) :]
    if data:
        connection.sendall(data)


def receive(connection: "_socket.socket", descriptors: "list[int] | None" = None) -> "Any":
    """The next message, or EOFError. Descriptors that came with it are added to the list."""
    start, extras, _, _ = connection.recvmsg(4, 0 if descriptors is None else 64)
    if descriptors is not None:
        for _, _, rights in extras:
            descriptors += memoryview(rights).cast("i")
    size = int.from_bytes(start + _exactly(connection, 4 - len(start)))
    return marshal.loads(_exactly(connection, size))


def _exactly(connection: "_socket.socket", size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := connection.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return data
