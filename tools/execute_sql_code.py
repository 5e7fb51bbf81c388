# @env USQL_DSN The database for calls that name none, such as postgresql://user:password@host/name or sqlite:notes.db
# @meta confirm
# @meta path path
# @meta example {"path": "a.db", "code": "CREATE TABLE t(n); INSERT INTO t VALUES (6 * 7); SELECT n FROM t"} => 42

import os

from _rows import Format, render
from _sql import configured, remote, sqlite


def run(
    code: str, path: str | None = None, url: str | None = None, format: Format = "table", read_only: bool = False
) -> str:
    """Run SQL on a SQLite file, or on a PostgreSQL or MySQL server. With no path or url, the user's database is used.

    Args:
        code: One or more statements. If one fails, the changes of those before it are undone, where the database can.
        path: A SQLite file, which is made if need be.
        url: A server, such as postgresql://user@host/name or mysql://user@host/name.
        format: How to give the rows.
        read_only: Whether the database is to refuse any change.
    """
    if path and url:
        raise ValueError("Give either a path or a url, not both.")
    database = sqlite(path) if path else remote(url) if url else configured(os.environ.get("USQL_DSN", ""))
    return render(database.run(code, read_only=read_only), format)
