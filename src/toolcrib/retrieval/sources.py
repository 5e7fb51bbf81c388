"""From the entries of `documents` to the files and URLs that they stand for."""

import os
import re
import stat
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from toolcrib.retrieval import ignored, search_tool, stock
from toolcrib.retrieval.watch import Watch, stamp
from toolcrib.spec import Agent, CribError, Problem
from toolcrib.system import origins, secrets, trust
from toolcrib.system.files import read_text
from toolcrib.system.home import Env, home_dir

_MOST_ALTERNATIVES = 200
_WILD = re.compile(r"[*?[]")


class Shelf(NamedTuple):
    """An agent's `documents`, and what is needed to make sense of them."""

    root: Path
    folder: Path
    entries: tuple[str, ...]
    env: Env

    @property
    def is_added(self) -> bool:
        """Someone else wrote the entries."""
        return origins.is_added(self.folder)

    def problem(self, entry: str, message: str, fix: str = "") -> Problem:
        """A warning at an entry's line."""
        path = self.folder / "index.yaml"
        try:
            lines = read_text(path).split("\n")
        except CribError:
            lines = []
        first = next((n for n, line in enumerate(lines) if line.startswith("documents")), 0)
        number = next((n + 1 for n, line in enumerate(lines) if n >= first and entry in line), 0)
        return Problem(f"the documents entry {entry!r} {message}", path, number, fix, warning=True)


class Scan(NamedTuple):
    files: dict[str, str]
    """The stamp of each file, by its name as a source."""
    names: dict[str, str]
    """Each file's name as a source, by its real path."""
    named: set[str]
    """The files that are an entry by themselves."""
    urls: list[str]
    problems: list[Problem]


def is_url(entry: str) -> bool:
    return entry[:8].lower().startswith(("http://", "https://"))


def scan(shelf: Shelf, watch: Watch | None = None) -> Scan:
    """`watch` is told of everything that the answer rests on."""
    walker = _Walker(shelf, watch or Watch())
    for entry in dict.fromkeys(map(str.strip, shelf.entries)):
        walker.take(entry)
    return walker.found


def restamp(found: Scan, watch: Watch) -> dict[str, str] | None:
    """The new stamps of the files that were edited since a scan. None if it takes another scan to know."""
    if (touched := watch.touched()) is None:
        return None
    stamps = {}
    for path in touched:
        try:
            status = os.lstat(path)
        except OSError:
            if path in found.names:
                return None
            continue  # An editor's temporary file.
        if path not in found.names or not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
            return None
        stamps[found.names[path]] = stamp(status)
    return stamps


class _Walker:
    def __init__(self, shelf: Shelf, watch: Watch) -> None:
        self.found = Scan({}, {}, set(), [], [])
        self._shelf, self._watch = shelf, watch
        self._folder = os.path.realpath(shelf.folder)
        self._trust = trust.load(shelf.root, shelf.env) if shelf.is_added else None
        self._entry = ""

    def take(self, entry: str) -> None:
        self._entry = entry
        if is_url(entry):
            self._take_url(entry)
        else:
            self._take_files(entry)

    def _take_url(self, url: str) -> None:
        folder = self._shelf.folder
        search = search_tool(Agent(folder.name, folder, title=""))
        if url.endswith("**"):
            self._warn("asks for a whole site", "List each page by its URL.")
        elif self._trust and not self._trust.allows(search):
            # A fetch tells the site who uses the agent, and brings text that was not there to read when it was added.
            fix = f"If you want it fetched: toolcrib trust {search.label}"
            self._warn("is not fetched until you trust this agent, which came from someone else", fix)
        else:
            self.found.urls.append(url)

    def _take_files(self, entry: str) -> None:
        warned = len(self.found.problems)
        text = f"{home_dir(self._shelf.env)}{entry[1:]}" if entry.partition("/")[0] == "~" else entry
        is_literal = os.path.exists(os.path.join(self._folder, text))
        spellings = [text] if is_literal else islice(stock.helper("_globs").expand(text), _MOST_ALTERNATIVES)
        matches = sum(self._match(spelling) for spelling in spellings if _can_be_a_path(spelling))
        if not matches and len(self.found.problems) == warned:
            fix = "Paths start from the agent's folder. Folders and patterns skip hidden, ignored and secret files."
            self._warn("matches nothing", fix)

    def _match(self, spelling: str) -> int:
        path, pattern = os.path.normpath(os.path.join(self._folder, spelling)), []
        self._watch.path(path)
        if not os.path.exists(path):  # A real name may hold brackets, as may the folders above the agent's.
            parts = spelling.split("/")
            fixed = next((n for n, part in enumerate(parts) if _WILD.search(part)), len(parts))
            path = os.path.normpath(os.path.join(self._folder, "/".join([*parts[:fixed], ""])))
            pattern = [part for part in parts[fixed:] if part not in ("", ".")]
            self._watch.path(path)
        real = os.path.realpath(path)
        if not self._allows(real):
            return 0
        name = f"{path}/".removeprefix(f"{self._folder}/").replace("//", "/")
        if os.path.isdir(real):
            rules = ignored.above(real, self._folder, self._watch)
            # As a pattern is matched, it is a set of what may be left of it. What it matches is taken whole.
            return self._walk(real, name, _spread({tuple(pattern)}), rules, set())
        if pattern or not os.path.exists(real):
            return 0
        if _is_secret(path) or _is_secret(real):
            self._warn("looks like a file of secrets, so it is not indexed")
            return 0
        self.found.named.add(name[:-1])
        return self._file(real, name[:-1])

    def _walk(self, folder: str, name: str, left: set[tuple[str, ...]], rules: ignored.Rules, seen: set[str]) -> int:
        count = 0
        pending = [(folder, name, left, rules)]
        while pending:
            folder, name, left, rules = pending.pop()
            if folder in seen:
                continue
            seen.add(folder)
            children = self._list(folder, name)
            rules = ignored.within(folder, children, rules, self._watch)
            for child, entry in children.items():
                rest = _advance(left, child)
                if not rest:
                    continue
                real, is_folder = entry.path, _is_folder(entry)
                if (not is_folder and () not in rest) or ignored.is_ignored(real, is_folder, rules):
                    continue
                if is_link := entry.is_symlink():
                    self._watch.path(real)
                    real = os.path.realpath(real)
                    if not self._allows(real):
                        continue
                if is_folder:
                    # Links come last, so that a file is known by its real name where it has one.
                    inner = ignored.above(real, self._folder, self._watch) if is_link else rules
                    pending.insert(0 if is_link else len(pending), (real, f"{name}{child}/", rest, inner))
                elif not _is_secret(real) and not (is_link and _is_secret(entry.path)):
                    count += self._file(real, name + child)
        return count

    def _list(self, folder: str, name: str) -> dict[str, os.DirEntry[str]]:
        self._watch.folder(folder)
        try:
            with os.scandir(folder) as entries:
                return dict(sorted((entry.name, entry) for entry in entries))
        except OSError as error:
            self._warn(f"leads to {name or './'}, which cannot be read: {error.strerror}")
            return {}

    def _file(self, real: str, name: str) -> bool:
        try:
            status = os.stat(real)
        except OSError as error:
            self._warn(f"leads to {name}, which cannot be read: {error.strerror}")
            return False
        if not stat.S_ISREG(status.st_mode):
            return False
        if not name.isascii() and name.encode(errors="replace").decode() != name:
            self._warn(f"leads to {name!a}, whose name is not UTF-8", "Rename it.")
            return False
        if status.st_nlink > 1:
            self._watch.path(real)
        if self.found.names.setdefault(real, name) == name:
            self.found.files[name] = stamp(status)
        return True

    def _allows(self, real: str) -> bool:
        path = Path(real)
        if self._trust is None or path.is_relative_to(self._folder) or self._trust.allows_path(path):
            return True
        fix = f"If you want it to read there: toolcrib trust --path {path if path.is_dir() else path.parent}"
        self._warn(f"leads to {real}, outside the folder of an agent that came from someone else", fix)
        return False

    def _warn(self, message: str, fix: str = "") -> None:
        self.found.problems.append(self._shelf.problem(self._entry, message, fix))


@lru_cache(maxsize=200_000)
def _is_secret(path: str) -> bool:
    return secrets.is_secret(Path(path))


def _can_be_a_path(text: str) -> bool:
    try:
        return bool(text) and b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _spread(left: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """`**` may also stand for no folder at all."""
    for pattern in list(left):
        while pattern[:1] == ("**",):
            left.add(pattern := pattern[1:])
    return left


def _advance(left: set[tuple[str, ...]], name: str) -> set[tuple[str, ...]]:
    """What is left of a pattern after one more name. As in a shell, only a dot matches a leading dot."""
    hidden = name.startswith(".")
    if () in left and not hidden:
        return left
    rest = set()
    for pattern in filter(None, left):
        if pattern[0] == "**" and not hidden:
            rest.add(pattern)
        elif fnmatchcase(name, pattern[0]) and (not hidden or pattern[0].startswith(".")):
            rest.add(pattern[1:])
    return _spread(rest)
