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


_OURS = Interpreter(sys.executable, tuple(map(Path, dict.fromkeys([sys.prefix, sys.base_prefix]))))


def interpreter(tool: Tool, site: Site) -> Interpreter:
    if "environment" in tool.details:
        venv = own_environment(tool, site)
        if not is_ready(venv):
            raise CribError(Problem("its dependencies are not installed", tool.source, fix="Run: toolcrib build"))
    else:
        venv = site.root / ".venv"
        if not venv.is_dir() or site.is_stock(tool.source):
            return _OURS
    try:
        return _of_venv(venv, os.stat(f"{venv}/bin/python").st_ino)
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
def _of_venv(venv: Path, inode: int) -> Interpreter:
    """The inode tells apart environments that were made in the same place from different Pythons."""
    program = venv / "bin/python"
    lines = (venv / "pyvenv.cfg").read_text("utf-8", "replace").splitlines()
    homes = [Path(value.strip()) for key, _, value in (line.partition("=") for line in lines) if key.strip() == "home"]
    # The parent of a `bin` is only a prefix if the library is there: it could as well be the user's home.
    bases = [home.parent for home in (*homes, program.resolve().parent) if any(home.parent.glob("lib*/py*/os.py"))]
    return Interpreter(str(program), tuple(dict.fromkeys([venv, *bases])), str(venv))
