"""What an added file would overwrite, or take the place of without overwriting."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from toolcrib.crib.adding.mentions import is_code, mentioned
from toolcrib.crib.adding.offer import name_of
from toolcrib.crib.lists import read_list
from toolcrib.crib.shelf import Shelf
from toolcrib.languages import SUFFIXES
from toolcrib.spec import CribError, Problem
from toolcrib.system import trees
from toolcrib.system.files import STOCK, read_bytes
from toolcrib.system.trees import Tree, folded


def holds(root: Path, files: Tree) -> bool:
    """Whether a crib has these files already, just as they are."""
    with suppress(CribError):
        return all((root / path).is_file() and read_bytes(root / path) == file.data for path, file in files.items())
    return False


def clashes(shelf: Shelf, items: Iterable[str]) -> Iterator[Problem]:
    ours = _Ours(shelf)
    for item in items:
        trees.check_inside(shelf.root, (shelf.root / item).parent)
        if reason := ours.clash(item):
            yield Problem(f"{item} {reason}")


class _Ours:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._root = shelf, shelf.root

    def clash(self, item: str) -> str | None:
        name, stem = folded(name_of(item)), _stem(name_of(item))
        if other := self._present.get(_key(item)):
            return "is already there, and differs" if other == item else f"would take the name of {other}"
        if item.startswith("tools/") and stem in self._stock_helpers:
            return "would take the place of the stock's helper, for your own scripts too"
        if item.startswith("tools/") and stem.startswith("_") and stem in sys.stdlib_module_names:
            return "has the name of one of Python's modules, which any of your scripts may try to import"
        if not item.startswith("agents/") and (user := self._loaded.get(name) or self._native(name)):
            return f"would be loaded by {user.relative_to(self._root)}"
        if _key(item)[0] == "callable" and (listing := self._renamed.get(stem)):
            return f"has a name that {listing.name} gives to another tool"
        return None

    def _native(self, name: str) -> Path | None:
        return self._loaded.get(f"{_stem(name)}.py") if name.endswith(".so") else None

    @cached_property
    def _present(self) -> dict[tuple[str, str], str]:
        items = (f"{top}/{name}" for top in ("tools", "agents", "utils") for name in _names(self._root / top))
        return {_key(item): item for item in items}

    @cached_property
    def _stock_helpers(self) -> set[str]:
        return {_stem(name) for name in _names(STOCK / "tools") if name.startswith("_")}

    @cached_property
    def _renamed(self) -> dict[str, Path]:
        return {folded(entry.name): entry.path for entry in read_list(self._root / "tools.txt").entries if entry.name}

    @cached_property
    def _loaded(self) -> dict[str, Path]:
        """Each name that the scripts here may load, and one script that does. Those that are trusted run unasked."""
        return {name: path for path in self._code() for name in mentioned(path.name, read_bytes(path))}

    def _code(self) -> Iterator[Path]:
        for top in ("tools", "agents", "utils"):
            for folder, folders, names in os.walk(self._root / top):
                folders[:] = (name for name in folders if name[0] != "." and name != "node_modules")
                paths = (Path(folder, name) for name in names if is_code(name) and name[0] != ".")
                yield from filter(Path.is_file, paths)


def _key(item: str) -> tuple[str, str]:
    """Items with one key cannot live together: tools and agents share `bin/`, and a package hides a module."""
    top, name = item.split("/")
    suffix = os.path.splitext(name)[1]
    if top == "agents" or (top == "tools" and not name.startswith("_") and suffix in (*SUFFIXES, "", ".so")):
        return "callable", _stem(name)
    return top, _stem(name) if suffix in ("", ".py", ".so") else folded(name)


def _stem(name: str) -> str:
    return folded(name).partition(".")[0]


def _names(folder: Path) -> list[str]:
    return [name for name in os.listdir(folder) if name != "__pycache__"] if folder.is_dir() else []
