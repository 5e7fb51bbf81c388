"""What a person has allowed for good. It lives in their own configuration, never in a crib."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, NamedTuple

from toolcrib.spec import CribError, Problem, Tool
from toolcrib.system import store
from toolcrib.system.home import Env, config_dir
from toolcrib.system.origins import in_added_agent, is_added

Kind = Literal["tools", "paths"]


class Trust(NamedTuple):
    root: Path
    tools: tuple[str, ...]
    paths: tuple[str, ...]
    given: tuple[str, ...] = ()
    """Patterns for this run alone."""

    def allows(self, tool: Tool) -> bool:
        names, patterns = [tool.label, tool.name], self.tools
        if is_added(tool.source) or in_added_agent(self.root, tool):
            # A stranger picks the names, and must not inherit trust that was meant for other tools.
            names, patterns = names[:1], tuple(p for p in patterns if p.split(":")[0] == (tool.agent or tool.name))
        return any(fnmatchcase(name, pattern) for pattern in (*patterns, *self.given) for name in names)

    def allows_path(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder) for folder in self.paths)


def stored(root: Path, env: Env = os.environ) -> Trust:
    path = config_dir(env) / "trust.json"
    cribs = store.load(path).get("cribs", {})
    mine = cribs.get(str(root), {}) if isinstance(cribs, dict) else None
    lists: list[Any] = [mine.get(kind, []) for kind in ("tools", "paths")] if isinstance(mine, dict) else [None]
    if not all(isinstance(words, list) and all(isinstance(word, str) for word in words) for words in lists):
        shape = '{"cribs": {FOLDER: {"tools": [PATTERN, ...], "paths": [PATH, ...]}}}'
        raise CribError(Problem(f"is not of the form {shape}", path, fix="Mend it, or delete it."))
    return Trust(root, tuple(lists[0]), tuple(lists[1]))


def load(root: Path, env: Env = os.environ, patterns: Iterable[str] = ()) -> Trust:
    """The stored trust for a crib, with that of `--trust` and TOOLCRIB_TRUST."""
    return stored(root, env)._replace(given=split([*patterns, env.get("TOOLCRIB_TRUST", "")]))


def split(words: Iterable[str]) -> tuple[str, ...]:
    """Patterns, of which a word may hold several with commas between."""
    return tuple(filter(None, map(str.strip, ",".join(words).split(","))))


def change(
    root: Path, kind: Kind, *, add: Iterable[str] = (), remove: Iterable[str] = (), env: Env = os.environ
) -> None:
    with store.editing(config_dir(env) / "trust.json") as everything:
        mine = everything.setdefault("cribs", {}).setdefault(str(root), {})
        mine[kind] = sorted({*mine.get(kind, ()), *add} - set(remove))
