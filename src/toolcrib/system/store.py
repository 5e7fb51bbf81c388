"""Small versioned JSON files that are the user's own: settings, keys, trust."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolcrib.spec import CribError, Json, Problem
from toolcrib.system.files import read_text, write_atomic

VERSION = 1


def read_json(path: Path) -> Json:
    """The object in a JSON file; a missing or blank file is an empty one."""
    return parse_json(read_text(path), path) if path.exists() else {}


def parse_json(text: str, path: Path) -> Json:
    try:
        value = json.loads(text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise CribError(Problem(f"is not valid JSON: {_cause(error)}", path, error.lineno)) from None
    except (ValueError, RecursionError):
        raise CribError(Problem("is nested too deeply, or holds too long a number", path)) from None
    if not isinstance(value, dict):
        raise CribError(Problem("must hold a JSON object", path, 1))
    return value


def load(path: Path) -> Json:
    return unversioned(read_json(path), path)


def unversioned(stored: Json, path: Path) -> Json:
    """What was stored, once its version has been checked and taken out."""
    if str(stored.pop("version", VERSION)) != str(VERSION):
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


def _cause(error: json.JSONDecodeError) -> str:
    # Python points at a last comma from 3.13 on, and before that at the bracket.
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if re.match(r",\s*[\]}]", "," * before.endswith(",") + after):
        return "a comma before the closing bracket"
    if after.startswith("```"):
        return "it has a code fence"
    return "it has a comment" if after.startswith(("//", "/*", "#")) else error.msg
