"""What a sandboxed tool can see and write, whichever program makes the sandbox."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from toolcrib.crib.locate import is_crib
from toolcrib.languages import Launch, Site
from toolcrib.runtime.caller import Caller
from toolcrib.runtime.places import Places, is_protected_name, linked_parts, own_folders, workspace
from toolcrib.spec import Tool
from toolcrib.system.files import STOCK
from toolcrib.system.home import home_dir
from toolcrib.system.secrets import is_secret_name

Access = Literal["read", "write", "hide"]


class Mount(NamedTuple):
    path: str
    access: Access


class Layout:
    def __init__(self, tool: Tool, launch: Launch, site: Site, caller: Caller, scratch: Path) -> None:
        self._tool, self._launch, self._site, self._caller, self._scratch = tool, launch, site, caller, scratch
        self._folder = workspace(caller.folder, caller.env)
        self._cribs = {str(site.root)}
        closed: list[str] = []
        self._protected = {path: _identity(path) for path in self._find_protected(closed.append, learn_cribs=True)}
        self._closed = {path: _identity(path) for path in closed}
        """Folders that cannot be looked into. They are hidden, since a tool could change their modes."""

    def mounts(self) -> list[Mount]:
        """Outermost first. Where two name the same path, the later in this list's making wins."""
        root, env = self._site.root, self._caller.env
        places = Places(root, self._caller.folder, env, ())
        code = [root / name for name in ("tools", "agents", "utils")] + [STOCK / "tools", STOCK / "agents"]
        readable = [*code, *self._launch.reads]
        readable += (Path(path) for path in linked_parts(root) if path != os.path.realpath(root / ".env"))
        access: dict[str, Access] = dict.fromkeys([str(home_dir(env).resolve()), *own_folders(env)], "hide")
        if self._folder:
            access[str(self._folder)] = "read" if places.is_protected(str(self._folder)) else "write"
        for path in filter(os.path.exists, map(str, readable)):
            # An interpreter in ~/bin has the home folder as its prefix; that must not unhide it.
            if not (access.get(path) == "hide" or home_dir(env).is_relative_to(path) or path == str(self._folder)):
                access[path] = "read"
        secrets = [str(root / name) for name in (".env", "mcp.json")]
        secrets += (path for folder in code[:2] for path in _walk(str(folder), set(), False))
        for path in [*self._protected, *filter(os.path.exists, secrets)]:
            name, real = os.path.basename(path), os.path.realpath(path)
            if is_secret_name(name) or name == "mcp.json":
                access[real] = "hide"
            elif self._folder and Path(real).is_relative_to(self._folder) and access.get(real) != "hide":
                access[real] = "read"
        access |= dict.fromkeys(self._closed, "hide")
        for name in ("LLM_TOOL_CACHE_DIR", "LLM_AGENT_CACHE_DIR"):
            if cache := self._site.env.get(name):
                os.makedirs(cache, exist_ok=True)
                access.setdefault(str(root / "cache"), "read" if self._is_inside(root) else "hide")
                access[cache] = "write"
        access[str(self._scratch)] = "write"
        access.pop("/", None)
        return [Mount(*item) for item in sorted(access.items()) if os.path.exists(item[0])]

    def set_aside_new(self) -> list[str]:
        """Rename protected files that the tool made. A file that does not exist yet cannot be mounted read-only."""
        before, renamed = {*self._protected.values(), *self._closed.values()}, []

        def reopen(folder: str) -> None:
            with suppress(OSError):
                if _identity(folder) not in before:
                    os.chmod(folder, os.stat(folder).st_mode | stat.S_IRWXU)

        for path in list(self._find_protected(reopen, learn_cribs=False)):
            if _identity(path) not in before:
                reopen(os.path.dirname(path))
                with suppress(FileNotFoundError):
                    os.rename(path, new := f"{path}.from-sandbox-{os.urandom(3).hex()}")
                    renamed.append(new)
        return renamed

    def _is_inside(self, path: Path) -> bool:
        return self._folder is not None and path.is_relative_to(self._folder)

    def _find_protected(self, on_closed: Callable[[str], None], *, learn_cribs: bool) -> Iterator[str]:
        return _walk(str(self._folder), self._cribs, learn_cribs, on_closed) if self._folder else iter(())


def _walk(
    top: str, cribs: set[str], learn_cribs: bool, on_closed: Callable[[str], None] = lambda _: None
) -> Iterator[str]:
    """The protected files and folders below `top`. Installed packages hold many a harmless `.pem`, so are passed by."""
    folders = [top]
    while folders:
        if not os.access(folder := folders.pop(), os.R_OK | os.X_OK):
            on_closed(folder)
        with suppress(OSError), os.scandir(folder) as found:
            entries = list(found)
            if learn_cribs and any(entry.name.endswith("s.txt") for entry in entries) and is_crib(folder):
                cribs.add(folder)
            for entry in entries:
                if is_protected_name(entry.name, folder in cribs):
                    yield entry.path
                elif entry.is_dir(follow_symlinks=False) and entry.name not in ("node_modules", "site-packages"):
                    folders.append(entry.path)


def _identity(path: str) -> object:
    """A name in a folder. What had that name was mounted, so only the user can have replaced it; but a link was not."""
    with suppress(OSError):
        folder, name = os.path.split(path)
        return os.stat(folder).st_ino, name, os.path.islink(path) and os.readlink(path)
    return None
