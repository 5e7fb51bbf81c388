"""Changing a user's file: show the change, wait for a yes, check that the file is as it was, and only then write."""

import difflib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from _channel import confirm, will_edit
from _files import locked, writable, write_atomic
from _text import BLOCK, blocks, readable, shared_ends, style_of

Stamp = tuple[int, ...] | None

_MATCHED_LINES = 5000
"""Past this many differing lines, the quadratic search for the shortest diff is not worth its time."""


def stamp(path: Path | str, *, follow: bool = True) -> Stamp:
    """What changes whenever a file does."""
    try:
        status = os.stat(path, follow_symlinks=follow)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def commit(path: Path, seen: Stamp, shown: str, data: bytes | Iterable[bytes]) -> None:
    """Write a file once the diff `shown` is approved, provided that it still has the stamp that it was read with."""
    writable(path)
    real = Path(os.path.realpath(path))
    confirm(shown)
    with locked(real.parent):
        if stamp(path) != seen or os.path.realpath(path) != str(real):
            raise RuntimeError(f"{path} changed while this edit was waiting, so nothing was written. Read it again.")
        will_edit(real)
        write_atomic(real, data)


def save(name: str, contents: str | bytes) -> Path:
    """Make or replace a file. Text takes on the line ends, BOM and final newline of the file that it replaces."""
    if name.endswith("/"):
        raise ValueError(f"{name} names a folder. Give the path of a file.")
    path = Path(name).expanduser()
    seen, old = stamp(path), writable(path)
    if isinstance(contents, str):
        style = style_of(path)
        if old and old.st_size and style.final_newline and contents and not contents.endswith("\n"):
            contents += "\n"
        contents = (style.bom + style.lines(contents.removeprefix(style.bom))).encode()
    if old and old.st_size > 4 * BLOCK:
        before = f"[all of its {old.st_size:,} bytes]\n"
    else:
        before = _shown(path.read_bytes()) if old else ""
    commit(path, seen, diff(path, before, _shown(contents)), contents)
    return path


def append(path: Path, text: str) -> None:
    """Add lines to a file in place, so that a large one is not copied and a program that has it open keeps it."""
    writable(path)
    real = Path(os.path.realpath(path))
    text = text if text.endswith("\n") else f"{text}\n"
    confirm(heading(path) + "@@ at the end @@\n" + marked("+", text))
    with locked(real.parent):
        style = style_of(real)
        data = style.lines(text if style.final_newline else f"\n{text}").encode()
        will_edit(real)
        with open(real, "ab", buffering=0) as file:
            size = file.tell()
            if file.write(data) < len(data):
                file.truncate(size)
                raise OSError(f"There is no room to add to {path}, so it was left as it was.")
            os.fsync(file.fileno())


def update(path: Path, change: Callable[[str], str]) -> str:
    """Apply a change that holds whatever else the file has by then, so that calls at the same moment all count."""
    writable(path)
    real = Path(os.path.realpath(path))

    def read() -> str:
        return "".join(map("".join, blocks(real))).replace("\r\n", "\n")

    before = read()
    confirm(diff(path, before, change(before)))
    with locked(real.parent):
        text, style = change(read()), style_of(real)
        will_edit(real)
        write_atomic(real, (style.bom + style.lines(text if style.final_newline else text.removesuffix("\n"))).encode())
    return text


def diff(path: Path, before: str, after: str) -> str:
    old, new = _lines(before), _lines(after)
    if max(len(old), len(new)) <= _MATCHED_LINES:
        return heading(path) + "".join(list(difflib.unified_diff(old, new))[2:])
    start, end = shared_ends(old, new)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    header = f"@@ -{start + 1},{len(old)} +{start + 1},{len(new)} @@\n"
    return heading(path) + header + marked("-", "".join(old)) + marked("+", "".join(new))


def heading(path: Path) -> str:
    return f"--- {path if path.exists() else os.devnull}\n+++ {path}\n"


def marked(mark: str, text: str) -> str:
    return "".join(mark + line for line in _lines(text))


def _lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
    return [f"{line}\n" for line in lines]


def _shown(data: bytes) -> str:
    """Text, unless it is plainly a picture or the like: one NUL must not hide a script from whoever approves it."""
    try:
        data.decode()
    except UnicodeDecodeError:
        if b"\0" in data:
            return f"[{len(data):,} bytes of binary data]\n"
    return readable(data)
