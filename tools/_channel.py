"""A tool's line back to the call that started it. A script that is run by hand has none, and nobody to ask."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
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


def refused(paths: Iterable[str]) -> set[str]:
    """Those of the paths that this call may not touch: secrets, and whatever lies outside what was approved."""
    return {path for batch in _batches(paths) for path in ask("paths", paths=batch).get("refused", ())}


def allowed(items: Iterable[T], path: Callable[[T], str] = str) -> Iterator[T]:
    """The items that this call may touch. They are judged as they are needed, so stopping early saves the rest."""
    for batch in _batches(items):
        barred = refused(map(path, batch))
        yield from (item for item in batch if path(item) not in barred)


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
