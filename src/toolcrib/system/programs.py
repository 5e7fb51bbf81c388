"""Finding programs, without being fooled by a shim that has a program's name."""

import os

from toolcrib.system.home import Env

SHIM = ".toolcrib-shim"
"""The one real file in a crib's `bin/`; each tool's name there is a link to it."""


def split_path(env: Env) -> tuple[list[str], list[str]]:
    """The folders of PATH: those with real programs, and those with shims."""
    programs: list[str] = []
    shims: list[str] = []
    for folder in os.get_exec_path(env):
        (shims if os.access(f"{folder}/{SHIM}", os.F_OK) else programs).append(folder)
    return programs, shims


def which(program: str, env: Env) -> str | None:
    places = [program] if "/" in program else (os.path.join(folder, program) for folder in os.get_exec_path(env))
    for place in places:
        folder = os.path.dirname(place)
        if os.access(place, os.X_OK) and os.path.isfile(place) and not os.access(f"{folder}/{SHIM}", os.F_OK):
            return os.path.abspath(place)
    return None
