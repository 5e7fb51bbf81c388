"""Someone else's files, held in memory, so that what was checked is what gets used."""

import os
import stat
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from toolcrib.spec import CribError, Problem
from toolcrib.system.files import SIZE_LIMIT, read_bytes

FILE_LIMIT = 5000
FINDER = ".DS_Store"
"""A Mac writes this into any folder that is looked at, so it counts as no part of one."""
_DEPTH_LIMIT = 32


class File(NamedTuple):
    data: bytes
    executable: bool = False


Tree = dict[str, File]
"""By path, with `/` between its parts."""


def read_folder(folder: Path, *, follow_links: bool = False) -> Tree:
    found = dict(islice(_walk(folder, "", follow_links), FILE_LIMIT + 1))
    check({path: status.st_size for path, status in found.items()}, str(folder))
    return {path: File(read_bytes(folder / path), bool(found[path].st_mode & stat.S_IXUSR)) for path in sorted(found)}


def write_folder(folder: Path, tree: Tree) -> None:
    """Make a new folder that holds these files."""
    folder.mkdir()
    for path, file in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        made = os.open(folder / path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if file.executable else 0o666)
        with open(made, "wb") as stream:
            stream.write(file.data)


def replace_folder(folder: Path, tree: Tree) -> None:
    """Make a folder hold these files and no others, or leave it as it was."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".staged", dir=folder.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        write_folder(new, tree)
        try:
            if os.path.lexists(folder):
                folder.rename(old)
            new.rename(folder)
        finally:
            if new.exists() and os.path.lexists(old):
                old.rename(folder)


def check_inside(root: Path, *places: Path) -> None:
    """A cloned folder may hold links, and writing through one would write elsewhere."""
    for place in places:
        if not Path(os.path.realpath(place)).is_relative_to(os.path.realpath(root)):
            raise CribError(Problem(f"leads outside {root}, so nothing is written there", place))


def check(sizes: Mapping[str, int], origin: str) -> None:
    """Refuse too much, and any path that would not name a file of its own inside a folder, on Linux or a Mac."""
    if len(sizes) > FILE_LIMIT or sum(sizes.values()) > SIZE_LIMIT:
        raise CribError(f"{origin}: the files pass the limit of {FILE_LIMIT} in number or {SIZE_LIMIT >> 20} MB in all")
    seen: dict[str, str] = {}
    for path in sizes:
        parts = path.split("/")
        odd = any(part.lower() in ("", ".", "..", ".git") or len(part) > 200 for part in parts)
        if odd or len(parts) > _DEPTH_LIMIT or "\\" in path or _has_controls(path):
            raise CribError(f"{origin}: {path[:200]!r} is not a safe name for a file")
        for name in (path, *(f"{parent}/" for parent in PurePosixPath(path).parents[:-1])):
            if (other := seen.setdefault(folded(name.rstrip("/")), name)) != name:
                raise CribError(f"{origin}: {other!r} and {name!r} would have the same name on some systems")


def folded(name: str) -> str:
    """A name as a Mac's file system compares it."""
    return unicodedata.normalize("NFD", name).casefold()


def _has_controls(path: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") for character in path)


def _walk(folder: Path, prefix: str, follow_links: bool) -> Iterator[tuple[str, os.stat_result]]:
    if prefix.count("/") > _DEPTH_LIMIT:
        raise CribError(Problem(f"is nested deeper than the limit of {_DEPTH_LIMIT}", folder))
    try:
        found = {name: os.stat(folder / name, follow_symlinks=follow_links) for name in os.listdir(folder)}
    except OSError as error:
        raise CribError(Problem(f"cannot be read: {error.strerror}", Path(error.filename))) from None
    for name, status in found.items():
        if name == ".git" and not prefix:
            continue
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(folder / name, f"{prefix}{name}/", follow_links)
        elif not stat.S_ISREG(status.st_mode):
            raise CribError(Problem("is a link or a special file", folder / name, fix="Put a plain file in its place."))
        elif name != FINDER:
            yield prefix + name, status
