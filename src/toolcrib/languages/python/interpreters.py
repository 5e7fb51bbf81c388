"""Which Python runs a tool: its own environment's, the crib's `.venv`, or ours."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from toolcrib.languages import Site
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.system.home import cache_dir

READY = "toolcrib-ready"


class Interpreter(NamedTuple):
    program: str
    prefixes: tuple[Path, ...]
    venv: str = ""
    """The environment to activate for the tool."""


def interpreter(tool: Tool, site: Site) -> Interpreter:
    if "environment" in tool.details:
        venv = own_environment(tool, site)
        if not is_ready(venv):
            raise CribError(Problem("its dependencies are not installed", tool.source, fix="Run: toolcrib build"))
    else:
        venv = site.root / ".venv"
        if not venv.is_dir() or site.is_stock(tool.source):
            return Interpreter(sys.executable, _prefixes(sys.executable, 0))
    program = f"{venv}/bin/python"
    try:
        return Interpreter(program, _prefixes(program, os.stat(program).st_ino), str(venv))
    except OSError:
        fix = "Make it again with `python3 -m venv --clear`, and install its packages; or remove it."
        raise CribError(Problem("has no working bin/python", venv, fix=fix)) from None


def own_environment(tool: Tool, site: Site) -> Path:
    """Where a PEP 723 block is installed. Tools that ask for the same things share one."""
    return cache_dir(site.env).joinpath("python", tool.details["environment"]["key"])


def is_ready(venv: Path) -> bool:
    # The link dangles once the Python that it was made from is removed.
    return os.path.exists(f"{venv}/{READY}") and os.path.exists(f"{venv}/bin/python")


@lru_cache(maxsize=256)
def _prefixes(program: str, inode: int) -> tuple[Path, ...]:
    """A Python's environment and installation. The inode tells apart two that were made in the same place."""
    config = Path(program).parent.with_name("pyvenv.cfg")
    venvs, bins = [], [Path(program).resolve().parent]
    if config.exists():
        venvs.append(config.parent)
        settings = (line.partition("=") for line in config.read_text("utf-8", "replace").splitlines())
        bins += [Path(value.strip()) for key, _, value in settings if key.strip() == "home"]
    # The parent of a `bin` is only a prefix if the library is there: it could as well be the user's home.
    return tuple(dict.fromkeys([*venvs, *(each.parent for each in bins if _has_library(each.parent))]))


def _has_library(prefix: Path) -> bool:
    return os.path.isdir(f"{prefix}/lib") and any(
        name.startswith(("python3", "pypy3")) and os.path.isdir(f"{prefix}/{lib}/{name}/encodings")
        for name in os.listdir(f"{prefix}/lib")
        for lib in ("lib", "lib64")
    )
