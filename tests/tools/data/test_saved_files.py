"""One bank statement, saved in the ways that people and banks save it."""

import json
from datetime import date
from decimal import Decimal

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant_tools.data.tables import delimited
from assistant_tools.data.tables.columns import Column, Habits
from support.documents import workbook

HEADER = ["Date", "Payee", "Amount"]
ROWS = [
    (date(2026, 12, 31), "Café Müller", Decimal("-4.50")),
    (date(2027, 1, 2), "Rent, January", Decimal("-1250.10")),
    (date(2027, 1, 13), "Total", Decimal("-0.20")),
    (date(2027, 1, 25), "Salary", Decimal("3200.00")),
]
SPENT = """SELECT -sum(amount) FILTER (amount < 0 AND strftime(date, '%Y-%m') = '2027-01'), count(*), min(payee),
           sum(amount) FROM bank"""
ANSWER = [["1250.30", "4", "Café Müller", "1945.20"]]


def german(amount):
    return f"{amount:,}".translate(str.maketrans(",.", ".,"))


def statement(separator=",", day="%Y-%m-%d", number=str, above="", below="", between="\n"):
    rows = [HEADER, *([when.strftime(day), payee, number(amount)] for when, payee, amount in ROWS)]
    lines = (separator.join(f'"{cell}"' if separator.strip() in cell else cell for cell in row) for row in rows)
    return above + between.join(lines) + "\n" + below


SAVED = {
    "plain": statement(),
    "tabs, quoted": statement("\t"),
    "spaces after commas": statement(", "),
    "German": statement(";", "%d.%m.%y", german, above="Konto;123\n\n").encode("cp1252"),
    "French": statement(";", "%d/%m/%Y", lambda amount: german(amount).replace(".", "\u202f") + " €"),
    "American": statement(day="%m/%d/%Y", number=lambda a: f"(${-a:,})" if a < 0 else f"${a:,}"),
    "Chinese": statement(day="%Y年%m月%d日", above="交易明细查询结果\n", below="合计,,1945.20\n共四笔\n").encode("gbk"),
    "Excel's Unicode text": statement("\t", between="\r\n").encode("utf_16"),
    "declared separator": "\ufeff" + statement("|", above="sep=|\n"),
    "month names": statement(day="%d-%b-%y"),
    "compact dates": statement(day="%Y%m%d"),
    "times": statement(day="%m/%d/%Y %I:%M %p"),
    "trailing minus": statement(number=lambda amount: f"{-amount}-" if amount < 0 else str(amount)),
    "wide digits": statement(number=lambda amount: str(amount).translate(str.maketrans("-12.", "−１２．"))),
    "empty rows": statement(between="\r,,\n  \r\n", below=",,\n"),
    "summary block": statement(above="Item,Sum\nCredits,3200.00\nDebits,-1254.80\n\n"),
    "two header rows": statement(above="Details,Details,Money\n"),
    "units row": statement().replace("Amount\n", "Amount\n,,EUR\n"),
    "rule of dashes": statement().replace("Amount\n", "Amount\n,-,-\n"),
    "subtotal and header again": statement().replace("2027-01-02", "Subtotal,,-4.50\nDate,Payee,Amount\n2027-01-02"),
    "total": statement(below="Total,,1945.20\n"),
    "total with no label": statement(below=",,1945.20\n"),
}


@pytest.mark.parametrize("way", SAVED)
async def test_csv(query, way):
    result = await query(SPENT, "bank.csv", SAVED[way])
    assert result.detail.rows == ANSWER


@pytest.mark.parametrize("way", ["plain", "French", "summary block", "total", "spaces after commas", "empty rows"])
async def test_a_large_csv_reads_the_same(query, monkeypatch, way):
    monkeypatch.setattr(delimited, "LARGE", 110)
    monkeypatch.setattr(delimited, "EDGE", 110)
    assert (await query(SPENT, "bank.csv", SAVED[way])).detail.rows == ANSWER


async def test_workbook_with_a_title_text_cells_and_a_total(query):
    rows = [[None, *row] for row in [["Statement"], [], HEADER, *ROWS[:2], [], ["2027/1/13", "Total", "-0.20"]]]
    rows += [[None, *ROWS[3]], [None, "Total", None, 1945.2]]
    result = await query(SPENT, "bank.xlsx", workbook({"Sheet1": rows}))
    assert result.detail.rows == ANSWER and "Left out as totals or remarks: 'Total, 1945.2'" in result.content


async def test_stored_numbers_keep_their_value_beside_text_with_decimal_commas(query):
    rows = [["a", "b"], ["1.500,00", 1.234], [-42.5, 2.345], ["-18,25 €", 1], [1.234, 1]]
    [sums] = (await query("SELECT sum(a), sum(b) FROM s", "b.xlsx", workbook({"s": rows}))).detail.rows
    assert [*map(Decimal, sums)] == [Decimal("1440.484"), Decimal("5.579")]


async def test_a_merged_date_belongs_to_each_row_and_a_merged_amount_counts_once(query):
    rows = [[], [None, *HEADER], [None, date(2027, 1, 2), "a", 5], [None, None, "b", None]]
    data = workbook({"bank": rows}, merged=["B3:B4", "D3:D4"])
    assert (await query("SELECT count(date), sum(amount) FROM bank", "b.xlsx", data)).detail.rows == [["2", "5"]]


async def test_formulas_that_were_never_calculated_are_named(query):
    result = await query("FROM s", "b.xlsx", workbook({"s": [["a", "b"], [1, "=A2*2"]]}))
    assert "no saved result" in result.content


@pytest.mark.parametrize(
    "save",
    [json.dumps, lambda r: json.dumps({"data": {"items": r}}), lambda r: "\n".join(map(json.dumps, r))],
)
async def test_json(query, save):
    records = [{"Date": f"{when:%d/%m/%Y}", "Payee": payee, "Amount": float(amount)} for when, payee, amount in ROWS]
    records[1]["amount"] = records[1].pop("Amount")
    [[spent, count, payee, total]] = (await query(SPENT, "bank.json", save(records).encode("utf_16"))).detail.rows
    assert (Decimal(spent), count, payee, Decimal(total)) == (Decimal("1250.3"), "4", "Café Müller", Decimal("1945.2"))


async def test_money_in_parquet_sums_exactly(query):
    duckdb.sql("COPY (SELECT 0.1::DOUBLE AS amount FROM range(100000)) TO 'bank.parquet'")
    assert (await query("SELECT sum(amount) FROM bank", "bank.parquet")).detail.rows == [["10000.00"]]


@pytest.mark.parametrize(
    ("contents", "option", "answers"),
    [
        ("a;b\nx;01/02/2027\n", "day_first", ["2027-02-01", "2027-01-02"]),
        ("a;b\nx;1,234\n", "decimal_comma", ["1.234", "1234"]),
    ],
)
async def test_doubt_is_never_settled_by_a_guess(query, contents, option, answers):
    refusal = await query("SELECT b FROM t", "t.csv", contents)
    assert refusal.is_error and option in refusal.content
    assert (await query("SELECT a FROM t", "t.csv")).content == "a\nx"
    assert [
        (await query("SELECT b FROM t", "t.csv", **{option: way})).detail.rows[0][0] for way in (True, False)
    ] == answers


@pytest.mark.parametrize(
    ("usual", "late", "sql", "answer"),
    [
        ("1", "0.005", "sum(b)", "3000.005"),
        ("1.50", '"1,000.25"', "sum(b)", "5500.25"),
        ("1", "007", "min(b)", "007"),
        ("", "2.5", "sum(b)", "2.5"),
        ("01/02/2027", "13/02/2027", "min(b)", "2027-02-01"),
        ("2027-01-02", "2027-01-03 10:30", "max(b)", "2027-01-03 10:30:00"),
        ("1", "1\n,", "count(*)", "6001"),
        ("1", "1\na,b", "sum(b) - 3000", "3001"),
        ("1", "1\r\n,\r", "count(*)", "6001"),
    ],
)
async def test_what_the_sample_did_not_show(query, monkeypatch, usual, late, sql, answer):
    monkeypatch.setattr(delimited, "LARGE", 1000)
    monkeypatch.setattr(delimited, "EDGE", 1000)
    half = f"x,{usual}\n" * (3000 if "\n" in late else 1500)
    assert (await query(f"SELECT {sql} FROM t", "t.csv", f"a,b\n{half}x,{late}\n{half}")).detail.rows == [[answer]]


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ("x,1\ny,2\nz,about 3\n", "'about 3'"),
        ("x,$1\ny,€2\n", "mixes units"),
        ("x,1\nRent, May,2\ny,3\n", "Row 3 of t.csv has 3 values"),
        ('x,1\n"y,2\nz,3\n', "never closed"),
    ],
)
async def test_a_sum_that_would_be_wrong_is_refused_with_the_cause(query, rows, told):
    result = await query("SELECT sum(b) FROM t", "t.csv", "a,b\n" + rows)
    assert result.is_error and told in result.content


@pytest.mark.parametrize(
    "contents",
    [
        "zip,phone,id,version\n02134,+8613800138000,4200001234567890123456,1.2.10\n90210,+8613800138001,1,1.3.11",
        "shop,amount\nTotal,45\nTotal Wine,6\nShell,30",
        "country,2025,2026\nNA,1,2\nFR,3,4",
        "name,1,2,3\nAl,5,6,7",
        "name,city\nAl,Rome\nBo,Oslo",
        "day,amount\n2027-01-01,1\n2027-01-02,2\nNULL,4",
    ],
)
async def test_what_only_looks_odd_stays_as_it_is(query, contents):
    assert (await query("FROM t", "t.csv", contents.replace("NULL", ""))).content == contents


async def test_a_file_with_no_header_loses_no_row(query):
    assert (await query("SELECT sum(column2) FROM t", "t.csv", "01/15/2027,1\n01/02/2027,2\n")).detail.rows == [["3"]]


async def test_labels_that_differ_only_in_spelling_are_pointed_out(query):
    result = await query("SELECT count(DISTINCT a) FROM t", "t.csv", "a,b\nCafé,1\n Cafe\u0301 ,2\nCAFÉ,3\n")
    assert result.detail.rows == [["2"]] and "'Café' and 'CAFÉ'" in result.content


def read_back(written, habits):
    column = Column("date" if habits.day_first is not None else "amount", 0, 0)
    column.learn(written)
    sql = f"SELECT {column.reading(habits).sql} FROM (SELECT unnest(?) AS c0)"
    return [value for (value,) in duckdb.execute(sql, [written]).fetchall()]


@settings(max_examples=40)
@given(
    st.lists(st.decimals(-(10**12), 10**12, places=2), min_size=1, max_size=5),
    st.sampled_from([str, german, "{:,}".format, "CHF {:,}".format, lambda n: f"{n:,}".replace(",", "'")]),
)
def test_amounts_come_back_exactly(amounts, spell):
    assert read_back(list(map(spell, amounts)), Habits(None, None, {})) == amounts


@settings(max_examples=40)
@given(
    st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%Y/%m/%d", "%B %d, %Y", "%d %b %Y", "%Y%m%d", "%d-%m-%Y"]),
)
def test_dates_come_back_exactly(days, spelling):
    assert read_back([day.strftime(spelling) for day in days], Habits(spelling.startswith("%d"), None, {})) == days


DATED = "Date,Payee,Amount,Currency\n2027-01-01,A,1.00,EUR\n2027-01-02,B,2.00,EUR\n"
UNDATED = "Item,Amount\nFood,1.00\nRent,2.00\n"


@pytest.mark.parametrize(
    ("contents", "total", "count"),
    [
        (DATED + "Total,2 transactions,3.00,", 3, 2),
        (DATED + ",Total,3.00,EUR", 3, 2),
        (DATED + "合计,共2笔,3.00,", 3, 2),
        (DATED + ",支出合计,3.00,", 3, 2),
        (DATED + ",Total spent,3.00,\n,Average,1.50,", 3, 2),
        (DATED + "\nNumber of transactions,2,,\nBalance,,503.00,", 3, 2),
        (DATED + "------\n已收入:1笔,99.00元\n已支出:2笔,3.00元", 3, 2),
        (DATED + ",Total Wine,7.00,EUR\nPending,C,5.00,EUR", 15, 4),
        (DATED + "2027-01-31,本月合计,3.00,EUR\n2027-02-01,Total,4.00,EUR", 7, 3),
        (DATED + "2027-01-31,Closing balance,3.00,EUR", 3, 2),
        (DATED + "2027-01-31,Closing balance,503.00,EUR", 3, 2),
        (DATED + "2027-01-31,New Balance,90.00,EUR", 93, 3),
        (DATED + "\nNew balance,,503.00,", 3, 2),
        (DATED + "2027-01-31,Closing\u00a0balance,503.00,EUR", 3, 2),
        (DATED.replace("2027-01-01", "2027-01-01,Opening balance,500.00,EUR\n2027-01-01"), 3, 2),
        ("Date,Figure,Amount\n" + "2027-01-01,Closing balance,7\n2027-01-01,Fees,1\n" * 3, 24, 6),
        ("Item,Amount\nTotal,3.00\nFood,1.00\nRent,2.00", 3, 2),
        ("Item,Amount\nTotal expenses,3.00\nFood,1.00\nRent,2.00", 3, 2),
        ("Shop,Amount\nTotal,4.00\nShell,1.00\nEsso,2.00", 7, 3),
        ("Shop,Count,Amount\nA,1,1.00\nB,1,2.00\nTotal Wine,2,9.00", 12, 3),
        (DATED + ",,3.00,\n2027-02-01,A,4.00,EUR\n2027-02-02,B,2.00,EUR\n,,6.00,", 9, 4),
        ("Area,Item,Amount\nN,a,1\nN Total,,1\nS,a,5\nS,b,2\nS,Total,7\nGrand Total,,8", 8, 3),
        ("Statement,January,Page one,Ours\n" + DATED, 3, 2),
        ('Payee,Amount\n"two\nlines",1\n"and\rmore",2', 3, 2),
        ("Team,Amount\nA,1\n,2\n,3\nB,4\nC,5", 15, 5),
        (UNDATED + "Total expenses,3.00", 3, 2),
        (UNDATED + "TOTAL,3.00\n\nExported today", 3, 2),
        (UNDATED + "Total,3.00\nGas,5.00\nOil,6.00\nTotal,11.00\nTotal for the year,14.00", 14, 4),
        (UNDATED + "Total Wine,4.00\nNet,1.00", 8, 4),
        ('Id,Amount\n="007",="1.00"\n`008,`2.00', 3, 2),
        ("Item,Amount\nFood,$3.00\nRent, $-   ", 3, 2),
    ],
)
async def test_totals_and_footers_are_told_from_records(query, contents, total, count):
    [[found, rows]] = (await query("SELECT sum(Amount), count(*) FROM t", "t.csv", contents)).detail.rows
    assert (Decimal(found), int(rows)) == (total, count)


@pytest.mark.parametrize(
    ("record", "subtotal"),
    [
        *(("2027-01-02,A", subtotal) for subtotal in ("Subtotal,", ",Total", ",", "Closing balance,", "期末余额,")),
        *(
            ("2027-01-02,A", f"2027-01-31,{label}")
            for label in ("CLOSING\u00a0BALANCE ", "Total:", "本月合计", "Endsaldo")
        ),
        ("North,A", "Subtotal,"),
        ("North,A", "Balance carried forward,"),
    ],
)
async def test_a_subtotal_deep_in_a_large_file_is_not_added(query, record, subtotal):
    half = f"{record}{'x' * 500},1.00\n" * 1100
    result = await query("SELECT sum(c) FROM t", "t.csv", f"a,b,c\n{half}{subtotal},1100.00\n{half}")
    assert result.detail.rows == [["2200.00"]]


@pytest.mark.parametrize(
    ("late", "total"), [("n/a", "3000"), (" 7 ", "3007"), ("1.5", "3001.5"), ('"1,000.5"', "4000.5")]
)
async def test_plain_columns_take_an_odd_value_after_the_sample(query, late, total):
    rows = "2027-01-02,1,1\n" * 3000 + f"3 Jan 2027,{late},{late}\n"
    result = await query("SELECT max(day), sum(a), sum(b) FROM t", "t.csv", "day,a,b\n" + rows)
    assert result.detail.rows == [["2027-01-03", total, total]]


async def test_a_query_finds_the_sheets_it_names_and_a_mistake_lists_them_all(query):
    data = workbook({name: [["n", "m"], [size, 0]] for size, name in enumerate(("jan", "feb", "mar"))})
    assert (await query("SELECT feb.n + mar.n FROM feb, mar", "b.xlsx", data)).detail.rows == [["3"]]
    assert {"jan", "feb", "mar"} <= {name for (name,) in (await query("SHOW TABLES", "b.xlsx")).detail.rows}
    assert "jan(n BIGINT" in (await query("SELECT x FROM feb", "b.xlsx")).content


async def test_subtotals_with_no_label_are_found_however_long_the_file(query):
    section = "2027-01-02,A,1.00\n" * 9000 + ",,9000.00\n"
    result = await query("SELECT sum(c) FROM t", "t.csv", "a,b,c\n" + section * 9)
    assert result.detail.rows == [["81000.00"]]


async def test_dates_with_weekdays_ordinals_and_german_months(query):
    days = ["2nd January 2027", '"Sat, 2 Jan 2027"', "2027年1月2日 星期六", "2 Sept 2026", "2. Dez. 2026"]
    result = await query("SELECT DISTINCT Date FROM t ORDER BY 1", "t.csv", "Date,b\n" + ",1\n".join(days) + ",1")
    assert result.detail.rows == [["2026-09-02"], ["2026-12-02"], ["2027-01-02"]]


async def test_dates_that_stay_text_are_pointed_out(query):
    result = await query("SELECT max(Date) FROM t", "t.csv", "Date,b\n2 février 2027,1\n3 août 2026,2\n")
    assert "no known spelling of a date" in result.content


async def test_a_heading_over_several_columns_names_each(query):
    result = await query("FROM t", "t.csv", "Region,Q1,,Q2,\n,Units,Sales,Units,Sales\nN,1,2,3,4\nS,5,6,7,8\n")
    assert result.detail.columns == ["Region", "Q1 Units", "Q1 Sales", "Q2 Units", "Q2 Sales"]


async def test_a_short_year_comes_first_under_a_chinese_heading(query):
    result = await query("SELECT 日期 FROM t", "t.csv", "日期,金额\n27/01/02,1\n26/12/30,2\n")
    assert result.detail.rows == [["2027-01-02"], ["2026-12-30"]]
