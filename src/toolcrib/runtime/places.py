"""Which paths a call may touch without a person's word."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from toolcrib.crib.locate import LISTS, is_crib
from toolcrib.system import door, home
from toolcrib.system.files import STOCK, modified
from toolcrib.system.home import Env
from toolcrib.system.origins import PINS
from toolcrib.system.secrets import is_secret_name

CRIB_PARTS = {
    *LISTS,
    *("tools", "agents", "utils", "bin", "build", "functions.json", "mcp.json", PINS),
    *(".venv", "node_modules", "package.json"),
}
"""What decides, in a crib, which code runs."""

_POWERFUL = {".git", ".agents", ".llmtune", ".toolcrib"}


def workspace(folder: Path, env: Env) -> Path | None:
    """The working folder, unless it takes in the whole of the home folder."""
    return None if home.home_dir(env).resolve().is_relative_to(folder) else folder


def own_folders(env: Env) -> list[str]:
    """Where toolcrib keeps trust, keys, skills, logs and sockets."""
    folders = (home.config_dir(env), home.data_dir(env), home.state_dir(env), home.cache_dir(env), door.folder(env))
    return [os.path.realpath(folder) for folder in folders if folder]


def linked_parts(root: Path) -> list[str]:
    """Where a crib's scripts and other parts really are, for those that are links."""
    links = [path for name in (".env", *CRIB_PARTS) if os.path.islink(path := f"{root}/{name}")]
    folders = [f"{root}/tools", f"{root}/agents"]
    for folder in folders:
        found, inner = _links_and_folders(folder, *modified([folder]))
        links += found
        folders += inner if folder == f"{root}/agents" else ()
    return [os.path.realpath(link) for link in links]


@lru_cache(maxsize=256)
def _links_and_folders(folder: str, reading: object) -> tuple[list[str], list[str]]:
    with suppress(OSError), os.scandir(folder) as found:
        entries = list(found)
        return [entry.path for entry in entries if entry.is_symlink()], [e.path for e in entries if e.is_dir()]
    return [], []


def is_protected_name(name: str, in_crib: bool) -> bool:
    # Lower case, since `.GIT` is `.git` on a Mac.
    return name.lower() in _POWERFUL or is_secret_name(name) or (in_crib and name.lower() in CRIB_PARTS)


class Places:
    """The judge of one call's paths. It remembers each folder that it has looked at, for tools that walk many."""

    def __init__(
        self, root: Path, folder: Path, env: Env, allowed: Iterable[str], *, guards_hidden: bool = False
    ) -> None:
        self._root, self._folder, self._home = str(root), str(folder), str(home.home_dir(env))
        self.workspace = workspace(folder, env)
        self._allowed, self._guards_hidden = list(allowed), guards_hidden
        self._protected = {
            *own_folders(env),
            *linked_parts(root),
            *(str(Path(__file__).parent.parent), f"{STOCK}/tools", f"{STOCK}/agents"),
        }
        self._real_folder = cache(os.path.realpath)
        self._is_crib = cache(is_crib)
        self._folder_guard = cache(self._guard)

    def meanings(self, text: str) -> list[str]:
        """Each place that a tool might take the text to mean: with `~` expanded or not, and links followed or not."""
        spellings = [text]
        if text.startswith("~"):
            user, _, rest = text.partition("/")
            spellings.append(os.path.join(self._home if user == "~" else os.path.expanduser(user), rest.lstrip("/")))
        places = []
        for path in (os.path.join(self._folder, spelling) for spelling in spellings):
            parent, name = os.path.split(path)
            if name in ("", ".", ".."):
                places.append(self._real_folder(path))
            else:
                places.append(entry := os.path.join(self._real_folder(parent), name))
                places += [os.path.realpath(entry)] if os.path.islink(entry) else []
            if ".." in path:
                # Some tools tidy the path first, and so never pass through the link that `..` would leave.
                places.append(os.path.realpath(os.path.normpath(path)))
        return list(dict.fromkeys(places))

    def outside(self, text: str) -> list[str]:
        """The places meant by this text that need a person's word."""
        if "\0" in text:
            return [text]
        return [place for place in self.meanings(text) if not self._is_open(place)]

    def allow(self, places: Iterable[str]) -> None:
        self._allowed += places

    def is_protected(self, place: str) -> bool:
        return self._guard(place) is not None

    def _is_open(self, place: str) -> bool:
        # Allowing a folder does not allow the protected files in it, unless it is itself one, or lies in one.
        guard = self._guard(place)
        if guard is None and self.workspace and _within(place, self._folder):
            return True
        return any(_within(place, allowed) and (not guard or _within(allowed, guard)) for allowed in self._allowed)

    def _guard(self, place: str) -> str | None:
        """The nearest protected file or folder that is, or holds, this place."""
        parent, name = os.path.split(place)
        if not name:
            return None
        if self._guards_hidden and (name[0] == "." or name.lower() == "mcp.json") and _within(parent, self._folder):
            return place
        in_crib = name.lower() in CRIB_PARTS and (parent == self._root or self._is_crib(parent))
        return place if place in self._protected or is_protected_name(name, in_crib) else self._folder_guard(parent)


def _within(place: str, folder: str) -> bool:
    return place == folder or place.startswith(folder.rstrip("/") + "/")
