"""AIChat, whose functions folder becomes a link to the crib's view."""

import os
import shlex
import sys
from pathlib import Path

from toolcrib.crib.outputs import VIEW, link_target
from toolcrib.spec import CribError, Problem
from toolcrib.system.home import Env, home_dir
from toolcrib.system.programs import which


def link(root: Path, env: Env) -> str:
    folder, view = _functions_dir(env), root / VIEW
    if folder.resolve() in (view, root) and not (folder.is_symlink() and folder.resolve() == root):
        return f"AIChat already uses {root}."
    # A link to this crib's root, as llm-functions makes, or to a view that has gone, holds nothing to lose.
    if folder.resolve() == root or (_is_ours(folder) and not folder.exists()):
        folder.unlink()
    elif folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()
    elif os.path.lexists(folder):
        way_out = "Run `toolcrib unlink aichat` first" if _is_ours(folder) else "Move it away"
        fix = f"{way_out}, or leave it and set AICHAT_FUNCTIONS_DIR={shlex.quote(str(view))}"
        target = f" (a link to {link_target(folder)})" if folder.is_symlink() else ""
        raise CribError(Problem(f"AIChat already has a functions folder here{target}", folder, fix=fix))
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.symlink_to(view)
    return f"Linked {folder}. Try: aichat --role %functions% 'What time is it?'"


def unlink(root: Path, env: Env) -> str:
    folder = _functions_dir(env)
    if not _is_ours(folder):
        return f"{folder} is not a link that toolcrib made, so it stays as it is."
    folder.unlink()
    return f"Removed the link {folder}."


def check(root: Path, env: Env) -> list[Problem]:
    folder = _functions_dir(env)
    if folder.resolve() in (root, root / VIEW) or not (which("aichat", env) or _is_ours(folder)):
        return []
    state = f"uses {folder.resolve()}, and not this crib" if folder.exists() else "is not linked to any crib"
    first = "`toolcrib unlink aichat`, then " * (_is_ours(folder) and folder.exists())
    return [Problem(f"AIChat {state}", fix=f"To give it this crib, run {first}`toolcrib link aichat`.", warning=True)]


def _is_ours(folder: Path) -> bool:
    return (link_target(folder) or "").endswith(f"/{VIEW}")


def _functions_dir(env: Env) -> Path:
    """Worked out as AIChat does, since `aichat --info` fails until AIChat has been set up."""
    if given := env.get("AICHAT_FUNCTIONS_DIR"):
        return Path(given).absolute()
    usual = home_dir(env) / ("Library/Application Support" if sys.platform == "darwin" else ".config")
    config = env.get("AICHAT_CONFIG_DIR") or Path(env.get("XDG_CONFIG_HOME") or usual, "aichat")
    return Path(config, "functions").absolute()
