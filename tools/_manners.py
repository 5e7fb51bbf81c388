"""What free services ask of their callers: leave time between requests, and don't ask the same thing twice."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from _files import locked, write_atomic

DAY = 24 * 60 * 60


@contextmanager
def turn(host: str, interval: float) -> Iterator[None]:
    """Be this user's only caller of a host, no sooner than `interval` seconds after the last one ended."""
    everyones = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "toolcrib")
    name = Path("turns", quote(host, safe=""))
    with ExitStack() as stack:
        # The user's cache holds across cribs and renamed copies of a tool, but a sandbox allows only the tool's own.
        try:
            stack.enter_context(_paced(everyones / name, interval))
        except OSError:
            stack.enter_context(_paced(_own_cache() / name, interval))
        yield


@contextmanager
def _paced(folder: Path, interval: float) -> Iterator[None]:
    stamp = folder / "last"
    with locked(folder):
        # If the clock was put back, the age is negative.
        time.sleep(min(interval, max(0, interval - _age(stamp))))
        stamp.touch()  # In case this process is killed before it is done.
        try:
            yield
        finally:
            stamp.touch()


def remembered(question: object, ask: Callable[[], Any]) -> Any:
    """The answer that this tool got to the same question in the last day, else a new one. Both must fit in JSON."""
    folder = _own_cache() / "answers-v1"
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


def _own_cache() -> Path:
    return Path(os.environ.get("LLM_TOOL_CACHE_DIR") or os.environ["LLM_AGENT_CACHE_DIR"])


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime if file.exists() else float("inf")
