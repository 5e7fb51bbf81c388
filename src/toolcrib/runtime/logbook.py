"""Reading the log: newest first, as it grows, and in sum."""

import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress

from toolcrib.runtime.log import VERSION, log_files
from toolcrib.spec import CribError, Json
from toolcrib.system.home import Env

_MODEL_EVENTS = {"model": "replies", "error": "errors", "compaction": "compactions"}
_TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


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


def usage(entries: Iterable[Json], cost: Callable[[Json], float | None]) -> list[Json]:
    """Tokens, cost, compactions and errors by model, the most asked first. `unpriced` replies add no cost."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    costs: dict[str, list[float]] = defaultdict(list)
    for entry in entries:
        if column := _MODEL_EVENTS.get(entry["event"]):
            counts[entry["model"]].update({column: 1, **{name: entry.get(name, 0) for name in _TOKENS}})
        if entry["event"] == "model" and (dollars := cost(entry)) is not None:
            costs[entry["model"]].append(dollars)
    return [
        {
            "model": model,
            **{name: counted[name] for name in (*_MODEL_EVENTS.values(), *_TOKENS)},
            "cost_usd": round(sum(costs[model]), 6) if costs[model] else None,
            "unpriced": counted["replies"] - len(costs[model]),
        }
        for model, counted in sorted(counts.items(), key=lambda item: -item[1]["replies"])
    ]


def _entries(lines: Iterable[bytes]) -> Iterator[Json]:
    """A line that is damaged, or of a later version, is passed over."""
    decode = json.JSONDecoder().raw_decode  # Half the time of `json.loads`, over many short lines.
    for line in lines:
        try:
            entry, _ = decode(line.decode())
        except ValueError:
            continue
        if isinstance(entry, dict) and entry.get("v") == VERSION:
            yield entry
