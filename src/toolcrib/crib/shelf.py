"""The scripts and agents that a crib can switch on: its own first, then the stock."""

import os
import re
from collections.abc import Callable, Container
from functools import cached_property
from pathlib import Path

from toolcrib.languages import SUFFIXES
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import STOCK

GENERATED = {"functions.json", "__pycache__", "node_modules", ".DS_Store"}
"""What programs leave among the files that people write."""
STOCK_ALIASES = {"fetch_url_via_curl": "fetch_url"}
_ENDINGS = tuple(SUFFIXES)
_NEAR_MISS = re.compile(r"(?<!\.d)\.(py|sh|bash|[mc]?[jt]s)(\.txt| )?$", re.IGNORECASE)


class Shelf:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def scripts(self) -> dict[str, Path]:
        """The crib's own scripts, helpers included, by file name."""
        folder = self.root / "tools"
        return {name: folder / name for name in sorted(self._script_names)}

    @cached_property
    def _script_names(self) -> set[str]:
        """Enough to look one up, and several times quicker to make than thousands of paths."""
        return _names(self.root / "tools", _is_script)

    @cached_property
    def stock(self) -> dict[str, Path]:
        return _entries(STOCK / "tools", lambda entry: _is_script(entry) and entry.name[0] != "_")

    @cached_property
    def agents(self) -> dict[str, Path]:
        return _entries(self.root / "agents", os.DirEntry.is_dir)

    @cached_property
    def stock_agents(self) -> dict[str, Path]:
        return _entries(STOCK / "agents", os.DirEntry.is_dir)

    def near_misses(self) -> list[Problem]:
        """Files that look like scripts, but that no pattern will find."""
        found = _entries(self.root / "tools", lambda entry: _NEAR_MISS.search(entry.name) is not None)
        fix = f"End its name in one of: {', '.join(SUFFIXES)}."
        return [Problem("is not taken for a script", found[n], 0, fix, True) for n in found if n not in self.scripts]

    def look_up(self, name: str) -> Path | None:
        """The script with this file name or stem. A stock tool's name answers with any suffix."""
        name = name.removeprefix("./").removeprefix("tools/")
        if name in self._script_names:
            return self.root / "tools" / name
        stem, suffix = os.path.splitext(name)
        stem = stem if suffix in SUFFIXES else name
        own = _with_stem(self.root, self._script_names, stem)
        stock = _with_stem(STOCK, self.stock, STOCK_ALIASES.get(stem, stem))
        if len(own) > 1:
            raise CribError(Problem(f"{name} could be {own[0].name} or {own[1].name}", fix="Give the file's name."))
        return next(iter(own + stock if stock or stem == name else ()), None)


def is_script_name(name: str) -> bool:
    return name.endswith(_ENDINGS) and not name.endswith(".d.ts")


def _with_stem(root: Path, names: Container[str], stem: str) -> list[Path]:
    return [root / "tools" / (stem + suffix) for suffix in SUFFIXES if stem + suffix in names]


def _is_script(entry: os.DirEntry[str]) -> bool:
    return is_script_name(entry.name) and not entry.is_dir()


def _entries(folder: Path, wanted: Callable[[os.DirEntry[str]], bool]) -> dict[str, Path]:
    return {name: folder / name for name in sorted(_names(folder, wanted))}


def _names(folder: Path, wanted: Callable[[os.DirEntry[str]], bool]) -> set[str]:
    if not folder.is_dir():
        return set()
    with os.scandir(folder) as entries:
        return {entry.name for entry in entries if entry.name[0] != "." and wanted(entry)}
