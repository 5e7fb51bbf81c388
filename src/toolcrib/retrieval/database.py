"""An agent's index: one SQLite file in the user's cache, made again whenever it is missing, outdated or damaged."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, cast

from toolcrib.retrieval import lexical
from toolcrib.retrieval.chunks import Chunk
from toolcrib.spec import CribError, Problem
from toolcrib.system.files import digest
from toolcrib.system.home import Env, cache_dir

VERSION = 2
"""Part of the file's name. It goes up when the tables, the chunks or the terms change."""

_SCHEMA = f"""
CREATE TABLE sources (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, problem TEXT, copy TEXT) WITHOUT ROWID;
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, text TEXT NOT NULL, heading TEXT NOT NULL, line, page
);
CREATE INDEX chunks_by_source ON chunks (source);
CREATE INDEX sources_with_problems ON sources (name) WHERE problem IS NOT NULL;
CREATE TABLE vectors (chunk INTEGER NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (chunk, model));
CREATE INDEX vectors_by_model ON vectors (model, chunk);
CREATE TABLE state (identity BLOB, documents BLOB, vectors BLOB);
INSERT INTO state VALUES (randomblob(8), randomblob(8), randomblob(8));
{lexical.SCHEMA}
"""

T = TypeVar("T")


class Revision(NamedTuple):
    """Each part differs after a change to it, so that what was worked out from it can be kept until then."""

    identity: bytes
    """Of the index itself. Within one, a chunk's id never comes to stand for another text."""
    documents: bytes
    vectors: bytes


def location(folder: Path, env: Env) -> Path:
    return cache_dir(env) / "indexes" / f"{digest(os.fsencode(folder.resolve()))}.v{VERSION}.sqlite"


def using(path: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    """Do some work on an index. If it turns out to be damaged, start over with an empty one."""
    try:
        try:
            with closing(_connect(path)) as db:
                return work(db)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
        for suffix in ("-wal", "-shm", ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        with closing(_connect(path)) as db:
            return work(db)
    except (sqlite3.DatabaseError, OSError) as error:
        fix = "Make room there, or set XDG_CACHE_HOME to a folder that can be written."
        raise CribError(Problem(f"the index cannot be kept: {error}", path, fix=fix)) from None


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


def _connect(path: Path) -> sqlite3.Connection:
    if not path.exists() or not path.stat().st_size:
        _create(path)
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    try:
        db.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db


def _create(path: Path) -> None:
    """The file appears whole, so that no other process meets it without its tables."""
    from filelock import FileLock

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".create.lock")):
        if path.exists() and path.stat().st_size:
            return
        staged = path.with_suffix(".staged")
        for leftover in (staged, Path(f"{path}-wal"), Path(f"{path}-shm")):
            leftover.unlink(missing_ok=True)
        staged.touch(0o600)
        with closing(sqlite3.connect(staged)) as db:
            db.executescript(f"PRAGMA page_size = 16384; BEGIN; {_SCHEMA} COMMIT; PRAGMA journal_mode = WAL;")
        staged.replace(path)


def file_of(db: sqlite3.Connection) -> str:
    return str(db.execute("PRAGMA database_list").fetchone()[2])


@contextmanager
def turn(db: sqlite3.Connection, patience: float) -> Iterator[bool]:
    """One indexer at a time: whether it is this one, after waiting so many seconds. A kill frees the lock."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{file_of(db)}.lock")
    with suppress(Timeout):
        lock.acquire(patience, poll_interval=0.01)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def reading(db: sqlite3.Connection) -> Iterator[None]:
    """Every query sees the same state, whatever an indexer does meanwhile."""
    db.execute("BEGIN")
    with db:
        yield


@contextmanager
def writing(db: sqlite3.Connection, part: Literal["documents", "vectors"]) -> Iterator[None]:
    """A transaction. Searches go on meanwhile, and a kill loses only this much."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
        db.execute(f"UPDATE state SET {part} = randomblob(8)")


def revision(db: sqlite3.Connection) -> Revision:
    return Revision(*db.execute("SELECT * FROM state").fetchone())


def replace_chunks(db: sqlite3.Connection, source: str, chunks: Iterable[Chunk]) -> None:
    """A passage that has only moved keeps its terms and its vector."""
    old: dict[tuple[str, str], list[int]] = {}
    for key, text, heading in db.execute("SELECT id, text, heading FROM chunks WHERE source = ?", (source,)):
        old.setdefault((text, heading), []).append(key)
    name = os.path.splitext(os.path.basename(source))[0]
    for chunk in chunks:
        if same := old.get((chunk.text, chunk.heading)):
            db.execute("UPDATE chunks SET line = ?, page = ? WHERE id = ?", (chunk.line, chunk.page, same.pop()))
        else:
            # Not RETURNING: its savepoint would make FTS5 write out its buffer for each chunk.
            key = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", (source, *chunk)).lastrowid
            # A section's first passage holds its heading too, which thereby counts twice.
            lexical.add(db, cast(int, key), f"{name} {chunk.heading} {chunk.text}")
    for key in sorted(key for keys in old.values() for key in keys):
        db.execute("DELETE FROM chunks WHERE id = ?", (key,))
        db.execute("DELETE FROM vectors WHERE chunk = ?", (key,))
        lexical.remove(db, key)
