"""Small versioned JSON files that are the user's own: settings, keys, trust."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolcrib.spec import CribError, Json, Problem
from toolcrib.system.files import read_text, write_atomic

VERSION = 1


def read_json(path: Path) -> Json:
    """The object in a JSON file; a missing or blank file is an empty one."""
    try:
        value = json.loads(read_text(path).rstrip() or "{}") if path.exists() else {}
    except json.JSONDecodeError as error:
        trailing = error.doc[: error.pos].rstrip().endswith(",") and error.doc[error.pos : error.pos + 1] in ("]", "}")
        cause = "a comma before the closing bracket" if trailing else error.msg
        raise CribError(Problem(f"is not valid JSON: {cause}", path, error.lineno)) from None
    if not isinstance(value, dict):
        raise CribError(Problem("must hold a JSON object", path, 1))
    return value


def load(path: Path) -> Json:
    stored = read_json(path)
    if stored.pop("version", VERSION) != VERSION:
        raise CribError(Problem("was written by a newer toolcrib", path, fix="Upgrade toolcrib."))
    return stored


@contextmanager
def editing(path: Path) -> Iterator[Json]:
    """What a file holds, to change in place. Edits made at the same time take turns."""
    from filelock import FileLock

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        stored = load(path)
        yield stored
        text = json.dumps({"version": VERSION, **stored}, indent=2)
        write_atomic(path, text + "\n", private=True)
