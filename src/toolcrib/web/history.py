"""One crib's calls, kept in memory so that a long log is read once, and then only as it grows."""

import json
import threading
from collections.abc import Sequence
from itertools import takewhile
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from toolcrib.runtime import logbook
from toolcrib.runtime.log import log_files
from toolcrib.spec import Json
from toolcrib.system.files import modified
from toolcrib.system.home import Env

_PAGE = 100
_BARS = 80
_PREVIEW = 120


class _Call(NamedTuple):
    id: str
    time: str
    tool: str
    front_end: str
    outcome: str
    ms: float
    arguments: Json | str


_fields = itemgetter(*_Call._fields)


class History:
    def __init__(self, root: Path, env: Env) -> None:
        self._root, self._env = str(root), env
        self._calls: list[_Call] = []
        self._newest: Json | None = None
        self._read_at: tuple[int, object] = (0, None)
        self._lock = threading.Lock()

    def mark(self) -> tuple[int, object]:
        """Cheap readings: one that differs once a line is added, and one once the files are rotated."""
        current, *older = log_files(self._env)
        try:
            size = current.stat().st_size
        except OSError:
            size = 0
        return size, modified(older)

    def page(self, tool: str, failed: bool, skip: int) -> Json:
        """Some of the calls that match, newest first, and the shape of them all."""
        calls = [call for call in self._read() if tool in call.tool and not (failed and call.outcome == "ok")]
        size = -(-len(calls) // _BARS) or 1
        return {
            "calls": list(map(_listed, calls[skip : skip + _PAGE])),
            "page_size": _PAGE,
            "all": _summed(calls) if calls else None,
            "bars": [_summed(calls[start : start + size]) for start in range(0, len(calls), size)][::-1],
        }

    def _read(self) -> list[_Call]:
        with self._lock:
            if (mark := self.mark()) == self._read_at:
                return self._calls
            if mark[1] != self._read_at[1]:  # The oldest calls may have left the log.
                self._calls, self._newest = [], None
            known, added = self._newest, []
            entries = takewhile(lambda entry: entry != known, logbook.newest_first(self._env))
            for number, entry in enumerate(entries):
                if number == 0:
                    self._newest = entry
                if entry["event"] == "call" and entry.get("crib") == self._root:
                    added.append(_Call._make(_fields(entry)))
            self._calls, self._read_at = added + self._calls, mark
            return self._calls


def _listed(call: _Call) -> Json:
    return call._asdict() | {"arguments": json.dumps(call.arguments, ensure_ascii=False)[:_PREVIEW]}


def _summed(calls: Sequence[_Call]) -> Json:
    times = sorted([call.ms for call in calls])
    return {
        "time": calls[0].time,
        "calls": len(calls),
        "failed": len(calls) - [call.outcome for call in calls].count("ok"),
        "median_ms": times[len(times) // 2],
        "p95_ms": times[len(times) * 95 // 100],
    }
