"""The shape of JSON data: its keys and types, and none of its values."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_SIZE = 256 << 20
_DEPTH = 12
_KEYS = 100
_SPACE = re.compile(r"\s*")
_TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}


def describe(path: Path) -> str:
    """A line for each place in a file, as jq would name it, with the types that are found there."""
    documents = list(_documents(path))
    lines = list(_places(documents, "", 0))
    note = [f"The file is a stream of {len(documents):,} values: jq runs on each."] if len(documents) > 1 else []
    return "\n".join([*note, *lines[:500], *(["(and more)"] if lines[500:] else [])])


def _documents(path: Path) -> Iterator[Any]:
    if path.stat().st_size > _SIZE:
        raise ValueError(f"{path} is larger than the limit of {_SIZE >> 20} MB.")
    try:
        text, at = path.read_text("utf-8-sig").strip(), 0
        decode = json.JSONDecoder().raw_decode
        while True:
            document, at = decode(text, at)
            yield document
            if (space := _SPACE.match(text, at)) and (at := space.end()) == len(text):
                return
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON in UTF-8: {error}.") from None


def _places(values: list[Any], place: str, depth: int, *, optional: bool = False) -> Iterator[str]:
    types = sorted({_TYPES.get(type(value), "null") for value in values})
    yield f"{place if place.startswith('.') else f'.{place}'}: {' | '.join(types)}{' (optional)' if optional else ''}"
    if depth == _DEPTH:
        return
    items = [item for value in values if isinstance(value, list) for item in value]
    objects = [value for value in values if isinstance(value, dict)]
    fields: dict[str, list[Any]] = {}
    for each in objects:
        for key, value in each.items():
            fields.setdefault(key, []).append(value)
    if len(fields) > _KEYS:  # So many keys are data themselves, such as names or ids.
        items += [value for found in fields.values() for value in found]
    else:
        for key, found in fields.items():
            step = f".{key}" if key.isascii() and key.isidentifier() else f"[{json.dumps(key, ensure_ascii=False)}]"
            yield from _places(found, place + step, depth + 1, optional=len(found) < len(objects))
    if items:
        yield from _places(items, f"{place}[]", depth + 1)
