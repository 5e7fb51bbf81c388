"""Knowing that no document has changed, without looking at each of them.

Linux queues an inotify event before the write that causes it returns, so an empty queue proves that nothing changed.
Watcher libraries hand events over from a thread, a moment later: a search right after a save would miss the save.
"""

import os
import select
import sys
import weakref
from functools import cache
from pathlib import Path
from typing import Any

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE, IN_DELETE_SELF, IN_MOVE_SELF
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
# Another machine can change these without the kernel hearing of it.
_SHARED = ("nfs", "cifs", "smb", "9p", "fuse", "virtiofs", "vboxsf", "ceph", "lustre", "gpfs", "afs", "fakeowner")


def stamp(status: os.stat_result) -> str:
    """Differs after any edit, even one that keeps the size and sets the time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _stamp_of(path: str) -> str:
    try:
        return stamp(os.stat(path))
    except (OSError, ValueError):
        return ""


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None)


class Watch:
    """Where it is not `live`, or the kernel cannot serve it, it is never quiet, and everything is looked at again."""

    def __init__(self, *, live: bool = False) -> None:
        self._stamps: dict[str, str] = {}
        self._queue = _libc().inotify_init1(os.O_CLOEXEC) if live and sys.platform == "linux" else -1
        self._sure = self._queue >= 0
        if self._sure:
            weakref.finalize(self, os.close, self._queue)
            self._shared = _shared_devices()

    def folder(self, path: str) -> None:
        """Its entries and the content of its files. Call this before listing it."""
        if self._sure:
            added = _libc().inotify_add_watch(self._queue, os.fsencode(path), _CHANGES) >= 0
            self._sure = added and os.path.exists(path) and os.stat(path).st_dev not in self._shared

    def path(self, path: str) -> None:
        """Whatever is at a path that no watched folder answers for, or that nothing is."""
        if self._sure:
            self._stamps[path] = _stamp_of(path)

    def is_quiet(self) -> bool:
        if not self._sure:
            return False
        events = select.poll()
        events.register(self._queue, select.POLLIN)
        return not events.poll(0) and all(_stamp_of(path) == known for path, known in self._stamps.items())


def _shared_devices() -> set[int]:
    table = Path("/proc/self/mountinfo")
    mounts = (line.partition(" - ") for line in table.read_text("latin-1").splitlines()) if table.exists() else ()
    return {os.makedev(*map(int, mount.split()[2].split(":"))) for mount, _, kind in mounts if kind.startswith(_SHARED)}
