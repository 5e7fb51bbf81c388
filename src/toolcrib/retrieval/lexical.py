"""Ranking by words."""

import sqlite3

from toolcrib.retrieval.terms import STOPWORDS, analyse

SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = "ascii tokenchars '+#'");
"""


def add(db: sqlite3.Connection, chunk: int, text: str) -> None:
    db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (chunk, analyse(text)))


def remove(db: sqlite3.Connection, chunk: int) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (chunk,))


def rank(db: sqlite3.Connection, query: str, depth: int) -> dict[int, float]:
    terms = analyse(query).split()[:200]
    terms = [term for term in terms if term not in STOPWORDS] or terms
    if not terms:
        return {}
    match = " OR ".join(f'"{term}"' for term in terms)
    return dict(db.execute("SELECT rowid, -rank FROM words(?) ORDER BY rank LIMIT ?", (match, depth)))
