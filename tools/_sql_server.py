"""A PostgreSQL, MySQL or MariaDB server."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

import pymysql  # type: ignore[import-untyped]
import sqlalchemy
from _rows import ROWS, Rows, fetch
from sqlalchemy.schema import CreateIndex, CreateTable

_SYSTEM_SCHEMAS = ("information_schema", "pg_catalog")
_WIDENS_ROLE = re.compile(r'set_config|query_to_xml|ts_stat|ts_rewrite|u&"', re.IGNORECASE)
"""What could take a superuser's role back, or spell such a call in another way."""
_BECOME_READER = """
    SELECT set_config('search_path', replace(current_setting('search_path'), '"$user"', quote_ident(user)), true);
    SET LOCAL row_security = off; -- An error, rather than rows that are quietly missing.
    SET LOCAL ROLE pg_read_all_data
"""
_MYSQL_QUERY = re.compile(
    r"(?:\s|(?:#|--\s)[^\n]*\n|/\*(?!M?!)(?:[^*]|\*(?!/))*+\*/)*+(\(|(select|with|table|values|show|explain|desc|describe)\b)",
    re.IGNORECASE,
)
_MYSQL_FILES = re.compile(r"(outfile|dumpfile|load_file)\b", re.IGNORECASE)


class Server(NamedTuple):
    url: sqlalchemy.URL

    @property
    def dialect(self) -> str:
        return self.url.get_backend_name()

    def run(self, code: str, *, read_only: bool) -> list[Rows]:
        with self._connection(scripts=not read_only) as connection:
            driver = connection.connection.driver_connection
            if self.dialect == "postgresql":
                return [_read_postgres(driver, code)] if read_only else _run_postgres(driver, code)
            return _run_mysql(driver, code, read_only=read_only)

    def tables(self) -> list[str]:
        with self._connection() as connection:
            inspector = sqlalchemy.inspect(connection)
            schemas = [inspector.default_schema_name]
            if self.dialect == "postgresql" or not self.url.database:
                schemas = [name for name in inspector.get_schema_names() if name not in _SYSTEM_SCHEMAS]
            return sorted(
                name if schema == inspector.default_schema_name else f"{schema}.{name}"
                for schema in schemas
                for name in inspector.get_table_names(schema) + inspector.get_view_names(schema)
            )

    def describe(self, table: str) -> str:
        with self._connection() as connection:
            schema, _, name = table.rpartition(".")
            if not schema or sqlalchemy.inspect(connection).has_table(table):
                schema, name = "", table
            found = sqlalchemy.Table(name, sqlalchemy.MetaData(), schema=schema or None, autoload_with=connection)
            parts: list[sqlalchemy.ClauseElement] = [
                CreateTable(found),
                *map(CreateIndex, sorted(found.indexes, key=str)),
            ]
            return "\n".join(f"{str(part.compile(connection)).strip()};" for part in parts)

    @contextmanager
    def _connection(self, *, scripts: bool = False) -> Iterator[sqlalchemy.Connection]:
        """A connection that commits nothing by itself, and whose errors never hold the password."""
        options: dict[str, int] = {} if "connect_timeout" in self.url.query else {"connect_timeout": 15}
        if self.dialect == "mysql":
            options["client_flag"] = pymysql.constants.CLIENT.MULTI_STATEMENTS if scripts else 0
        try:
            engine = sqlalchemy.create_engine(self.url, connect_args=options, poolclass=sqlalchemy.NullPool)
            with engine.connect() as connection:
                yield connection
            return
        except ImportError:
            raise
        except Exception as error:
            message = str(getattr(error, "orig", None) or error)
        for password in filter(None, [self.url.password, *self.url.normalized_query.get("password", ())]):
            message = re.sub(rf"(?<!\w)({re.escape(password)}|{re.escape(quote(password))})(?!\w)", "***", message)
        raise ValueError(message)


def _run_postgres(db: Any, code: str) -> list[Rows]:
    """The server itself makes one transaction of all the statements that it is sent at once."""
    if re.match(r"\s*select\b", code, re.IGNORECASE) and not re.search(r";\s*\S|\binto\b", code, re.IGNORECASE):
        results = [_query_postgres(db, code)]
    else:
        db.autocommit = True
        results = _all_results(db.execute(code))
    db.commit()
    return results


def _query_postgres(db: Any, code: str) -> Rows:
    """A cursor on the server sends rows as they are wanted, and takes nothing but one query: no COMMIT, DO or COPY."""
    with db.cursor("result") as cursor:
        return fetch(cursor.execute(code))


def _read_postgres(db: Any, code: str) -> Rows:
    db.read_only = True
    # After this first query, the server no longer lets the transaction be made writable.
    (is_superuser,) = db.execute("SELECT current_setting('is_superuser')::bool").fetchone()
    if is_superuser:  # Read-only does not keep one from the server's files, so it takes a role that only reads.
        if found := _WIDENS_ROLE.search(code):
            raise ValueError(f"A superuser's read-only query may not use {found[0]}.")
        db.execute(_BECOME_READER)
    if re.match(r"\s*(explain|show)\b", code, re.IGNORECASE):
        return fetch(db.execute(code, prepare=True))  # A prepared statement is a single one too.
    try:
        return _query_postgres(db, code)
    except db.ProgrammingError as error:
        hint = " A read-only call takes one query." if error.sqlstate == "42601" else ""
        raise ValueError(f"{error.diag.message_primary or error}.{hint}") from None


def _run_mysql(db: Any, code: str, *, read_only: bool) -> list[Rows]:
    uses_files = _MYSQL_FILES.search(code)
    # A read-only session guards the data. It guards neither itself, nor the server's settings and files.
    if read_only and (uses_files or not _MYSQL_QUERY.match(code)):
        raise ValueError("A read-only call takes one query, which may not read or write the server's files.")
    with db.cursor(pymysql.cursors.SSCursor) as cursor:
        if not uses_files:  # Rows that are sent must all be read, even once they are known to be too many.
            cursor.execute(f"SET SESSION sql_select_limit = {ROWS + 1}")
        if read_only:
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            cursor.execute("START TRANSACTION READ ONLY")
        cursor.execute(code)
        results = _all_results(cursor)
    if not read_only:
        db.commit()
    return results


def _all_results(cursor: Any) -> list[Rows]:
    results = [fetch(cursor)]
    while cursor.nextset():
        results.append(fetch(cursor))
    return results
