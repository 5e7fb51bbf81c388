"""Noticing when a crib's sources change."""

import threading
from collections.abc import Iterator
from pathlib import Path

import watchfiles

from toolcrib.crib.locate import LISTS
from toolcrib.crib.shelf import GENERATED

_AT_THE_ROOT = {*LISTS, "mcp.json", "tools", "agents"}


def changes(root: Path, stop: threading.Event | None = None) -> Iterator[None]:
    """Yields once it is watching, and then after each burst of edits to what a build reads."""

    def is_source(_: watchfiles.Change, path: str) -> bool:
        parts = Path(path).relative_to(root).parts
        is_noise = any(part in GENERATED or part.startswith(".") or part.endswith("~") for part in parts)
        return bool(parts) and parts[0] in _AT_THE_ROOT and not is_noise

    while not (stop and stop.is_set()):
        # Not the whole tree: a crib may hold a .venv or a cache with more folders than can be watched.
        folders = _folders(root)
        bursts = watchfiles.watch(
            *folders,
            watch_filter=is_source,
            recursive=False,
            stop_event=stop,
            rust_timeout=200,
            yield_on_timeout=True,
        )
        for number, burst in enumerate(bursts):
            if burst or number == 0:
                yield
            if burst and _folders(root) != folders:
                break


def _folders(root: Path) -> list[Path]:
    return [path for path in (root, root / "tools", root / "agents", *sorted(root.glob("agents/*"))) if path.is_dir()]
