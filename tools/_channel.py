"""A tool's line back to the call that started it. A script that is run by hand has none, and nobody to ask."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")

_BATCH = 256


def ask(op: str, **fields: object) -> dict[str, Any]:
    """Send one request and wait for its reply, which is empty when there is no channel."""
    if not (number := os.environ.get("TOOLCRIB_CHANNEL")):
        return {}
    with open(int(number), "wb", closefd=False) as outgoing:
        outgoing.write(json.dumps({"op": op, **fields}).encode() + b"\n")
    with open(int(number), "rb", closefd=False) as incoming:
        reply: dict[str, Any] = json.loads(incoming.readline() or '{"error": "The call has ended."}')
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply


def confirm(diff: str) -> None:
    """Show what is about to change, and return once it is approved. For a tool tagged `@meta confirm diff`."""
    ask("confirm", diff=diff)


def will_edit(path: os.PathLike[str] | str) -> None:
    """Say that a file is about to be written, made or removed, so that it can be undone."""
    ask("edit", path=os.path.abspath(path))


def refused(paths: Iterable[str]) -> set[str]:
    """Those of the paths that this call may not touch: secrets, and whatever lies outside what was approved."""
    return {path for batch in _batches(paths) for path in ask("paths", paths=batch).get("refused", ())}


def allowed(items: Iterable[T], path: Callable[[T], str] = str) -> Iterator[T]:
    """The items that this call may touch. They are judged as they are needed, so stopping early saves the rest."""
    for batch in _batches(items):
        barred = refused(map(path, batch))
        yield from (item for item in batch if path(item) not in barred)


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, _BATCH)):
        yield batch
