"""Walking a folder as git sees it: in order, without what .gitignore names, and without following links."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path

from _channel import refused
from _globs import gitignore
from _text import MORE, counted, existing, printable

Rules = Sequence[tuple[int, Callable[[str], bool | None]]]
"""The .gitignore files in force, innermost first, each with the length of its folder's path."""

_SURVEYED = 300


def folder(name: str) -> Path:
    path = existing(name)
    if not path.is_dir():
        raise NotADirectoryError(f"{name} is not a folder.")
    if refused([str(path)], path):  # Each of its files would be, and the answer would pass for "there are none".
        raise PermissionError(f"This call may not look into {path.absolute()}. Give the path of another folder.")
    return path


def repository(path: Path) -> Path | None:
    real = path.resolve()
    return next((above for above in [real, *real.parents] if os.path.exists(above / ".git")), None)


def files(root: Path, *, ignored: bool = False) -> Iterator[str]:
    """The regular files under a folder, relative to it. With `ignored`, those that git ignores too."""
    is_kept = bool if ignored else keeper(root)

    def visit(above: str) -> Iterator[str]:
        for name in filter(is_kept, _entries(root, above)):
            yield from visit(name) if name.endswith("/") else [name]

    return visit("")


def keeper(root: Path) -> Callable[[str], bool]:
    """Whether git keeps a path that is relative to a folder. A folder's own path ends in a slash."""
    real = root.resolve()
    top, prefix = repository(real) or real, os.path.join(real, "")

    @cache
    def rules(folder: Path) -> Rules:
        outer = [] if folder == top or os.path.exists(folder / ".git") else rules(folder.parent)
        if not os.path.isfile(file := folder / ".gitignore") or not os.access(file, os.R_OK):
            return outer
        return [(len(os.path.join(folder, "")), gitignore(file.read_text("utf-8-sig", "surrogateescape"))), *outer]

    @cache
    def rules_within(folder: str) -> Rules | None:
        return rules(real / folder) if not folder or is_kept(folder) else None

    def is_kept(path: str) -> bool:
        if (in_force := rules_within(path[: path.rfind("/", 0, -1) + 1])) is None:
            return False
        for start, judge in in_force:
            if (is_ignored := judge((prefix + path)[start:])) is not None:
                return not is_ignored
        return True

    return is_kept


def left_out(root: Path, *, ignored: bool = False) -> str:
    """A note of what a search may not look at, among the entries that are nearest to its folder.

    It takes no account of what is sought: if it did, searches could spell out a secret letter by letter.
    """
    is_kept = bool if ignored else keeper(root)
    level, room, barred = [""], _SURVEYED, list[str]()
    while level and room:
        names = list(islice(filter(is_kept, chain.from_iterable(_entries(root, above) for above in level)), room))
        closed = refused((os.path.join(root, name) for name in names), root)
        barred += [name for name in names if os.path.join(root, name) in closed]
        level = [name for name in names if name.endswith("/") and os.path.join(root, name) not in closed]
        room -= len(names)
    return needing_approval(list(under(root, barred)), are_all=bool(room))


def needing_approval(paths: Sequence[str], *, are_all: bool = True) -> str:
    if not paths:
        return ""
    named = [path for path in paths if path.endswith("/")][:10]
    others = [counted(len(paths) - len(named), "protected path")] if len(paths) > len(named) else []
    what = ", ".join([*named, *others]) + ("" if are_all else ", and perhaps more")
    return printable(f"\n[Left out: {what}. Name one as the path, and the user is asked.]")


def under(root: Path, names: Iterable[str]) -> Iterator[str]:
    """Paths as the other tools take them."""
    prefix = "" if root == Path() else os.path.join(root, "")
    return (prefix + name for name in names)


def listing(lines: Iterable[str], limit: int, nothing: str) -> str:
    found = list(islice(lines, max(limit, 1) + 1))
    if len(found) > max(limit, 1):
        found[-1] = MORE.format(len(found) - 1)
    return printable("\n".join(found)) or nothing


def _entries(root: Path, above: str) -> Iterator[str]:
    """The regular files and the folders in one folder, relative to the root. Folders end in a slash."""
    try:
        entries = sorted(os.scandir(root / above), key=lambda entry: entry.name)
    except OSError:  # One unreadable folder does not end a search.
        return
    for entry in entries:
        if entry.name != ".git" and not entry.is_symlink() and (entry.is_file() or entry.is_dir()):
            yield above + entry.name + ("/" if entry.is_dir() else "")
