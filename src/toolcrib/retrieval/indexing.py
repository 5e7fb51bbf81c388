"""Keeping an index in step with the documents."""

import json
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from toolcrib.retrieval import database, readers, semantic
from toolcrib.retrieval.sources import Scan, Shelf, is_url, restamp, scan
from toolcrib.retrieval.watch import Watch
from toolcrib.spec import CribError, Problem
from toolcrib.system import trust

Progress = Callable[[int, int], None]

UNFINISHED = Problem("the documents are still being indexed, so results may be missing", warning=True)

_COMMIT_SECONDS = 1.0
_PATIENCE_SECONDS = 2.0
_MANY_FILES = 500


class _Checked(NamedTuple):
    entries: tuple[str, ...]
    revision: bytes
    found: Scan
    watch: Watch


_checked: dict[Path, _Checked] = {}
"""For each index of many files, when it was last known to be up to date."""


def build(shelf: Shelf, progress: Progress) -> list[Problem]:
    """Everything, including what takes the network or a long time: URLs are fetched again, and vectors made."""
    path = database.location(shelf.folder, shelf.env)

    def work(db: sqlite3.Connection) -> list[Problem]:
        with database.turn(db, patience=-1):
            found = scan(shelf)
            # The cause of a failure may have passed, although the file is the same.
            failed = [name for name, _ in _failures(db, found) if name in found.files]
            _update_files(db, shelf, found, list(dict.fromkeys(_outdated(db, found) + failed)), progress)
            _update_urls(db, shelf, found.urls)
        return _problems(db, shelf, found) + semantic.embed_all(db, shelf.env, progress)

    try:
        return database.using(path, work)
    except CribError as error:
        return [problem._replace(warning=True) for problem in error.problems]


def refresh(db: sqlite3.Connection, shelf: Shelf) -> list[Problem]:
    """Before a search: take in what has changed on disk, and fetch the URLs that have never been tried."""
    path = database.location(shelf.folder, shelf.env)
    revision, last = database.revision(db).documents, _checked.get(path)
    is_as_left = last and (last.entries, last.revision) == (shelf.entries, revision)
    if last and is_as_left and (stamps := restamp(last.found, last.watch)) is not None:
        found, watch = last.found, last.watch
        found.files.update(stamps)
        outdated = [name for name, stamp in stamps.items() if _stamp(db, name) != stamp]
    else:
        [(sources,)] = db.execute("SELECT count(*) FROM sources")
        # What an added agent may read depends on trust, which no watch covers.
        watch = Watch(live=sources > _MANY_FILES and not shelf.is_added)
        found = scan(shelf, watch)
        outdated = _outdated(db, found)
    if outdated or _untried(db, found):
        with database.turn(db, _PATIENCE_SECONDS) as ours:
            if not ours:
                return [UNFINISHED, *found.problems]
            if database.revision(db).documents != revision:
                found = scan(shelf, watch := Watch())
                outdated = _outdated(db, found)
            _update_files(db, shelf, found, outdated, lambda done, total: None)
            _update_urls(db, shelf, _untried(db, found))
            revision = database.revision(db).documents
    if len(found.files) > _MANY_FILES:
        _checked[path] = _Checked(shelf.entries, revision, found, watch)
    return _problems(db, shelf, found)


def listed(shelf: Shelf) -> list[str]:
    def work(db: sqlite3.Connection) -> list[str]:
        refresh(db, shelf)
        return [source for (source,) in db.execute("SELECT DISTINCT source FROM chunks ORDER BY source")]

    return database.using(database.location(shelf.folder, shelf.env), work)


def text_of(shelf: Shelf, source: str) -> str:
    def copy(db: sqlite3.Connection) -> str | None:
        refresh(db, shelf)
        return next((text for (text,) in db.execute("SELECT copy FROM sources WHERE name = ?", (source,))), None)

    found = scan(shelf)
    if source in found.files:
        return readers.full_text(readers.read_file(shelf.folder / source))
    if source in found.urls and (text := database.using(database.location(shelf.folder, shelf.env), copy)):
        return text
    raise CribError(f"the agent {shelf.folder.name} has no document {source!r}")


def _outdated(db: sqlite3.Connection, found: Scan) -> list[str]:
    """The sources that are gone, then the files that are new or edited."""
    known = dict(db.execute("SELECT name, stamp FROM sources"))
    gone = known.keys() - found.files.keys() - set(found.urls)
    return [*gone, *(name for name, stamp in found.files.items() if known.get(name) != stamp)]


def _untried(db: sqlite3.Connection, found: Scan) -> list[str]:
    return [url for url in found.urls if _stamp(db, url) is None]


def _stamp(db: sqlite3.Connection, name: str) -> str | None:
    return next((stamp for (stamp,) in db.execute("SELECT stamp FROM sources WHERE name = ?", (name,))), None)


def _update_files(db: sqlite3.Connection, shelf: Shelf, found: Scan, names: list[str], progress: Progress) -> None:
    pending = deque(names)
    while pending:
        progress(len(names) - len(pending), len(names))
        deadline = time.monotonic() + _COMMIT_SECONDS
        with database.writing(db, "documents"):
            while pending:
                _update_file(db, shelf, found, pending.popleft())
                if time.monotonic() > deadline:
                    break
    if names:
        progress(len(names), len(names))


def _update_file(db: sqlite3.Connection, shelf: Shelf, found: Scan, name: str) -> None:
    parts, problem = [], None
    if name in found.files:
        try:
            parts = readers.read_file(shelf.folder / name)
        except CribError as error:
            problem = error.problems[0]
        _record(db, name, found.files[name], problem)
    else:
        db.execute("DELETE FROM sources WHERE name = ?", (name,))
    database.replace_chunks(db, name, readers.passages(parts))


def _update_urls(db: sqlite3.Connection, shelf: Shelf, listed: list[str]) -> None:
    if not listed:
        return
    from concurrent.futures import ThreadPoolExecutor

    from toolcrib.retrieval import urls

    public_only = shelf.is_added and not trust.load(shelf.root, shelf.env).allows_path(shelf.folder)
    stamps = dict(db.execute("SELECT name, stamp FROM sources WHERE copy IS NOT NULL"))
    with ThreadPoolExecutor(8) as pool:
        fetches = {url: pool.submit(urls.fetch, url, stamps.get(url, ""), public_only=public_only) for url in listed}
        for url, fetch in fetches.items():
            page, problem = None, None
            try:
                page = fetch.result()
            except urls.NotPublic as error:
                fix = f"If you want it to read from your network: toolcrib trust --path {shelf.folder}"
                problem = Problem(f"is not fetched for an agent that came from someone else: {error}", fix=fix)
                page = urls.Page([], "")
            except CribError as error:
                problem = Problem(f"cannot be read: {error}", fix="Its last copy is searched." * bool(stamps.get(url)))
            with database.writing(db, "documents"):
                _record(db, url, page.stamp if page else stamps.get(url, ""), problem)
                if page:
                    db.execute("UPDATE sources SET copy = ? WHERE name = ?", (readers.full_text(page.parts), url))
                    database.replace_chunks(db, url, readers.passages(page.parts))


def _record(db: sqlite3.Connection, name: str, stamp: str, problem: Problem | None) -> None:
    """A problem is kept, so that it is reported again without reading the source again."""
    said = problem and json.dumps([problem.message, problem.line, problem.fix])
    db.execute(
        "INSERT INTO sources VALUES (:name, :stamp, :said, NULL)"
        " ON CONFLICT (name) DO UPDATE SET stamp = :stamp, problem = :said",
        {"name": name, "stamp": stamp, "said": said},
    )


def _failures(db: sqlite3.Connection, found: Scan) -> Iterator[tuple[str, Problem]]:
    for name, said in db.execute("SELECT name, problem FROM sources WHERE problem IS NOT NULL"):
        message, line, fix = json.loads(said)
        if message != readers.NOT_TEXT or name in found.named:
            yield name, Problem(message, None, line, fix, warning=True)


def _problems(db: sqlite3.Connection, shelf: Shelf, found: Scan) -> list[Problem]:
    return found.problems + [
        shelf.problem(name, problem.message, problem.fix)
        if is_url(name)
        else problem._replace(path=shelf.folder / name)
        for name, problem in _failures(db, found)
    ]
