"""The file and data tools beside bare DuckDB and grep, as whole commands: `files.py [query] [search] [read] [shapes]`.

It writes about 1.6 GB to a temporary folder. Each figure is the best of a few runs, with the files in the page cache.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 3
QUERIES = [
    "SELECT Category, count(*), sum(Amount) FROM {} GROUP BY 1 ORDER BY 1",
    "SELECT sum(Amount) FROM {} WHERE Date >= '2026-01-01' AND Amount < 0",
]
ROWS = """
    SELECT DATE '2020-01-01' + (i % 2500)::INT AS Date, 'Shop number ' || i % 9973 AS Payee,
           ['Food', 'Home', 'Fun', 'Travel'][i % 4 + 1] AS Category,
           ((i * 7919 % 200000 - 150000) / 100)::DECIMAL(12, 2) AS Amount
    FROM range({}) AS t(i)
"""
ROW_BYTES = 41


def measure(label, command, expected=""):
    """Prints and returns the wall time."""
    runs = []
    for _ in range(RUNS):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL) as process:
            output = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and expected in output, output[:500]
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    wall, processor, megabytes = map(min, zip(*runs, strict=True))
    print(f"{label:44} {wall:6.2f} s  {processor:6.2f} s of processor  {megabytes:5.0f} MB", flush=True)
    return wall


def tool(name, **arguments):
    return [sys.executable, "-m", "assistant_cli", "tools", "run", name, json.dumps(arguments)]


def duckdb(sql):
    return [sys.executable, "-c", "import duckdb, sys; print(duckdb.execute(sys.argv[1]).fetchall())", sql]


def query(start_up):
    for megabytes in (10, 1000):
        rows = ROWS.format(megabytes * 10**6 // ROW_BYTES)
        subprocess.run(duckdb(f"COPY ({rows}) TO 'bank.csv'"), check=True, capture_output=True)
        for sql in QUERIES:
            print(sql.format("bank"))
            bare = measure(f"  DuckDB, {megabytes} MB", duckdb(sql.format("'bank.csv'")))
            ours = measure(
                f"  query_data, {megabytes} MB", tool("query_data", sql=sql.format("bank"), source="bank.csv")
            )
            print(f"  {(ours - start_up) / bare:.2f} times DuckDB, after start-up")


def shapes(start_up):
    """Files that are large in another way than by their rows."""
    import docx
    import openpyxl

    def table(rows, columns):
        return [[f"q{n}" for n in range(columns)], *([row * n % 97 / 4 for n in range(columns)] for row in range(rows))]

    Path("wide.csv").write_text("\n".join(",".join(map(str, row)) for row in table(500, 1000)))
    Path("messy.csv").write_text(
        "Konto\n\nTag;Wer;Betrag\n" + "31.01.2027;Bäckerei Müller;-12,50\n" * 300_000, "cp1252"
    )
    book, document = openpyxl.Workbook(write_only=True), docx.Document()
    for sheet in (book.create_sheet(f"s{n}") for n in range(40)):
        for row in table(200, 20):
            sheet.append(row)
    for n in range(5000):
        document.add_paragraph(f"Paragraph {n}. " * 20)
    book.save("book.xlsx")
    document.save("long.docx")
    sums = {"wide.csv": "sum(q1) FROM wide", "messy.csv": "sum(Betrag) FROM messy", "book.xlsx": "sum(q1) FROM s7"}
    for source, sql in sums.items():
        measure(f"query_data, a sum in {source}", tool("query_data", source=source, sql=f"SELECT {sql}"))
        measure(f"query_data, the columns of {source}", tool("query_data", source=source))
    measure("read_file, 5,000 paragraphs of Word", tool("read_file", path="long.docx"), "Paragraph 0")


def search(start_up):
    for n in range(50_000):
        (folder := Path(f"tree/package{n % 50}/module{n % 500}")).mkdir(parents=True, exist_ok=True)
        lines = (f"def step_{n}_{line}(value):\n    return value + {line}\n" for line in range(40))
        (folder / f"file{n}.py").write_text("".join(lines) + "# needle 42\n" * (n % 1000 == 0))
    for pattern, flags in (("needle", "-rn"), ("needle", "-rni"), ("needle [0-9]+", "-rniE")):
        measure(f"grep {flags} '{pattern}', 50,000 files", ["grep", flags, pattern, "tree"], "needle")
    for pattern in ("needle", "needle [0-9]+"):
        measure(f"search_files '{pattern}'", tool("search_files", pattern=pattern, path="tree"), "50 matching lines")


def read(start_up):
    line = "2027-01-02 12:00:00 INFO  worker-7 answered a request for /orders/12345 in 12 ms, with status 200 OK\n"
    with open("app.log", "w") as file:
        file.writelines(line * 10_000 for _ in range(500 * 10**6 // len(line) // 10_000))
    for label, first in (("the first page", 1), ("a page in the middle", 2_500_000), ("the last page", -100)):
        measure(f"read_file, {label} of 500 MB", tool("read_file", path="app.log", line=first), line)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as work:
        os.environ |= {"ASSISTANT_HOME": home, "MODEL_NAME": "local"}
        os.chdir(work)
        baseline = measure("start-up (list_files of an empty folder)", tool("list_files"))
        for benchmark in (query, search, read, shapes):  # the last raises the peak that children start from
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark(baseline)
