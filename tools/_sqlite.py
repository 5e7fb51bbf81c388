"""A SQLite database, from which no other file can be reached."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from _rows import Rows, fetch
from _text import existing

_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(rf"""{_COMMENT}|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^]]*]?|(;|\w+)""", re.DOTALL)
_OWN_TRANSACTION = ("BEGIN", "VACUUM", "ATTACH", "DETACH")
_NEEDS_NONE = ("PRAGMA", "SELECT", "COMMIT", "END", "ROLLBACK", *_OWN_TRANSACTION)


class SQLite(NamedTuple):
    path: Path
    dialect: str = "sqlite"

    def run(self, code: str, *, read_only: bool) -> list[Rows]:
        is_new = not self.path.exists()
        try:
            with closing(sqlite3.connect(self._uri(read_only), timeout=30, isolation_level=None, uri=True)) as db:
                db.text_factory = lambda data: data.decode(errors="backslashreplace")
                db.set_authorizer(_authorize)
                results = [_run_one(db, *statement, read_only=read_only) for statement in statements(code)]
                db.commit()
                return results
        except sqlite3.Error as error:
            denied = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_AUTH
            reason = "SQL may not reach other files, as ATTACH and VACUUM INTO do" if denied else error
            raise ValueError(f"{self.path}: {reason}. Nothing since the last COMMIT was kept.") from None
        finally:
            if is_new and self.path.is_file() and not self.path.stat().st_size:  # Its name was only mistyped.
                self.path.unlink()

    def tables(self) -> list[str]:
        code = (
            r"SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
        )
        return sorted(name for (name,) in self.run(code, read_only=True)[0].rows)

    def describe(self, table: str) -> str:
        (schema,) = self.run("SELECT tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL", read_only=True)
        return "\n".join(f"{sql};" for name, sql in schema.rows if name == table)

    def _uri(self, read_only: bool) -> str:
        if str(self.path) == ":memory:":
            return ":memory:"
        path = existing(str(self.path)) if read_only else self.path
        return f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"


def statements(code: str) -> Iterator[tuple[str, str]]:
    """Each statement's first word and its text. A semicolon ends it, unless quoted or in the body of a trigger."""
    start, words = 0, list[str]()
    for token in _TOKEN.finditer(code):
        if token[1] == ";" and (not _is_trigger(words) or words[-2:] == [";", "END"]):
            if words:
                yield words[0], code[start : token.end()]
            start, words = token.end(), []
        elif token[1] or token[0][0] not in "-/":
            words.append(token[0].upper())
    if words:
        yield words[0], code[start:]


def _is_trigger(words: list[str]) -> bool:
    return words[:1] == ["CREATE"] and "TRIGGER" in words[1:3]


def _run_one(db: sqlite3.Connection, word: str, statement: str, *, read_only: bool) -> Rows:
    """Changes join one transaction, so that an error undoes them all, unless the code makes its own."""
    if word in _OWN_TRANSACTION:
        db.commit()
    elif word not in _NEEDS_NONE and not db.in_transaction and not read_only:
        db.execute("BEGIN IMMEDIATE")
    before = db.total_changes
    rows = fetch(db.execute(statement))
    if word == "WITH" and db.total_changes != before:  # Python counts by the first word.
        return rows._replace(changed=db.execute("SELECT changes()").fetchone()[0])
    return rows


def _authorize(action: int, name: str | None, *_: str | None) -> int:
    # VACUUM attaches too: a nameless scratch database, or the file that follows INTO.
    if action == sqlite3.SQLITE_ATTACH and name not in ("", ":memory:"):
        return sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_PRAGMA and str(name).lower().endswith(("_store_directory", "_proxy_file")):
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK
