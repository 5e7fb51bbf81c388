"""The folder that an app is served from: the one rule for which of its files a page may see and change."""

import os
from pathlib import Path

from toolcrib.crib.locate import LISTS
from toolcrib.runtime.places import Places, workspace
from toolcrib.spec import CribError, Problem
from toolcrib.system.home import Env
from toolcrib.system.secrets import is_secret

_LONGEST_PATH = 4096


class ServedFolder:
    def __init__(self, path: Path, root: Path, env: Env) -> None:
        self.path, self._root, self._env = path, root, env
        if not workspace(path, env):
            raise CribError(Problem(f"{path} takes in your whole home folder", fix="Give the app a folder of its own."))
        if self._places().is_protected(str(path)):
            message = f"{path} holds secrets, or decides what code runs"
            raise CribError(Problem(message, fix="Give the app a folder of its own."))

    def to_read(self, name: str) -> Path:
        """Where a name leads, links followed. Hidden, secret and protected files are as good as outside."""
        if len(name) > _LONGEST_PATH or "\0" in name or name.encode(errors="replace").decode() != name:
            raise CribError(f"{name[:200]!r} is not a possible path")
        written = Path(os.path.normpath(self.path / name))
        real = Path(os.path.realpath(self.path / name))
        for path in (written, real):
            if not path.is_relative_to(self.path):
                raise CribError(f"{name} is outside the served folder")
            inside = path.relative_to(self.path)
            if any(part.startswith(".") for part in inside.parts) or is_secret(Path(str(inside).lower())):
                raise CribError(f"{name} is hidden or secret")
            if self._places().is_protected(str(path)):
                raise CribError(f"{name} is part of a crib, or of toolcrib")
        return real

    def to_write(self, name: str) -> Path:
        path = self.to_read(name)
        # Any scripts that were written there first would then be its tools.
        if path.name.lower() in LISTS:
            raise CribError(f"{name} would make its folder a crib")
        if path.exists() and not path.is_file():
            raise CribError(f"{name} is not a file")
        return path

    def _places(self) -> Places:
        """Anew each time, since it remembers where links lead."""
        return Places(self._root, self.path, self._env, ())
