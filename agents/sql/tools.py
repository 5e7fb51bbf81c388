# @env LLM_AGENT_VAR_DSN! The agent's `dsn` variable: the database's URL

import os

from _rows import Format, render
from _sql import Database, configured


# @meta read-only
def read_query(query: str, format: Format = "table") -> str:
    """Run one query. The database refuses it if it would change anything.

    Args:
        query: A SELECT, or another statement that only reads.
        format: How to give the rows.
    """
    return render(_database().run(query, read_only=True), format)


# @meta confirm
def write_query(query: str) -> str:
    """Run statements that change data or tables. If one fails, those before it are undone, where the database can.

    Args:
        query: One or more statements, such as INSERT, UPDATE, DELETE or CREATE TABLE.
    """
    return render(_database().run(query, read_only=False), "table")


# @meta read-only
def list_tables() -> dict[str, object]:
    """List the tables and views, and name the database's dialect."""
    database = _database()
    return {"dialect": database.dialect, "tables": database.tables()}


# @meta read-only
def describe_table(table_name: str) -> str:
    """Show a table's columns, keys and indexes.

    Args:
        table_name: The name of a table or view, as list_tables gives it.
    """
    database = _database()
    tables = database.tables()
    if not (named := [name for name in tables if name.lower() == table_name.lower()]):
        raise ValueError(f"There is no table {table_name!r}. There are: {', '.join(tables[:100]) or 'none'}.")
    return database.describe(table_name if table_name in named else named[0])


def _database() -> Database:
    return configured(os.environ["LLM_AGENT_VAR_DSN"])
