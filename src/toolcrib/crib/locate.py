"""Which crib is meant, and whether this user has ever chosen to run it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from toolcrib.crib import manifest
from toolcrib.crib.built import Crib
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import digest, stage
from toolcrib.system.home import Env, data_dir, state_dir
from toolcrib.system.programs import SHIM

LISTS = ("tools.txt", "agents.txt")


class Location(NamedTuple):
    root: Path
    stumbled_on: bool = False
    """It was found by looking upward, so it may be a stranger's."""


def is_crib(folder: str | Path) -> bool:
    has_list = any(os.path.lexists(f"{folder}/{name}") for name in LISTS)
    return has_list and not (os.path.exists(f"{folder}/index.yaml") and Path(folder).parent.name == "agents")


def default_root(env: Env = os.environ) -> Path:
    return (data_dir(env) / "crib").resolve()


def locate(given: str | Path | None = None, env: Env = os.environ) -> Location:
    """The folder given, else TOOLCRIB_DIR, else the nearest crib upward, else the user's default one."""
    if given := given or env.get("TOOLCRIB_DIR"):
        root = Path(given).expanduser().resolve()
        if not (is_crib(root) or (root / "mcp.json").exists()):
            message = "is not a crib: it has no tools.txt" if root.is_dir() else "is not a folder"
            raise CribError(Problem(message, root, fix=f"Make a crib there with `toolcrib init {given}`."))
        return Location(root)
    here = Path.cwd()
    for folder in (here, *here.parents):
        if is_crib(folder) or (folder / "bin" / SHIM).exists():
            return Location(folder, stumbled_on=folder != default_root(env))
    return Location(default_root(env))


def open_crib(given: str | Path | None = None, env: Env = os.environ) -> Crib:
    """The built crib that is meant. The default one is made on first use."""
    root, stumbled_on = locate(given, env)
    if root == default_root(env) and not (root / manifest.PATH).exists():
        from toolcrib.crib.build import build
        from toolcrib.crib.scaffold import init

        init(root)
        if (plan := build(root, env)).failed:
            raise CribError(*plan.problems)
    crib = Crib(root)
    if stumbled_on and digest(crib.manifest) not in _builds(root, env):
        raise CribError(f"{root} was not built here by you: if you trust its scripts, run `toolcrib build` there")
    return crib


def is_vouched_for(location: Location, env: Env = os.environ) -> bool:
    """Whether the user has named this crib, or has ever built it."""
    return not location.stumbled_on or bool(_builds(location.root, env))


def record_build(root: Path, built: bytes, env: Env) -> None:
    """Remember that this user made this build. The one before stays too, in case this one is cut short."""
    before, new = _builds(root, env), digest(built)
    kept = before if before[-1:] == [new] else [*before[-1:], new]
    with suppress(OSError):
        stage(record_of(root, env), "\n".join(kept).encode()).replace(record_of(root, env))


def record_of(root: Path, env: Env) -> Path:
    """Each build writes this anew, even one that changes nothing."""
    return state_dir(env) / "built" / digest(bytes(root))


def _builds(root: Path, env: Env) -> list[str]:
    try:
        return record_of(root, env).read_text().split()
    except OSError:
        return []
