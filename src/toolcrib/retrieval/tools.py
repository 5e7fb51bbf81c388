"""Finding a tool by what it does."""

import sqlite3
import threading
from collections.abc import Sequence
from functools import lru_cache

from toolcrib.retrieval import lexical
from toolcrib.spec import Tool

_searching = threading.Lock()


def find(tools: Sequence[Tool], query: str, k: int) -> list[Tool]:
    with _searching:
        ranked = lexical.rank(_index(tuple(map(_text, tools))), query, k)
    named = [n for n, tool in enumerate(tools) if query.strip() in (tool.name, tool.label)]
    return [tools[n] for n in dict.fromkeys([*named, *ranked])][:k]


def _text(tool: Tool) -> str:
    """Its name counts twice, as a document's heading does."""
    properties = tool.parameters.get("properties", {}).items()
    parameters = (f"{name} {about.get('description', '')}" for name, about in properties if isinstance(about, dict))
    return " ".join([tool.label, tool.name, tool.description, *parameters])


@lru_cache(maxsize=4)
def _index(texts: tuple[str, ...]) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(lexical.SCHEMA)
    with db:
        for n, text in enumerate(texts):
            lexical.add(db, n, text)
    return db
