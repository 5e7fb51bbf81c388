"""A tool's line back to the call that started it. One that is run by hand or in a container has none."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")

_BATCH = 256
_UNANSWERED = 64
"""Few enough requests that their replies fit in the socket while we are still writing."""


def ask(op: str, **fields: object) -> dict[str, Any]:
    """Send one request and wait for its reply, which is empty when there is no channel."""
    return _exchange([{"op": op, **fields}])[0]


def confirm(diff: str) -> None:
    """Show what is about to change, and return once it is approved. For a tool tagged `@meta confirm diff`."""
    ask("confirm", diff=diff)


def will_edit(*paths: os.PathLike[str] | str) -> None:
    """Say that files are about to be written, made or removed, so that it can be undone."""
    for batch in _batches(paths, _UNANSWERED):
        _exchange([{"op": "edit", "path": os.path.abspath(path)} for path in batch])


def refused(paths: Iterable[str], named: os.PathLike[str] | str) -> set[str]:
    """Those of the paths, found under the one that the call named, that it may not touch, such as secrets."""
    if not os.environ.get("TOOLCRIB_CHANNEL"):
        # In a container there is nobody to ask, but all such paths are mounted read-only.
        return set() if _is_read_only(named) else set(filter(_is_read_only, paths))
    return {path for batch in _batches(paths) for path in ask("paths", paths=batch).get("refused", ())}


def allowed(paths: Iterable[str], named: os.PathLike[str]) -> Iterator[str]:
    """The others. They are judged as they are needed, so stopping early saves the rest."""
    for batch in _batches(paths):
        barred = refused(batch, named)
        yield from (path for path in batch if path not in barred)


def _is_read_only(path: os.PathLike[str] | str) -> bool:
    return os.path.exists(path) and bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def _exchange(requests: list[dict[str, object]]) -> list[dict[str, Any]]:
    if not (number := os.environ.get("TOOLCRIB_CHANNEL")):
        return [{} for _ in requests]
    with open(int(number), "wb", closefd=False) as outgoing:
        outgoing.writelines(json.dumps(request).encode() + b"\n" for request in requests)
    with open(int(number), "rb", closefd=False) as incoming:
        replies = [json.loads(incoming.readline() or '{"error": "The call has ended."}') for _ in requests]
    for reply in replies:
        if "error" in reply:
            raise RuntimeError(reply["error"])
    return replies


def _batches(items: Iterable[T], size: int = _BATCH) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
