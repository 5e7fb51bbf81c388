"""The user's own folders.

Each takes the environment to go by, since the host serves callers whose environments are not its own.
"""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

Env = Mapping[str, str]


def home_dir(env: Env = os.environ) -> Path:
    if home := env.get("HOME"):
        return Path(home)
    import pwd

    return Path(pwd.getpwuid(os.getuid()).pw_dir)


def _xdg(variable: str, default: str, env: Env) -> Path:
    given = env.get(variable, "")
    return _folder(given if given.startswith("/") else f"{env.get('HOME') or home_dir(env)}/{default}")


@lru_cache
def _folder(parent: str) -> Path:
    """Making a Path takes as long as several system calls, and a call asks for these again and again."""
    return Path(parent, "toolcrib")


def config_dir(env: Env = os.environ) -> Path:
    """Settings, keys and trust."""
    return _xdg("XDG_CONFIG_HOME", ".config", env)


def data_dir(env: Env = os.environ) -> Path:
    """The default crib, skills and memory."""
    return _xdg("XDG_DATA_HOME", ".local/share", env)


def state_dir(env: Env = os.environ) -> Path:
    """The log, conversations and long results."""
    return _xdg("XDG_STATE_HOME", ".local/state", env)


def cache_dir(env: Env = os.environ) -> Path:
    """What can be made again."""
    return _xdg("XDG_CACHE_HOME", ".cache", env)
