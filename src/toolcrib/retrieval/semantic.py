"""Ranking by meaning."""

import sqlite3
from collections.abc import Callable

from toolcrib.spec import Problem
from toolcrib.system.home import Env


def embed_all(db: sqlite3.Connection, env: Env, progress: Callable[[int, int], None]) -> list[Problem]:
    return []
