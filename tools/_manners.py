"""What free services ask of their callers: leave time between requests, and don't ask the same thing twice."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from _files import locked, write_atomic

DAY = 24 * 60 * 60


@contextmanager
def turn(host: str, interval: float) -> Iterator[None]:
    """Be this user's only caller of a host, no sooner than `interval` seconds after the last one ended.

    The stamp is in the user's cache, not the tool's, so that it holds across cribs and renamed copies of a tool.
    """
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    stamp = Path(cache, "toolcrib", "turns", quote(host, safe=""), "last")
    with locked(stamp.parent):
        # If the clock was put back, the age is negative.
        time.sleep(min(interval, max(0, interval - _age(stamp))))
        stamp.touch()  # In case this process is killed before it is done.
        try:
            yield
        finally:
            stamp.touch()


def remembered(question: object, ask: Callable[[], Any]) -> Any:
    """The answer that this tool got to the same question in the last day, else a new one. Both must fit in JSON."""
    folder = Path(os.environ["LLM_TOOL_CACHE_DIR"], "answers-v1")
    file = folder / hashlib.sha256(json.dumps(question).encode()).hexdigest()
    with locked(folder):
        if _age(file) < DAY:
            with suppress(ValueError):
                return json.loads(file.read_bytes())
        answer = ask()
        for old in folder.iterdir():
            if _age(old) >= DAY:
                old.unlink()
        write_atomic(file, json.dumps(answer).encode())
        return answer


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime if file.exists() else float("inf")
