"""Reading the log: newest first, as it grows, and in sum."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress

from toolcrib.runtime.log import log_files
from toolcrib.spec import CribError, Json
from toolcrib.system.home import Env


def newest_first(env: Env = os.environ) -> Iterator[Json]:
    for path in log_files(env):
        with suppress(OSError):
            yield from _entries(reversed(path.read_bytes().splitlines()))


def follow(env: Env = os.environ) -> Iterator[Json]:
    """Each entry that is added from now on, across rotations."""
    path, unfinished, is_first = log_files(env)[0], b"", True
    while True:
        with ExitStack() as files, suppress(FileNotFoundError):
            log = files.enter_context(open(path, "rb"))
            log.seek(0, os.SEEK_END if is_first else os.SEEK_SET)
            is_current = True
            while is_current:
                is_current = path.exists() and os.path.samestat(os.fstat(log.fileno()), path.stat())
                time.sleep(0.1)
                *lines, unfinished = (unfinished + log.read()).split(b"\n")
                yield from _entries(lines)
        is_first = False
        time.sleep(0.1)


def find(entry_id: str, env: Env = os.environ) -> Json:
    """The call with this id, or the newest one for "last"."""
    for entry in newest_first(env):
        if entry["event"] == "call" and entry_id in ("last", entry["id"]):
            return entry
    raise CribError(f"the log has no call {entry_id}")


def summarise(entries: Iterable[Json]) -> list[Json]:
    """Counts and latency by tool, the most called first."""
    calls: dict[str, list[Json]] = defaultdict(list)
    for entry in entries:
        if entry["event"] == "call":
            calls[entry["tool"]].append({"ms": entry["ms"], "failed": entry["outcome"] != "ok"})
    rows = []
    for tool, made in sorted(calls.items(), key=lambda item: -len(item[1])):
        times = sorted(call["ms"] for call in made)
        latency = {"median_ms": times[len(times) // 2], "p95_ms": times[len(times) * 95 // 100], "max_ms": times[-1]}
        rows.append({"tool": tool, "calls": len(made), "failed": sum(call["failed"] for call in made), **latency})
    return rows


def _entries(lines: Iterable[bytes]) -> Iterator[Json]:
    for line in lines:
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        if isinstance(entry, dict) and "event" in entry:
            yield entry
