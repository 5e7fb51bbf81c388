"""What a person has allowed for good. It lives in their own configuration, never in a crib."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

from toolcrib.spec import Tool
from toolcrib.system import store
from toolcrib.system.home import Env, config_dir
from toolcrib.system.origins import is_added

Kind = Literal["tools", "paths"]


class Trust(NamedTuple):
    tools: tuple[str, ...]
    paths: tuple[str, ...]

    def allows(self, tool: Tool) -> bool:
        # A stranger's agent must not inherit trust by giving a function a trusted tool's name.
        names = [tool.label] if is_added(tool.source) else [tool.label, tool.name]
        return any(fnmatchcase(name, pattern) for pattern in self.tools for name in names)

    def allows_path(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder) for folder in self.paths)


def stored(root: Path, env: Env = os.environ) -> Trust:
    mine = store.load(config_dir(env) / "trust.json").get("cribs", {}).get(str(root), {})
    return Trust(tuple(mine.get("tools", ())), tuple(mine.get("paths", ())))


def load(root: Path, env: Env = os.environ, patterns: Iterable[str] = ()) -> Trust:
    """The stored trust for a crib, with that of `--trust` and TOOLCRIB_TRUST."""
    kept = stored(root, env)
    given = ",".join([*patterns, env.get("TOOLCRIB_TRUST", "")]).split(",")
    return kept._replace(tools=(*kept.tools, *filter(None, map(str.strip, given))))


def change(
    root: Path, kind: Kind, *, add: Iterable[str] = (), remove: Iterable[str] = (), env: Env = os.environ
) -> None:
    with store.editing(config_dir(env) / "trust.json") as everything:
        mine = everything.setdefault("cribs", {}).setdefault(str(root), {})
        mine[kind] = sorted({*mine.get(kind, ()), *add} - set(remove))
