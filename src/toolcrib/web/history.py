"""One crib's calls, kept in memory so that a long log is read once, and then only as it grows."""

import json
import threading
from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from toolcrib.runtime import logbook
from toolcrib.runtime.log import log_files
from toolcrib.spec import Json
from toolcrib.system.home import Env

_MOST_CALLS = 300_000
"""About what the log's four files hold."""
_PAGE = 100
_BARS = 80
_FIELDS = ("id", "time", "tool", "front_end", "outcome", "ms")


class History:
    def __init__(self, root: Path, env: Env) -> None:
        self._root, self._env = str(root), env
        self._calls: deque[Json] = deque(maxlen=_MOST_CALLS)
        self._newest: Json | None = None
        self._lock = threading.Lock()

    def mark(self) -> tuple[int, int] | None:
        """A cheap reading that differs once a line is added."""
        try:
            found = log_files(self._env)[0].stat()
        except OSError:
            return None
        return found.st_ino, found.st_size

    def page(self, tool: str, failed: bool, skip: int) -> Json:
        """Some of the calls that match, newest first, and the shape of them all."""
        calls = [call for call in self._read() if tool in call["tool"] and not (failed and call["outcome"] == "ok")]
        size = -(-len(calls) // _BARS) or 1
        return {
            "calls": calls[skip : skip + _PAGE],
            "page_size": _PAGE,
            "all": _summed(calls) if calls else None,
            "bars": [_summed(calls[start : start + size]) for start in range(0, len(calls), size)][::-1],
        }

    def _read(self) -> list[Json]:
        with self._lock:
            known, added = self._newest, []
            entries = takewhile(lambda entry: entry != known, logbook.newest_first(self._env))
            for number, entry in enumerate(entries):
                if number == 0:
                    self._newest = entry
                if entry["event"] == "call" and entry.get("crib") == self._root:
                    preview = json.dumps(entry["arguments"], ensure_ascii=False)[:120]
                    added.append({name: entry[name] for name in _FIELDS} | {"arguments": preview})
            self._calls.extendleft(reversed(added))
            return list(self._calls)


def _summed(calls: Sequence[Json]) -> Json:
    times = sorted(call["ms"] for call in calls)
    return {
        "time": calls[0]["time"],
        "calls": len(calls),
        "failed": sum(call["outcome"] != "ok" for call in calls),
        "median_ms": times[len(times) // 2],
        "p95_ms": times[len(times) * 95 // 100],
    }
