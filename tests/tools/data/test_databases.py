"""The same behaviour on real SQLite, PostgreSQL and MariaDB."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.permissions.approval import Answer
from assistant_tools.data import TOOLS
from assistant_tools.data.databases.connection import connect
from assistant_tools.data.sources import DIALECTS, Database
from assistant_tools.data.statements import split
from assistant_tools.stopping import Stop
from support import databases

ORIGINAL = [["1", "北京", "0.10"], ["2", "50% off; 'new'", "0.20"], ["3", "c", "5.00"]]


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "mariadb"])
def url(request, tmp_path_factory):
    if request.param == "sqlite":
        (path := tmp_path_factory.mktemp("database") / "shop.db").touch()
        yield f"sqlite:///{path}"
    else:
        with getattr(databases, request.param)() as address:
            yield address


class Shop:
    def __init__(self, url, make_agent):
        self.url, self.make_agent, self.previews = url, make_agent, []
        self.dialect = DIALECTS.get(url.partition(":")[0], "SQLite")

    def arrange(self, *statements):
        if self.dialect == "SQLite":
            driver = sqlite3.connect(self.url.removeprefix("sqlite:///"))
        else:
            driver = connect(Database("shop", self.dialect, self.url), Stop(None)).driver
        with closing(driver):
            for statement in statements:
                driver.cursor().execute(statement)
            driver.commit()

    async def call(self, name, sql, choice="once", **settings):
        async def approve(question):
            self.previews.append(question.preview)
            return Answer(choice)

        agent = self.make_agent(TOOLS, approve=approve, **{"data.connections": {"shop": self.url}}, **settings)
        return await agent.call(name, {"sql": sql, "source": "shop"})

    async def rows(self):
        rows = (await self.call("query_data", "SELECT * FROM orders ORDER BY id")).detail.rows
        return [[key, name, f"{float(price):.2f}"] for key, name, price in rows]


@pytest.fixture
def shop(url, make_agent):
    shop = Shop(url, make_agent)
    key = {"SQLite": "INTEGER PRIMARY KEY", "PostgreSQL": "SERIAL PRIMARY KEY", "MySQL": "SERIAL"}[shop.dialect]
    shop.arrange(
        "DROP TABLE IF EXISTS orders",
        f"CREATE TABLE orders (id {key}, name VARCHAR(50) NOT NULL, price DECIMAL(9, 2))",
        "INSERT INTO orders (name, price) VALUES ('北京', 0.1), ('50% off; ''new''', 0.2), ('c', 5)",
    )
    return shop


async def test_reading_needs_no_approval(shop):
    assert "Table orders(id " in (await shop.call("query_data", None)).content
    result = await shop.call("query_data", "-- cheap\nSELECT sum(price) FROM orders WHERE name LIKE '%;%' OR id = 1;")
    assert result.detail.rows[0][0] in ("0.3", "0.30") and await shop.rows() == ORIGINAL and not shop.previews
    assert "orders(id " in (await shop.call("query_data", "SELECT cost FROM orders")).content
    assert not (await shop.call("query_data", "EXPLAIN SELECT * FROM orders")).is_error


async def test_a_query_cannot_write_or_reach_files(shop, tmp_path):
    attempts = [
        "DELETE FROM orders",
        "DROP TABLE orders",
        "SELECT 1; DELETE FROM orders",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "EXPLAIN ANALYZE DELETE FROM orders",
        "SELECT * INTO copied FROM orders",
        "PRAGMA user_version = 7",
        f"VACUUM INTO '{tmp_path}/out'",
        f"SELECT * FROM orders INTO OUTFILE '{tmp_path}/out'",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT load_file('init.sql')",
    ]
    for sql in attempts:
        assert (await shop.call("query_data", sql)).is_error, sql
    assert await shop.rows() == ORIGINAL and not list(tmp_path.iterdir())


def test_the_engine_itself_refuses_to_write(shop):
    """With the checks on a statement's text out of the way."""
    database = Database("shop", shop.dialect, shop.url.removeprefix("sqlite:///"))
    for sql in ["DELETE FROM orders", "DROP TABLE orders", "SHOW x; COMMIT; DELETE FROM orders"]:
        with closing(connect(database, Stop(None))) as connection, pytest.raises(connection.failure):
            connection._read(sql, 1)


async def test_rows_and_time_are_capped_and_the_query_really_ends(shop):
    result = await shop.call("query_data", "SELECT * FROM orders", **{"data.max_rows": 2})
    assert len(result.detail.rows) == 2 and "there are more" in result.content
    endless = "SELECT count(*) FROM " + ", ".join(f"orders o{n}" for n in range(25)) + " WHERE o1.price + o24.price > 0"
    assert "timed out" in (await shop.call("query_data", endless, **{"limits.query_data": {"timeout": 0.3}})).content
    await asyncio.wait_for(asyncio.to_thread(shop.arrange, "DROP TABLE orders"), 30)  # waits for the query's lock


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ("UPDATE orders SET name = (SELECT 'where' WHERE 1 = 1) WHERE price < 1 -- cheap", "2 rows updated"),
        ("DELETE FROM orders", "3 rows deleted"),
        ("INSERT INTO orders (name, price) VALUES ('a,(b', 1), ('d', 2);", "2 rows inserted"),
        ("INSERT INTO orders (name, price) SELECT name, price FROM orders WHERE id > 2", "1 row inserted"),
    ],
)
async def test_the_preview_counts_and_leaves_no_trace(shop, sql, told):
    await shop.call("update_database", sql, "no")
    count, done = told.rsplit(" ", 1)
    assert f"{count} would be {done}" in shop.previews[0] and await shop.rows() == ORIGINAL
    assert (await shop.call("update_database", sql)).content == f"{told} in shop."
    if done == "inserted":
        assert (await shop.rows())[3][0] == "4"  # no key was used up


async def test_statements_succeed_or_fail_together(shop):
    sql = "BEGIN; DELETE FROM orders WHERE id = 1; INSERT INTO orders (name) VALUES (NULL); COMMIT"
    assert (await shop.call("update_database", sql, allow=["update_database"])).is_error
    assert (await shop.call("update_database", "DROP TABLE orders")).is_error
    assert await shop.rows() == ORIGINAL


async def test_connections_can_be_found_and_denied(shop, make_agent, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", shop.url)
    agent = make_agent(TOOLS)
    assert (await agent.call("query_data", {})).content == "1 source:\ndefault (connection)"
    assert (await agent.call("query_data", {"sql": "SELECT count(*) FROM orders"})).detail.rows == [["3"]]
    assert (await agent.call("query_data", {"source": shop.url})).is_error
    assert (await shop.call("query_data", "SELECT 1", deny=["query_data(shop)"])).is_error


async def test_a_sqlite_file_is_known_by_its_contents_and_sums_exactly(query, make_agent, folder):
    with closing(sqlite3.connect("my #1.data")) as database, database:
        database.execute("CREATE TABLE 'order' (amount REAL)")
        database.executemany("INSERT INTO 'order' VALUES (?)", [(0.1,)] * 10_000)
    assert (await query('SELECT sum(amount) FROM "order"', "my #1.data")).detail.rows == [["1000"]]
    mixed = "SELECT sum(column1) FROM (VALUES (0.25), (1e-9), (3e9), (2), (NULL), (-3e9))"
    assert float((await query(mixed, "my #1.data")).detail.rows[0][0]) == pytest.approx(2.250000001, abs=1e-12)
    assert "\n  0.1" in (await query(None, "my #1.data")).content
    agent = make_agent(TOOLS, allow=["update_database"])
    assert (await agent.call("update_database", {"sql": "DELETE FROM t", "source": "new.db"})).is_error
    assert not (folder / "new.db").exists()


async def test_a_password_that_is_not_escaped_is_not_quoted_back(query):
    result = await query("SELECT 1", "default", settings={"data.url": "postgresql://me:first@second@/shop"})
    assert "%40" in result.content and "second" not in result.content


@given(st.lists(st.text("a;'\"-/*$() \n", max_size=8), max_size=4), st.sampled_from(["SQLite", "PostgreSQL", "MySQL"]))
def test_statements_split_only_outside_text_and_comments(texts, dialect):
    statements = ["SELECT '{}'".format(text.replace("'", "''")) for text in texts]
    assert split("; /* ; */ -- it's;\n".join(statements), dialect) == statements
