"""What a SQL statement gave, as a table, JSON or CSV."""

import csv
import io
import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from _text import counted

Format = Literal["table", "json", "csv"]

ROWS = 100_000
_CHARACTERS = 16 << 20
_PADDING = 60


class Cursor(Protocol):
    @property
    def description(self) -> Sequence[Sequence[Any]] | None: ...

    @property
    def rowcount(self) -> int: ...

    def fetchmany(self, size: int, /) -> Sequence[Sequence[Any]]: ...


class Rows(NamedTuple):
    columns: list[str]
    """Empty for a statement that is no query."""
    rows: list[list[Any]]
    changed: int = 0


def fetch(cursor: Cursor) -> Rows:
    """All that a statement gave. Too much is an error, since part of it could pass for the whole."""
    if not cursor.description:
        return Rows([], [], max(cursor.rowcount, 0))
    result, size = Rows([str(column[0]) for column in cursor.description], []), 0
    while batch := cursor.fetchmany(200):
        rows = [[_plain(value) for value in row] for row in batch]
        result.rows.extend(rows)
        size += len(str(rows))
        if len(result.rows) > ROWS or size > _CHARACTERS:
            limit = f"{ROWS:,} rows or {_CHARACTERS >> 20} MB"
            raise ValueError(f"The result is over the limit of {limit}. Add a LIMIT, or select less.")
    return result


def render(results: Iterable[Rows], format: Format) -> str:
    results = list(results)
    if not (queries := [result for result in results if result.columns]):
        return f"Done: {counted(sum(result.changed for result in results), 'row')} changed."
    if format == "json":
        arrays = [_json(result) for result in queries]
        return arrays[0] if len(arrays) == 1 else "[" + ",\n".join(arrays) + "]"
    return "\n".join(map(_table if format == "table" else _csv, queries))


def _plain(value: object) -> object:
    """A value that JSON can hold. Decimals become text, which keeps every digit."""
    if isinstance(value, bytes | memoryview):
        return f"\\x{value.hex()}"
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isfinite(value):
        return value
    return value if isinstance(value, str | int | dict | None) else str(value)


def _cell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _table(result: Rows) -> str:
    escapes = str.maketrans({"|": "\\|", "\n": "\\n", "\r": "\\r"})
    rows = [
        ["NULL" if v is None else _cell(v).translate(escapes) for v in row] for row in [result.columns, *result.rows]
    ]
    widths = [min(max(map(len, column)), _PADDING) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows]
    return "".join(lines) + f"({counted(len(result.rows), 'row')})\n"


def _json(result: Rows) -> str:
    names: list[str] = []
    for name in result.columns:  # A join often has two columns called id.
        names.append(f"{name}:{len(names) + 1}" if name in names else name)
    objects = (json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in result.rows)
    return "[" + ",\n".join(objects) + "]"


def _csv(result: Rows) -> str:
    text = io.StringIO()
    rows = (["" if value is None else _cell(value) for value in row] for row in result.rows)
    csv.writer(text, lineterminator="\n").writerows([result.columns, *rows])
    return text.getvalue()
