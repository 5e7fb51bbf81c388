"""Removing a file or a folder: all that was shown and approved, and nothing else."""

import os
from collections.abc import Iterator
from pathlib import Path

from _channel import confirm, refused, will_edit
from _edit import Stamp, stamp
from _text import counted

_LISTED = 100


def remove(path: Path) -> int:
    """Remove a path, never following a link, and count the files that went."""
    path = path.parent.resolve() / path.name if path.is_symlink() else path.resolve()
    if Path.cwd().is_relative_to(path) or Path.home().resolve().is_relative_to(path):
        raise PermissionError(f"{path} is or holds the working or the home folder. Name what is to go inside it.")

    found = dict(_contents(str(path)))
    if barred := sorted(refused((name for name in found if name != str(path)), path)):
        names = ", ".join(os.path.relpath(name) for name in barred[:5]) + (" and more" if barred[5:] else "")
        raise PermissionError(
            f"Nothing was removed: the folder holds protected files, or links that lead out of it: {names}. "
            "Remove those first, each by its own path, so that the user is asked."
        )
    files = [name for name, seen in found.items() if seen]
    listing = "".join(f"-{os.path.relpath(name)}\n" for name in files[:_LISTED])
    confirm(f"--- {path}\n+++ {os.devnull}\n@@ {counted(len(files), 'file')} @@\n{listing}")
    if dict(_contents(str(path))) != found:
        raise RuntimeError(f"{path} changed while this call was waiting, so nothing was removed.")

    will_edit(*files)
    for name, seen in found.items():
        if seen:
            os.unlink(name)
        else:
            os.rmdir(name)
    return len(files)


def _contents(path: str) -> Iterator[tuple[str, Stamp]]:
    """Each file with its stamp, and each folder, with none, after what it holds."""
    if os.path.islink(path) or not os.path.isdir(path):
        yield path, stamp(path, follow=False)
        return
    for name in sorted(os.listdir(path)):
        yield from _contents(os.path.join(path, name))
    yield path, None
