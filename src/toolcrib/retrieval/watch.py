"""Knowing which documents have changed, without looking at each of them.

Linux queues an inotify event before the write that causes it returns, so an empty queue proves that nothing changed.
Watcher libraries hand events over from a thread, a moment later: a search right after a save would miss the save.
"""

import io
import os
import stat
import struct
import sys
import threading
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE, IN_DELETE_SELF, IN_MOVE_SELF
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_IS_FOLDER = 0x40000000
_EVENT = struct.Struct("iIII")
_MOST_TOUCHED = 200
# Another machine can change these without the kernel hearing of it.
_SHARED = ("nfs", "cifs", "smb", "9p", "fuse", "virtiofs", "vboxsf", "ceph", "lustre", "gpfs", "afs", "fakeowner")


def stamp(status: os.stat_result) -> str:
    """Differs after any edit, even one that keeps the size and sets the time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _stamp_of(path: str) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_dev}:{status.st_ino}" if stat.S_ISDIR(status.st_mode) else stamp(status)


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None)


class Watch:
    """Unless it is `live` and the kernel can serve it, it knows nothing, and everything is looked at again."""

    def __init__(self, *, live: bool = False) -> None:
        self._folders: dict[int, str] = {}
        self._stamps: dict[str, str] = {}
        self._touched: set[str] = set()
        self._reading = threading.Lock()
        self._queue = _libc().inotify_init1(os.O_CLOEXEC | os.O_NONBLOCK) if live and sys.platform == "linux" else -1
        self._sure = self._queue >= 0
        if self._sure:
            weakref.finalize(self, os.close, self._queue)
            self._shared = _shared_devices()

    def folder(self, path: str) -> None:
        """Its entries and the content of its files. Call this before listing it."""
        if self._sure:
            number = _libc().inotify_add_watch(self._queue, os.fsencode(path), _CHANGES)
            self._folders[number] = path
            self._sure = number >= 0 and os.path.exists(path) and os.stat(path).st_dev not in self._shared

    def path(self, path: str) -> None:
        """Whatever is at a path that no watched folder answers for, or that nothing is."""
        if self._sure:
            self._stamps[path] = _stamp_of(path)

    def touched(self) -> set[str] | None:
        """The files that were written, made or removed since it began. None if more than that may have changed."""
        with self._reading, suppress(BlockingIOError):
            while self._sure:
                events = io.BytesIO(os.read(self._queue, 1 << 16))
                while header := events.read(_EVENT.size):
                    number, mask, _, length = _EVENT.unpack(header)
                    name = os.fsdecode(events.read(length).rstrip(b"\0"))
                    # An event with no name is about a watched folder itself, or says that the queue overflowed.
                    if not name or mask & _IS_FOLDER or len(self._touched) > _MOST_TOUCHED:
                        self._sure = False
                    else:
                        self._touched.add(os.path.join(self._folders[number], name))
        is_known = self._sure and all(_stamp_of(path) == known for path, known in self._stamps.items())
        return self._touched.copy() if is_known else None


def _shared_devices() -> set[int]:
    table = Path("/proc/self/mountinfo")
    mounts = (line.partition(" - ") for line in table.read_text("latin-1").splitlines()) if table.exists() else ()
    return {os.makedev(*map(int, mount.split()[2].split(":"))) for mount, _, kind in mounts if kind.startswith(_SHARED)}
