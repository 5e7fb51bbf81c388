"""Ranking by words.

FTS5 finds the candidates. They are then scored by BM25, with two additions: query words that stand near each other
(Metzler and Croft's sequential dependence), and words that the best candidates share (the relevance model, RM3).
"""

import math
import sqlite3
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from toolcrib.retrieval.terms import STOPWORDS, analyse

SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = "ascii tokenchars '+#'");
INSERT INTO words (words, rank) VALUES ('hashsize', 32 << 20); -- Fewer and larger segments are less to merge.
CREATE TABLE totals (texts INTEGER, characters INTEGER);
INSERT INTO totals VALUES (0, 0);
"""

CANDIDATES = 100
_K1, _B = 1.2, 0.75
_ALONE, _ADJACENT, _NEAR, _WINDOW = 0.85, 0.10, 0.05, 8
_FEEDBACK_TEXTS, _FEEDBACK_TERMS, _FEEDBACK_SHARE = 10, 10, 0.3
_MOST_TERMS = 300
_MOST_ROWS = 5000
"""FTS5 scores every row that matches, so past this many the commonest words stop bringing in rows of their own."""

Scores = dict[int, float]


class _Text(NamedTuple):
    terms: list[str]
    """In order, without stopwords unless the query has nothing else."""
    counts: Counter[str]
    damping: float

    def strength(self, count: int) -> float:
        return count * (_K1 + 1) / (count + self.damping)


def add(db: sqlite3.Connection, key: int, text: str) -> None:
    terms = analyse(text)
    db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (key, terms))
    db.execute("UPDATE totals SET texts = texts + 1, characters = characters + ?", (len(terms),))


def remove(db: sqlite3.Connection, key: int) -> None:
    length = "(SELECT length(terms) FROM words WHERE rowid = ?)"
    db.execute(f"UPDATE totals SET texts = texts - 1, characters = characters - {length}", (key,))
    db.execute("DELETE FROM words WHERE rowid = ?", (key,))


def rank(db: sqlite3.Connection, query: str, depth: int = CANDIDATES) -> Scores:
    """The texts that hold any of a query's words, best first."""
    terms = analyse(query).split()[:_MOST_TERMS]
    skipped = frozenset() if STOPWORDS.issuperset(terms) else STOPWORDS
    total, characters = db.execute("SELECT texts, characters FROM totals").fetchone()

    @cache
    def frequency(term: str) -> int:
        return int(db.execute("SELECT count(*) FROM words(?)", (f'"{term}"',)).fetchone()[0])

    @cache
    def rarity(term: str) -> float:
        return math.log(1 + (total - frequency(term) + 0.5) / (frequency(term) + 0.5))

    def bm25(text: _Text, weights: Mapping[str, float]) -> float:
        found = weights.keys() & text.counts.keys()
        return math.fsum(weights[term] * rarity(term) * text.strength(text.counts[term]) for term in found)

    terms = [term for term in terms if term not in skipped]
    asked = Counter(filter(frequency, terms))
    if not asked:
        return {}
    texts = {}
    for key, stored in _candidates(db, {term: frequency(term) for term in asked}, max(depth, CANDIDATES)):
        kept = [term for term in stored.split() if term not in skipped]
        texts[key] = _Text(kept, Counter(kept), _K1 * (1 - _B + _B * len(stored) * total / characters))

    pairs = {(a, b): rarity(a) + rarity(b) for a, b in pairwise(terms) if a != b}
    scores = best({key: bm25(text, asked) + _proximity(text, pairs) for key, text in texts.items()})
    related = {term: share * asked.total() for term, share in _feedback(scores, texts).items()}
    share = _FEEDBACK_SHARE
    return best({key: (1 - share) * score + share * bm25(texts[key], related) for key, score in scores.items()})


def best(scores: Mapping[int, float]) -> Scores:
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))


def _candidates(db: sqlite3.Connection, frequencies: dict[str, int], depth: int) -> list[tuple[int, str]]:
    rare: list[str] = []
    rows = 0
    for term in sorted(frequencies, key=frequencies.__getitem__):
        if rows < depth or rows + frequencies[term] <= _MOST_ROWS:
            rare.append(f'"{term}"')
            rows += frequencies[term]
    match = " OR ".join(rare)
    if len(rare) < len(frequencies):
        match = f"""({match}) AND ({" OR ".join(f'"{term}"' for term in frequencies)})"""
    top = "SELECT rowid FROM words(?) ORDER BY bm25(words) LIMIT ?"
    return db.execute(f"SELECT rowid, terms FROM words WHERE rowid IN ({top})", (match, depth)).fetchall()


def _proximity(text: _Text, pairs: dict[tuple[str, str], float]) -> float:
    score = 0.0
    for (first, second), weight in pairs.items():
        if first in text.counts and second in text.counts:
            at, adjacent, near = -1, 0, 0
            for _ in range(text.counts[first]):
                at = text.terms.index(first, at + 1)
                adjacent += second in text.terms[at + 1 : at + 2]
                near += second in text.terms[max(0, at - _WINDOW + 1) : at + _WINDOW]
            score += weight * (_ADJACENT * text.strength(adjacent) + _NEAR * text.strength(near)) / _ALONE
    return score


def _feedback(scores: Scores, texts: dict[int, _Text]) -> dict[str, float]:
    """The likeliest words of the best texts. Scores are log odds, so a clear winner is not outvoted by the rest."""
    likelihood: dict[str, float] = {}
    top = max(scores.values())
    for key in list(scores)[:_FEEDBACK_TEXTS]:
        weight = math.exp(scores[key] - top) / len(texts[key].terms)
        for term, count in texts[key].counts.items():
            likelihood[term] = likelihood.get(term, 0) + weight * count
    chosen = sorted(likelihood, key=likelihood.__getitem__, reverse=True)[:_FEEDBACK_TERMS]
    whole = sum(likelihood[term] for term in chosen)
    return {term: likelihood[term] / whole for term in chosen}
