"""What `.gitignore` and `.ignore` files leave out of a folder of documents."""

import os
import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from toolcrib.retrieval.watch import Watch

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_FILES = (".gitignore", ".ignore")
_NEVER = {"node_modules", "__pycache__"}

Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]
"""Folders and their patterns, innermost first."""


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
    if not lines:
        return outer
    from pathspec import GitIgnoreSpec

    def applies(line: str) -> bool:
        with suppress(ValueError, re.error):  # Git, too, passes over a line that makes no sense.
            pattern = GitIgnoreSpec.from_lines([line])
            return not (spared and pattern.match_file(spared))
        return False

    return ((os.path.join(folder, ""), GitIgnoreSpec.from_lines(filter(applies, lines))), *outer)


def is_ignored(path: str, is_folder: bool, rules: Rules) -> bool:
    if is_folder and os.path.basename(path) in _NEVER:
        return True
    for folder, patterns in rules:
        verdict = patterns.check_file(path[len(folder) :] + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
