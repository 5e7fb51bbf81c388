"""Finding the database that a call or its user names."""

import os
import re
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, unquote

from _rows import Rows

_SQLITE = ("sqlite", "sqlite3", "sq", "file")
_DRIVERS = {
    **dict.fromkeys(("postgresql", "postgres", "pgsql", "pg"), "postgresql+psycopg"),
    **dict.fromkeys(("mysql", "mariadb", "maria", "my", "aurora", "percona"), "mysql+pymysql"),
}
_HARMLESS_OPTIONS = ("application_name", "charset", "connect_timeout", "sslmode")
_SCHEME = re.compile(r"(\w+)(?:\+\w+)?:(.*)", re.DOTALL)


class Database(Protocol):
    @property
    def dialect(self) -> str: ...

    def run(self, code: str, *, read_only: bool) -> list[Rows]:
        """What each statement gave."""

    def tables(self) -> list[str]:
        """The names of its tables and views."""

    def describe(self, table: str) -> str:
        """The statements that would make a table and its indexes."""


def sqlite(path: str) -> Database:
    from _sqlite import SQLite

    return SQLite(Path(path).expanduser())


def configured(dsn: str) -> Database:
    """The database of a setting that the user wrote, in the spelling of usql or of SQLAlchemy."""
    if not (dsn := dsn.strip()):
        raise ValueError("No database is named. Give a path or a url, or have the user set USQL_DSN.")
    if not (found := _SCHEME.fullmatch(dsn)):
        if "=" in dsn or "@" in dsn:  # No file's name, and an error that quoted it might show a password.
            raise ValueError("Cannot read the database's URL. Write it as postgresql://user:password@host/name.")
        return sqlite(dsn)
    if found[1].lower() not in _SQLITE:
        return _server(dsn, trusted=True)
    path = unquote(found[2].partition("?")[0]).removeprefix("//")
    # In sqlite:///a/b.db, usql sees /a/b.db and SQLAlchemy a/b.db. The one that exists is meant, or else usql's.
    relative = found[2].startswith("///") and not os.path.exists(path) and os.path.exists(path[1:])
    return sqlite(path[1:] if relative or path.startswith(("//", "/./", "/~")) else path)


def remote(url: str) -> Database:
    """The server at a URL that a model gave, which may name no file of this machine, nor borrow a password."""
    for name in ("PGPASSWORD", "MYSQL_PWD"):
        os.environ.pop(name, None)
    return _server(url.strip(), trusted=False)


def _server(dsn: str, *, trusted: bool) -> Database:
    found = _SCHEME.fullmatch(dsn)
    if not found or found[1].lower() not in _DRIVERS:
        raise ValueError("A URL must start with postgresql:// or mysql://. A SQLite file is given as a path.")
    try:
        from _sql_server import Server
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError
    except ImportError:
        raise RuntimeError("A database server needs toolcrib's `sql` extra.") from None

    # People leave an @ in a password unescaped. Its tail would be taken for the host, and shown in the error.
    login, at, place = found[2].removeprefix("//").rpartition("@")
    user, colon, password = login.partition(":")
    try:
        url = make_url(f"{_DRIVERS[found[1].lower()]}://{user}{colon}{quote(password, safe='%')}{at}{place}")
    except (ArgumentError, ValueError):
        url = None
    if url is None:
        raise ValueError("Cannot read the database's URL. Write it as postgresql://user:password@host:port/name.")
    if not trusted and (set(url.query) - set(_HARMLESS_OPTIONS) or not re.fullmatch(r"[\w.:-]+", url.host or "")):
        raise ValueError(
            f"A URL given in a call needs a host, and takes no options but {', '.join(_HARMLESS_OPTIONS)}."
        )
    return Server(url)
