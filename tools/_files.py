"""Writing files so that a crash, or another call at the same moment, loses nothing."""

import fcntl
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only call that changes files in a folder, which is made if need be. Do not nest it for one folder.

    The lock is on the folder itself: it leaves no file behind, outlives a rename, and ends with its process.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def write_atomic(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace a file's content whole or not at all, keeping its mode, its owner and any symlink that leads to it."""
    path = Path(os.path.realpath(path))
    old = writable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name[:50]}.{os.urandom(6).hex()}.staged")
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666), "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            if old:
                with suppress(PermissionError):  # Only root may give a file away.
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
    with _opened(path.parent) as descriptor:
        os.fsync(descriptor)


def writable(path: Path) -> os.stat_result | None:
    """The status of a file that may be replaced, or None if there is none yet."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is {'a folder' if stat.S_ISDIR(status.st_mode) else 'not a regular file'}.")
    if not os.access(path, os.W_OK):  # A rename would succeed all the same.
        raise PermissionError(f"{path} is read-only.")
    return status


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
