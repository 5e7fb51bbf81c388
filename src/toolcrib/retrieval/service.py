"""The worker that answers `search_documents` and `toolcrib search`."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from toolcrib.retrieval import database, indexing, lexical
from toolcrib.retrieval.sources import Shelf
from toolcrib.spec import Json, Problem

_FIELDS = ("source", "heading", "line", "page", "text")


def handle(request: Json) -> Iterator[Json]:
    root = Path(request["root"])
    shelf = Shelf(root, (root / request["source"]).parent, tuple(request["details"]["documents"]), request["env"])
    hits, problems = search(shelf, request["arguments"]["query"], request["arguments"].get("k", 5))
    yield {"text": json.dumps(hits, ensure_ascii=False), "is_json": True, "warnings": list(map(str, problems))}


def search(shelf: Shelf, query: str, k: int) -> tuple[list[Json], list[Problem]]:
    """The best passages, and what kept the search from being complete."""

    def work(db: sqlite3.Connection) -> tuple[list[Json], list[Problem]]:
        problems = indexing.refresh(db, shelf)
        db.execute("BEGIN")  # Every step reads the same state, whatever an indexer does meanwhile.
        scores = lexical.rank(db, query, k)
        return [_hit(db, chunk, score) for chunk, score in list(scores.items())[:k]], problems

    return database.using(database.location(shelf.folder, shelf.env), work)


def _hit(db: sqlite3.Connection, chunk: int, score: float) -> Json:
    row = db.execute(f"SELECT {', '.join(_FIELDS)} FROM chunks WHERE id = ?", (chunk,)).fetchone()
    return {name: value for name, value in zip(_FIELDS, row, strict=True) if value} | {"score": round(score, 4)}
