"""What `.gitignore` and `.ignore` files leave out of a folder of documents."""

import os
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from toolcrib.retrieval import stock
from toolcrib.retrieval.watch import Watch

if TYPE_CHECKING:
    import _globs
else:
    _globs = stock.helper("_globs")

_FILES = (".gitignore", ".ignore")
_NEVER = {"node_modules", "__pycache__"}

Rules = tuple[tuple[str, Callable[[str], bool | None]], ...]
"""Folders, innermost first, each with what its files say of a path in it."""


def above(folder: str, agent_folder: str, watch: Watch) -> Rules:
    """The rules that reach a folder from its repository, or else from the agent's folder."""
    chain = [Path(folder), *Path(folder).parents]
    top = next((parent for parent in chain if os.path.exists(parent / ".git")), Path(agent_folder))
    rules: Rules = ()
    for parent in reversed(chain[1:]):
        if parent.is_relative_to(top):
            # Whoever lists an ignored folder wants it read.
            rules = within(str(parent), _FILES, rules, watch, spared=f"{chain[0].relative_to(parent)}/")
    return rules


def within(folder: str, names: Container[str], outer: Rules, watch: Watch, *, spared: str = "") -> Rules:
    """Add a folder's own rules, but for those that would hide the folder `spared`."""
    lines = []
    for path in (os.path.join(folder, name) for name in _FILES if name in names):
        watch.path(path)
        if os.path.isfile(path):
            with suppress(OSError):
                lines += Path(path).read_text("utf-8-sig", errors="replace").splitlines()
    if spared:
        lines = [line for line in lines if not _globs.gitignore(line)(spared)]
    return ((os.path.join(folder, ""), _globs.gitignore("\n".join(lines))), *outer) if lines else outer


def is_ignored(path: str, is_folder: bool, rules: Rules) -> bool:
    if is_folder and os.path.basename(path) in _NEVER:
        return True
    for folder, judge in rules:
        if (verdict := judge(path[len(folder) :] + "/" * is_folder)) is not None:
            return verdict
    return False
