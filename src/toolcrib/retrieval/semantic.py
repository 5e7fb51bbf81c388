"""Ranking by meaning, fused with the ranking by words. Whatever goes wrong here leaves the words, and a warning."""

import sqlite3
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from toolcrib.retrieval import database
from toolcrib.retrieval.lexical import CANDIDATES, Scores, best
from toolcrib.spec import CribError, Problem
from toolcrib.system import settings
from toolcrib.system.home import Env, home_dir

if TYPE_CHECKING:
    from toolcrib.retrieval.embedders import Embedder, Vectors

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_BATCH = 32
_MOST_IN_A_SEARCH = 100
_FEEDBACK_TEXTS, _FEEDBACK_WEIGHT = 5, 0.75
_POOL = 10 * CANDIDATES


class Model(NamedTuple):
    name: str
    url: str

    @property
    def key(self) -> str:
        return f"{self.url} {self.name}"

    def load(self, env: Env, *, download: bool) -> "Embedder":
        from toolcrib.retrieval import embedders

        if not self.url:
            return embedders.local(self.name, env, download=download)
        # The key for OpenAI goes to OpenAI alone.
        fallback = env.get("OPENAI_API_KEY", "") if self.url.startswith("https://api.openai.com/") else ""
        return embedders.endpoint(self.url, self.name, env.get("TOOLCRIB_EMBEDDING_KEY") or fallback)


class _Loaded(NamedTuple):
    model: Model
    revision: database.Revision
    rows: dict[int, int]
    chunks: list[int]
    vectors: "Vectors"
    missing: list[int]


_loaded: dict[str, _Loaded] = {}
"""The vectors of each index that this process has searched."""


def chosen_model(env: Env) -> Model | None:
    """Installing the extra is asking for the default model."""
    chosen = settings.load(env)
    name, url = chosen["embedding_model"].strip(), chosen["embedding_url"].strip()
    if name.lower() == "off":
        return None
    if not all(map(find_spec, _EXTRA[:1] if url else _EXTRA)):
        if name or url:
            missing = ", ".join(module for module in _EXTRA if not find_spec(module))
            raise CribError(Problem(f"semantic search needs {missing}", fix="Install toolcrib's `semantic` extra."))
        return None
    if url and not name:
        raise CribError(Problem("embedding_url is set, but no model is", fix="Set embedding_model as well."))
    return Model(f"{home_dir(env)}{name[1:]}" if name.startswith("~/") else name or DEFAULT_MODEL, url)


def embed_all(db: sqlite3.Connection, env: Env, progress: Callable[[int, int], None]) -> list[Problem]:
    """Give every chunk a vector, downloading the model if need be."""
    try:
        if model := chosen_model(env):
            # The second round is for an endpoint whose vectors have changed in size.
            for _ in range(2):
                if missing := _missing(db, model):
                    _embed(db, model, model.load(env, download=True), missing, progress)
            # Another model's vectors go last, so that a mistyped name costs nothing.
            if db.execute("SELECT 1 FROM vectors WHERE model < :key OR model > :key", {"key": model.key}).fetchone():
                with database.writing(db, "vectors"):
                    db.execute("DELETE FROM vectors WHERE model != ?", (model.key,))
    except CribError as error:
        return _warnings(error)
    return []


def prepare(db: sqlite3.Connection, env: Env, query: str) -> tuple[Callable[[Scores], Scores], list[Problem]]:
    """Embed a query and the few chunks that are new. Gives a function that fuses scores by words with their meaning."""
    try:
        if not (model := chosen_model(env)):
            return best, []
        embed = model.load(env, download=False)
        [vector] = embed([query], True)
        _drop_other_size(db, model, vector)
        last = _loaded.get(database.file_of(db))
        is_current = last and (last.model, last.revision) == (model, database.revision(db))
        missing = last.missing if last and is_current else _missing(db, model)
        if 0 < len(missing) <= _MOST_IN_A_SEARCH:
            with database.turn(db, patience=0) as ours:
                if ours:
                    _embed(db, model, embed, missing, lambda done, total: None)
        loaded = _load(db, model, len(vector))
    except CribError as error:
        return best, _warnings(error)
    behind = f"{len(loaded.missing)} passages have no vectors yet, and are found by their words alone"
    problems = [Problem(behind, fix="Run `toolcrib build`.", warning=True)] if loaded.missing else []
    return (lambda by_words: _fuse(by_words, loaded, vector)) if loaded.chunks else best, problems


def _warnings(error: CribError) -> list[Problem]:
    return [
        p._replace(message=f"documents are found by words alone: {p.message}", warning=True) for p in error.problems
    ]


def _missing(db: sqlite3.Connection, model: Model) -> list[int]:
    sql = "SELECT id FROM chunks WHERE id NOT IN (SELECT chunk FROM vectors WHERE model = ?)"
    return [key for (key,) in db.execute(sql, (model.key,))]


def _embed(
    db: sqlite3.Connection, model: Model, embed: "Embedder", chunks: list[int], progress: Callable[[int, int], None]
) -> None:
    for start in range(0, len(chunks), _BATCH):
        progress(start, len(chunks))
        batch = ", ".join(map(str, chunks[start : start + _BATCH]))
        rows = db.execute(f"SELECT id, heading, text FROM chunks WHERE id IN ({batch})").fetchall()
        if not rows:
            continue
        texts = [text if heading in text[: len(heading) + 8] else f"{heading}\n{text}" for _, heading, text in rows]
        vectors = embed(texts, False)
        _drop_other_size(db, model, vectors[0])
        with database.writing(db, "vectors"):
            db.executemany(
                "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM chunks WHERE id = ?",
                [(model.key, vector.tobytes(), row[0]) for row, vector in zip(rows, vectors, strict=True)],
            )
    progress(len(chunks), len(chunks))


def _drop_other_size(db: sqlite3.Connection, model: Model, vector: "Vectors") -> None:
    """A server may come to serve another model under the same name."""
    stored = db.execute("SELECT length(vector) FROM vectors WHERE model = ? LIMIT 1", (model.key,)).fetchone()
    if stored and stored[0] != vector.nbytes:
        with database.writing(db, "vectors"):
            db.execute("DELETE FROM vectors WHERE model = ?", (model.key,))


def _load(db: sqlite3.Connection, model: Model, size: int) -> _Loaded:
    """Only the vectors that are new to this process are read."""
    import numpy as np

    with database.reading(db):
        revision, last = database.revision(db), _loaded.get(database.file_of(db))
        if not last or (last.model, last.revision.identity, last.vectors.shape[1]) != (model, revision.identity, size):
            last = _Loaded(model, revision, {}, [], np.empty((0, size), np.float32), [])
        elif last.revision == revision:
            return last
        stored = [chunk for (chunk,) in db.execute("SELECT chunk FROM vectors WHERE model = ?", (model.key,))]
        chunks = [chunk for chunk in stored if chunk in last.rows]
        vectors = np.empty((len(stored), size), np.float32)
        # Any mode but the default writes straight to `out`, with no copy in between.
        last.vectors.take(np.array([last.rows[chunk] for chunk in chunks], int), 0, vectors[: len(chunks)], "clip")
        first_new = min((chunk for chunk in stored if chunk not in last.rows), default=None)
        sql = "SELECT chunk, vector FROM vectors WHERE model = ? AND chunk >= ?"
        for chunk, vector in db.execute(sql, (model.key, first_new)):
            if chunk not in last.rows:
                vectors[len(chunks)] = np.frombuffer(vector, np.float32)
                chunks.append(chunk)
        rows = {chunk: row for row, chunk in enumerate(chunks)}
        loaded = _loaded[database.file_of(db)] = _Loaded(model, revision, rows, chunks, vectors, _missing(db, model))
        return loaded


def _fuse(by_words: Scores, loaded: _Loaded, query: "Vectors") -> Scores:
    """The mean of the two scores, once the query has moved toward the passages that both like best (Rocchio)."""
    # Whatever a ranking leaves out scores no more than its last, or nothing at all if it is complete.
    words = _scaled(by_words, min(by_words.values()) if len(by_words) >= CANDIDATES else 0)
    # The query moves only a little, so one pass over all the vectors serves for both rounds.
    rows = sorted({*_nearest(loaded.vectors, query, _POOL), *(loaded.rows[c] for c in words if c in loaded.rows)})
    pool = loaded.vectors[rows]

    def fused(vector: "Vectors") -> Scores:
        near = {loaded.chunks[rows[n]]: similarity for n, similarity in _nearest(pool, vector, CANDIDATES).items()}
        meaning = _scaled(near, min(near.values()) if len(near) >= CANDIDATES else min(0, *near.values()))
        meaning |= {chunk: score for chunk, score in words.items() if chunk not in loaded.rows}
        return best({chunk: (words.get(chunk, 0) + meaning.get(chunk, 0)) / 2 for chunk in words | meaning})

    liked = [loaded.rows[chunk] for chunk in fused(query) if chunk in loaded.rows][:_FEEDBACK_TEXTS]
    return fused(query + _FEEDBACK_WEIGHT * loaded.vectors[liked].mean(axis=0))


def _nearest(vectors: "Vectors", query: "Vectors", most: int) -> Scores:
    """Rows, and their similarity."""
    import numpy as np

    similarity = np.einsum("ij,j->i", vectors, query)  # Not `@`, whose threads spin while they wait for memory.
    rows = (-similarity).argpartition(min(most, len(similarity)) - 1)[:most]
    return dict(zip(rows.tolist(), similarity[rows].tolist(), strict=True))


def _scaled(scores: Scores, floor: float) -> Scores:
    span = max(scores.values(), default=0) - floor
    return {chunk: (score - floor) / span if span else 1 for chunk, score in scores.items()}
