import json
import os
import subprocess
import sys
import time

import pytest

from assistant_core.settings.load import load_settings
from assistant_tools.data.records import read_records
from support.documents import workbook

BANK = "Date,Order,Amount\n2027-01-02,a,1.50\n2027-01-03,b,2.25\n"


async def test_with_no_sql_the_tables_are_described(query):
    content = (await query(None, "bank 2027.csv", BANK)).content
    assert 'Table bank_2027(Date DATE, "Order" VARCHAR, Amount DECIMAL(18,2)): 2 rows\n  2027-01-02,a,1.50' in content


@pytest.mark.parametrize("table", ["bank_2027", '"bank 2027"', "'bank 2027.csv'", "'./bank 2027.csv'"])
async def test_a_table_answers_to_the_names_that_a_model_tries(query, table):
    assert (await query(f"SELECT sum(amount) FROM {table};", "bank 2027.csv", BANK)).detail.rows == [["3.75"]]


async def test_a_lone_sheet_answers_to_its_own_name_and_the_file_s(query):
    for sheet, table in [("Bank", "bank"), ("Sheet1", "Sheet1"), ("Sheet1", "bank")]:
        assert (await query(f"FROM {table}", "bank.xlsx", workbook({sheet: [["n"], [1]]}))).content == "n\n1"


async def test_a_file_s_name_passes_over_notes_but_never_picks_among_tables(query):
    sheets = {"Notes": [["Read me"]], "Jan": [["a", "b"], [1, 2]]}
    assert (await query("FROM bank", "bank.xlsx", workbook(sheets))).content == "a,b\n1,2"
    result = await query("FROM bank", "bank.xlsx", workbook(sheets | {"Feb": sheets["Jan"]}))
    assert result.is_error and "Jan(a" in result.content and "Feb(a" in result.content


async def test_a_wrong_query_is_told_the_columns(query):
    result = await query("SELECT cost FROM bank", "bank.csv", BANK)
    assert result.is_error and "bank(Date DATE" in result.content


@pytest.mark.parametrize("source", ["bank.csv, names.xlsx", ".", None])
async def test_files_can_be_joined(query, folder, source):
    (folder / "bank.csv").write_text(BANK)
    (folder / "broken.json").write_text("{")
    (folder / "names.xlsx").write_bytes(workbook({"说明": [["x"]], "客户": [["key", "name"], ["b", "李"]]}))
    result = await query('SELECT name, amount FROM bank JOIN 客户 ON key = "order"', source)
    assert result.content == "name,Amount\n李,2.25"


async def test_brackets_in_a_name_are_no_pattern(query, folder):
    (folder / "a1.csv").write_text("n\n1\n")
    assert (await query("FROM a_1", "a[1].json", '[{"n": 2}]')).content == "n\n2"


@pytest.mark.parametrize(
    "sql",
    [
        "COPY bank TO 'bank.csv'",
        "SELECT 1; COPY bank TO 'out.csv'",
        "EXPLAIN ANALYZE COPY bank TO 'bank.csv'",
        "ATTACH 'new.db'",
        "SET enable_external_access = true",
        "INSTALL httpfs",
        "FROM enable_logging(storage = 'file', storage_path = 'bank.csv')",
        "FROM query('FROM read_text(''.env'')')",
        "FROM read_text('.env')",
        "FROM 'other.csv'",
        "FROM glob('*')",
    ],
)
async def test_sql_changes_nothing_and_reaches_no_other_file(query, folder, sql):
    (folder / ".env").write_text("A=hidden")
    (folder / "other.csv").write_text("a\nhidden\n")
    result = await query(sql, "bank.csv", BANK)
    assert result.is_error and "hidden" not in result.content
    assert (folder / "bank.csv").read_text() == BANK and len(os.listdir(folder)) == 3


async def test_a_source_is_held_to_the_reading_rules(query, folder, tmp_path):
    (outside := tmp_path / "pay.csv").write_text("a\nhidden\n")
    (folder / "pay.csv").symlink_to(outside)
    (folder / "bank.csv").write_text(BANK)
    for sql, source in [("FROM pay", "pay.csv"), ("FROM pay", "."), ("FROM pay", "*.csv"), (f"FROM '{outside}'", None)]:
        result = await query(sql, source)
        assert result.is_error and "hidden" not in result.content
    assert "Skipped 1 protected" in (await query(None, ".")).content


async def test_rows_characters_and_time_are_capped(query):
    result = await query("FROM range(10000000000)", "bank.csv", BANK, {"data.max_rows": 3})
    assert len(result.detail.rows) == 3 and "there are more" in result.content
    assert (
        len((await query("SELECT repeat('x', 9999) FROM range(9)", "bank.csv", None, {"max_result": 900})).content)
        < 900
    )
    slow = await query(
        "SELECT sum(range) FROM range(1e15::BIGINT)", "bank.csv", None, {"limits.query_data": {"timeout": 0.3}}
    )
    assert "timed out" in slow.content


def test_an_interrupted_query_ends_cleanly(folder, tmp_path):
    (folder / "bank.csv").write_text(BANK)
    arguments = json.dumps({"source": "bank.csv", "sql": "SELECT sum(range) FROM range(100000000000000)"})
    command = [sys.executable, "-P", "-m", "assistant_cli", "tools", "run", "query_data", arguments]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, stdin=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("assistant-*/1")):  # the file has been read
            time.sleep(0.05)
        time.sleep(0.3)
        process.terminate()
    assert process.returncode == 130 and not list(tmp_path.iterdir())


def test_records_are_plain_values(folder):
    (folder / "a.csv").write_text("Title\n\nday;id;sum\n31.01.2027;007;1,5\n01.02.2027;008;\n")
    assert read_records(folder / "a.csv", load_settings()) == [
        {"day": "2027-01-31", "id": "007", "sum": 1.5},
        {"day": "2027-02-01", "id": "008", "sum": None},
    ]
