"""Finding programs, without being fooled by a shim that has a program's name."""

import os

from toolcrib.system.home import Env

SHIM = ".toolcrib-shim"
"""The one real file in a crib's `bin/`; each tool's name there is a link to it."""


def _folders(env: Env) -> list[str]:
    # Not `os.get_exec_path`, which changes the warning filters, and so is not safe on threads.
    return env.get("PATH", os.defpath).split(os.pathsep)


def split_path(env: Env) -> tuple[list[str], list[str]]:
    """The folders of PATH: those with real programs, and those with shims."""
    programs: list[str] = []
    shims: list[str] = []
    for folder in _folders(env):
        (shims if os.access(f"{folder}/{SHIM}", os.F_OK) else programs).append(folder)
    return programs, shims


def which(program: str, env: Env) -> str | None:
    places = [program] if "/" in program else (os.path.join(folder, program) for folder in _folders(env))
    for place in places:
        folder = os.path.dirname(place)
        if os.access(place, os.X_OK) and os.path.isfile(place) and not os.access(f"{folder}/{SHIM}", os.F_OK):
            return os.path.abspath(place)
    return None
