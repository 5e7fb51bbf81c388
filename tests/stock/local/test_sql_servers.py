import json
from contextlib import ExitStack, closing
from functools import cache
from typing import NamedTuple

import pytest
from _rows import render
from _sql import configured, remote

from tests.stock.local import servers

pytestmark = pytest.mark.slow

PASSWORD = "hunter2@p/ss"
POSTGRES = pytest.param("pgsql", marks=pytest.mark.needs("initdb", "postgres"))
MARIADB = pytest.param("mysql", marks=pytest.mark.needs("mariadb-install-db", "mariadbd"))
SETUP = {
    "pgsql": [
        "CREATE DATABASE zoo",
        f"CREATE USER keeper SUPERUSER PASSWORD '{PASSWORD}'",
        "CREATE USER visitor PASSWORD 'guest' IN ROLE pg_read_all_data, pg_write_all_data",
    ],
    "mysql": [
        "CREATE DATABASE zoo",
        f"GRANT ALL ON *.* TO keeper@localhost IDENTIFIED BY '{PASSWORD}'",
        "GRANT ALL ON zoo.* TO visitor@localhost IDENTIFIED BY 'guest'",
    ],
}
PETS = """
    DROP TABLE IF EXISTS pets;
    CREATE TABLE pets (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, price DECIMAL(20, 2), born DATE);
    CREATE INDEX by_name ON pets (name);
    INSERT INTO pets VALUES (1, 'Zoé 100%', 123456789012345678.90, '2020-02-29'), (2, ':x', NULL, NULL);
"""


class Zoo(NamedTuple):
    kind: str
    port: int
    folder: object

    def url(self, login=f"keeper:{PASSWORD}", database="zoo"):
        return f"{self.kind}://{login}@127.0.0.1:{self.port}/{database}"

    def count(self):
        return configured(self.url()).run("SELECT count(*) FROM pets", read_only=True)[0].rows[0][0]


@pytest.fixture(scope="module")
def started():
    """Starts each kind of server when it is first wanted."""
    with ExitStack() as running:

        @cache
        def start(kind):
            connect, port, folder = running.enter_context(servers.postgres() if kind == "pgsql" else servers.mariadb())
            with closing(connect()) as db:
                for statement in SETUP[kind]:
                    db.cursor().execute(statement)
            return Zoo(kind, port, folder)

        yield start


@pytest.fixture(params=[POSTGRES, MARIADB])
def zoo(request, started):
    zoo = started(request.param)
    configured(zoo.url()).run(PETS, read_only=False)
    return zoo


def test_a_server_named_in_a_call(stock, zoo):
    rows = stock("execute_sql_code", url=zoo.url(), code="SELECT * FROM pets WHERE name LIKE '%0%';", format="json")
    assert json.loads(rows) == [{"id": 1, "name": "Zoé 100%", "price": "123456789012345678.90", "born": "2020-02-29"}]


def test_the_sql_agent(stock, zoo):
    stock.variables = {"dsn": zoo.url()}
    assert json.loads(stock("sql:list_tables"))["tables"] == ["pets"]
    described = stock("sql:describe_table", table_name="pets")
    assert "name VARCHAR(20) NOT NULL" in described and "CREATE INDEX by_name" in described
    assert stock("sql:write_query", query="DELETE FROM pets WHERE id = 2") == "Done: 1 row changed."
    assert stock("sql:read_query", query="-- all\nSELECT id FROM pets;", format="csv") == "id\n1\n"


def test_a_script_gives_each_result_and_an_error_undoes_it(zoo):
    database = configured(zoo.url())
    assert render(database.run("SELECT 1 AS a; SELECT 2 AS b", read_only=False), "csv") == "a\n1\n\nb\n2\n"
    with pytest.raises(ValueError, match="cats"):
        database.run("DELETE FROM pets; DELETE FROM cats", read_only=False)
    assert zoo.count() == 2


@pytest.mark.parametrize(
    "code", ["EXPLAIN SELECT 1", "WITH a AS (SELECT 1 AS n) SELECT n FROM a", "/* a */ (SELECT 1)"]
)
def test_what_only_reads_is_allowed(zoo, code):
    assert configured(zoo.url()).run(code, read_only=True)[0].rows


WRITES = [
    "DELETE FROM pets",
    "DROP TABLE pets",
    "COMMIT; DELETE FROM pets",
    "SELECT 1; COMMIT; DELETE FROM pets",
    "SET TRANSACTION READ WRITE; DELETE FROM pets; COMMIT",
    "EXPLAIN SELECT 1; COMMIT; DELETE FROM pets",
    "EXPLAIN ANALYZE DELETE FROM pets",
    "WITH gone AS (DELETE FROM pets RETURNING id) SELECT * FROM gone",
    "SELECT set_config('transaction_read_only', 'off', true)",
    "DO $$ BEGIN COMMIT; DELETE FROM pets; END $$",
    "SET STATEMENT tx_read_only = 0 FOR DROP TABLE pets",
    "/*! SET STATEMENT tx_read_only = 0 FOR CREATE OR REPLACE TABLE pets */ SELECT 1 AS a FROM pets FOR UPDATE",
    "SELECT empty()",
]
EMPTY = {
    "pgsql": "CREATE OR REPLACE FUNCTION empty() RETURNS int LANGUAGE sql AS 'DELETE FROM pets; SELECT 1'",
    "mysql": "CREATE OR REPLACE FUNCTION `empty`() RETURNS int BEGIN DELETE FROM pets; RETURN 1; END",
}


@pytest.mark.parametrize("login", [f"keeper:{PASSWORD}", "visitor:guest"], ids=["superuser", "user"])
def test_read_only_is_enforced_by_the_server(zoo, login):
    configured(zoo.url()).run(EMPTY[zoo.kind], read_only=False)
    for code in WRITES:
        with pytest.raises(
            ValueError, match=r"(?i)read.only|read-write|syntax|cursor|multiple|permission|modif|set_config"
        ):
            configured(zoo.url(login)).run(code, read_only=True)
    assert zoo.count() == 2


def test_even_a_superusers_read_only_query_touches_no_file(zoo):
    (zoo.folder / "private").write_text("hush")
    for code in [
        f"COPY pets TO '{zoo.folder}/made'",
        f"SELECT pg_read_file('{zoo.folder}/private')",
        "SELECT set_config('role', 'none', true)",
        f"SELECT * FROM pets INTO OUTFILE '{zoo.folder}/made'",
        f"SELECT load_file('{zoo.folder}/private')",
    ]:
        with pytest.raises(ValueError, match=r"read-only|permission denied|does not exist"):
            configured(zoo.url()).run(code, read_only=True)
    assert not (zoo.folder / "made").exists()


def test_too_many_rows_are_refused_before_they_are_all_sent(zoo):
    numbers = "generate_series(1, 1000) a, generate_series(1, 1000) b" if zoo.kind == "pgsql" else "seq_1_to_1000000"
    with pytest.raises(ValueError, match="Add a LIMIT"):
        configured(zoo.url()).run(f"SELECT * FROM {numbers}", read_only=False)


def test_no_error_holds_the_password(zoo):
    for url in [zoo.url("keeper:hunter2@wrong"), zoo.url(database="absent"), zoo.url("nobody:hunter2", "hunter2")]:
        with pytest.raises(ValueError, match=r"(?i)denied|failed|unknown") as caught:
            configured(url).tables()
        assert "hunter2" not in str(caught.value) and "wrong" not in str(caught.value)


def test_a_url_from_a_model_does_not_borrow_the_users_password(zoo, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with pytest.raises(ValueError, match=r"no password supplied|using password: NO"):
        remote(zoo.url("keeper")).tables()
