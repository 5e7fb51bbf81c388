"""The worker that answers `search_documents` and `toolcrib search`."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from toolcrib.retrieval import database, indexing, lexical, semantic
from toolcrib.retrieval.sources import Shelf
from toolcrib.spec import CribError, Json, Problem

_FIELDS = ("source", "heading", "line", "page", "text")
_LONGEST_QUERY = 10_000


def handle(request: Json) -> Iterator[Json]:
    root = Path(request["root"])
    shelf = Shelf(root, (root / request["source"]).parent, tuple(request["details"]["documents"]), request["env"])
    hits, problems = search(shelf, request["arguments"]["query"], int(request["arguments"].get("k", 5)))
    if not hits and indexing.UNFINISHED in problems:  # An empty list would say that the documents hold nothing on it.
        raise CribError("nothing is found yet, but the documents are still being indexed: search again shortly")
    yield {"text": json.dumps(hits, ensure_ascii=False), "is_json": True, "warnings": list(map(str, problems))}


def search(shelf: Shelf, query: str, k: int) -> tuple[list[Json], list[Problem]]:
    """The best passages, and what kept the search from being complete."""
    query = query[:_LONGEST_QUERY].encode(errors="replace").decode()

    def work(db: sqlite3.Connection) -> tuple[list[Json], list[Problem]]:
        problems = indexing.refresh(db, shelf)
        if not query.strip():
            return [], problems
        fuse, warnings = semantic.prepare(db, shelf.env, query)
        with database.reading(db):
            ranked = list(fuse(lexical.rank(db, query, k)).items())[:k]
            hits = [hit for chunk, score in ranked for hit in _hit(db, chunk, score)]
        return hits, warnings + problems

    return database.using(database.location(shelf.folder, shelf.env), work)


def _hit(db: sqlite3.Connection, chunk: int, score: float) -> Iterator[Json]:
    """Nothing, if the chunk was removed after its vector was read."""
    for row in db.execute(f"SELECT {', '.join(_FIELDS)} FROM chunks WHERE id = ?", (chunk,)):
        yield {name: value for name, value in zip(_FIELDS, row, strict=True) if value} | {
            "score": float(f"{score:.5g}")
        }
