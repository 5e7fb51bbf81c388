import json
import os
import sqlite3
from contextlib import closing

import pytest
from _sql import configured
from _sqlite import statements
from hypothesis import given
from hypothesis import strategies as st

SCHEMA = """
    CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT, photo BLOB);
    CREATE INDEX by_name ON pets (name);
    INSERT INTO pets VALUES (1, 'Zoé; a|b', x'00ff'), (2, NULL, NULL);
"""

pytestmark = pytest.mark.slow


@pytest.fixture
def pets(stock):
    with closing(sqlite3.connect(stock.work / "pets.db")) as db:
        db.executescript(SCHEMA)
    stock.variables = {"dsn": "sqlite:pets.db"}
    return stock


def sql(stock, code, **more):
    return stock("execute_sql_code", path="pets.db", code=code, **more)


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        (
            "table",
            "| id | name      | photo  |\n| -- | --------- | ------ |\n"
            "| 1  | Zoé; a\\|b | \\x00ff |\n| 2  | NULL      | NULL   |\n(2 rows)\n",
        ),
        ("json", '[{"id": 1, "name": "Zoé; a|b", "photo": "\\\\x00ff"},\n{"id": 2, "name": null, "photo": null}]'),
        ("csv", "id,name,photo\n1,Zoé; a|b,\\x00ff\n2,,\n"),
    ],
)
def test_formats(pets, format, expected):
    assert sql(pets, "SELECT * FROM pets", format=format) == expected


def test_json_loses_no_column_and_no_result(pets):
    both = json.loads(sql(pets, "SELECT 1 AS id, 2 AS id; SELECT 9e999 AS big", format="json"))
    assert both == [[{"id": 1, "id:2": 2}], [{"big": "inf"}]]


def test_a_script_makes_its_database(stock):
    trigger = "CREATE TRIGGER t AFTER DELETE ON pets BEGIN SELECT CASE WHEN 1 THEN 2 END; SELECT 1; END;"
    assert sql(stock, f"PRAGMA journal_mode = wal; {SCHEMA} {trigger} VACUUM; -- done;").endswith("(1 row)\n")
    assert sql(stock, "BEGIN; DELETE FROM pets WHERE id = 1; COMMIT") == "Done: 1 row changed."
    assert sql(stock, "SELECT id FROM pets", format="csv", read_only=True) == "id\n2\n"


def test_a_change_that_starts_with_with_is_counted_and_memory_is_no_file(stock):
    code = "CREATE TABLE t (n); WITH a(n) AS (VALUES (1), (2)) INSERT INTO t SELECT n FROM a"
    assert stock("execute_sql_code", path=":memory:", code=code) == "Done: 2 rows changed."
    assert not os.listdir(stock.work)


def test_an_error_undoes_the_statements_before_it(pets):
    assert "no such table: cats" in pets.error(
        "execute_sql_code", path="pets.db", code="DROP TABLE pets; DROP TABLE cats"
    )
    assert sql(pets, "SELECT count(*) n FROM pets", format="csv") == "n\n2\n"


@pytest.mark.parametrize("read_only", [False, True])
def test_a_mistyped_name_leaves_no_file(stock, read_only):
    stock.error("execute_sql_code", path="pest.db", code="SELECT * FROM pets", read_only=read_only)
    assert not os.listdir(stock.work)


def test_a_path_is_no_uri(stock):
    stock("execute_sql_code", path="file:a?mode=memory#%41", code="CREATE TABLE t (n)")
    assert os.listdir(stock.work) == ["file:a?mode=memory#%41"]


@pytest.mark.parametrize(
    "code",
    [
        "DELETE FROM pets",
        "WITH a AS (SELECT 1) DELETE FROM pets",
        "SELECT 1; COMMIT; DROP TABLE pets",
        "PRAGMA query_only = off; DELETE FROM pets",
        "PRAGMA user_version = 7",
        "PRAGMA journal_mode = wal",
        "VACUUM",
    ],
)
def test_read_only_is_enforced_by_sqlite(pets, code):
    before = (pets.work / "pets.db").read_bytes()
    pets.error("sql:read_query", query=code)
    assert (pets.work / "pets.db").read_bytes() == before


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize(
    "code",
    [
        "ATTACH '{}/made.db' AS other; CREATE TABLE other.t (n)",
        "ATTACH '{}/' || 'made.db' AS other",
        "VACUUM INTO '{}/made.db'",
        "PRAGMA TEMP_STORE_DIRECTORY = '{}'",
    ],
)
def test_sql_reaches_no_other_file(pets, home, code, read_only):
    error = pets.error("execute_sql_code", path="pets.db", code=code.format(home), read_only=read_only)
    assert "may not reach other files" in error
    assert not (home / "made.db").exists()


@pytest.mark.parametrize(
    "url",
    [
        *("sqlite:///{}/made.db", "file:{}/made.db", "{}/made.db"),
        *("postgresql:///name?host={}", "pg://127.0.0.1:1/name?passfile={}/a", "mysql://127.0.0.1:1/?local_infile=1"),
    ],
)
def test_a_url_from_a_model_names_no_file(stock, tmp_path, url):
    assert "A URL" in stock.error("execute_sql_code", url=url.format(tmp_path), code="CREATE TABLE t (n)")
    assert not (tmp_path / "made.db").exists()


def test_too_many_rows_are_refused_rather_than_cut(pets):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert "Add a LIMIT" in pets.error("sql:read_query", query=endless)


def test_the_users_database_comes_from_dotenv(pets):
    assert "USQL_DSN" in pets.error("execute_sql_code", code="SELECT 1")
    (pets.crib.root / ".env").write_text("USQL_DSN=sqlite:pets.db\n")
    assert pets("execute_sql_code", code="SELECT max(id) n FROM pets", format="csv") == "n\n2\n"


@pytest.mark.parametrize(
    "dsn",
    [
        *("pets.db", "sq:pets.db", "sqlite3://pets.db", "file:pets.db?x=1", "sqlite:///pets.db", "sqlite:{}/pets.db"),
        *("sqlite://{}/pets.db", "sqlite:///{}/pets.db", "sqlite+pysqlite:///./pets.db", "sqlite:~/../work/pets.db"),
    ],
)
def test_spellings_of_a_sqlite_database(pets, monkeypatch, dsn):
    monkeypatch.chdir(pets.work)
    assert configured(dsn.format(pets.work)).tables() == ["pets"]


@pytest.mark.parametrize("dsn", ["pg://me:hunter2@host:port/db", "oracle://me:hunter2@host", "host=a password=hunter2"])
def test_a_url_that_cannot_be_used_is_not_quoted(dsn):
    with pytest.raises(ValueError, match="URL") as caught:
        configured(dsn)
    assert "hunter2" not in str(caught.value)


def test_the_sql_agent(pets):
    assert json.loads(pets("sql:list_tables")) == {"dialect": "sqlite", "tables": ["pets"]}
    assert pets("sql:describe_table", table_name="Pets").endswith("BLOB);\nCREATE INDEX by_name ON pets (name);")
    assert "There are: pets." in pets.error("sql:describe_table", table_name="pets'; DROP TABLE pets; --")
    assert pets("sql:read_query", query="SELECT count(*) n FROM pets", format="csv") == "n\n2\n"
    assert not pets.questions
    assert pets("sql:write_query", query="UPDATE pets SET name = 'Rex'") == "Done: 2 rows changed."
    assert len(pets.questions) == 1


WORDS = ["SELECT 1", ";", "'", '"', "`", "[", "]", "--", "/*", "*/", "\n", "CREATE TRIGGER", "END"]


@given(st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join))
def test_statements_end_where_sqlite_says_they_do(code):
    for _, statement in list(statements(code))[:-1]:
        assert sqlite3.complete_statement(statement)
        assert not any(sqlite3.complete_statement(statement[:end]) for end in range(len(statement)))
