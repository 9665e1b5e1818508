import pytest

from assistant_core.permissions.approval import Answer


@pytest.fixture
def run(act):
    return lambda code, **settings: act("run_python", {"code": code}, **settings)


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("import statistics\nprint(statistics.median([3, 1, 10]))", "3"),
        ("print('和')\nsum(range(101))", "和\n5050"),
        ("```python\nprint(1)\n```", "1"),
        ("  x = 2\n  print(x)", "2"),
        ("import os\nprint(os.getenv('PATH'), os.environ)", "None {}"),
    ],
)
async def test_it_computes_unasked(run, user, code, printed):
    result = await run(code)
    assert (result.content, result.private, user.questions) == (printed, False, [])


async def test_every_module_that_it_advises_is_there(run):
    advice = (await run("import pandas")).content
    modules = advice.partition("The modules here are ")[2].partition(".")[0]
    assert (await run(f"import {modules}\nprint('all')")).content == "all"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
async def test_it_reads_a_file_however_it_was_saved(run, folder, encoding):
    (folder / "账单.csv").write_bytes("项目,金额\r\n早餐咖啡,3.5\r\n房租水电,4\r\n".encode(encoding))
    code = "import csv\nwith open('账单.csv', encoding='gbk', newline='') as f:\n"
    result = await run(code + "    print(sum(float(row['金额']) for row in csv.DictReader(f)))")
    assert (result.content, result.private) == ("7.5", True)


async def test_listings_leave_out_what_would_ask(run, folder):
    for name in ("a.txt", ".env", "private/b.txt", "sub/c.txt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("x")
    code = "import os, pathlib\nprint(os.listdir('.'), sorted(str(p) for p in pathlib.Path('.').rglob('*.txt')))"
    assert (await run(code, deny=["read_file(private/**)"])).content == "['a.txt', 'sub'] ['a.txt', 'sub/c.txt']"


async def test_reading_elsewhere_asks_once(run, user, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.txt").write_text("far")
    assert (await run("open('~/a.txt').read()")).content == "far"
    assert len(user.questions) == 1
    user.answers = [Answer("no")]
    assert "declined" in (await run(f"open('{tmp_path}/a.txt').read()")).content


async def test_a_deny_rule_binds_it(run, folder):
    (folder / "pay.txt").write_text("9000")
    result = await run("print(open('pay.txt').read())", deny=["read_file(pay.txt)"])
    assert result.is_error
    assert "9000" not in result.content


async def test_a_key_is_masked_before_the_code_can_disguise_it(run, folder):
    (folder / "a.txt").write_text("sk-0123456789abcdef")
    for reading in ("open('a.txt').read()", "open('a.txt', 'rb').read().decode()"):
        assert (await run(f"{reading}.upper()", api_key="sk-0123456789abcdef")).content == "[HIDDEN]"


@pytest.mark.parametrize("code", ["open('a.txt', 'w')", "open('a.txt', 'r+')", "Path('a.txt').unlink()"])
async def test_it_changes_no_file(run, folder, code):
    (folder / "a.txt").write_text("kept")
    assert (await run(f"from pathlib import Path\n{code}")).is_error
    assert (folder / "a.txt").read_text() == "kept"


@pytest.mark.parametrize(
    ("code", "settings", "said"),
    [
        ("print('so far')\n1 / 0", {}, "so far\nTraceback"),
        ("def f(:", {}, "SyntaxError"),
        (" ", {}, "no code"),
        ("while True: pass", {"sandbox.python_seconds": 0.1}, "time limit of 0.1 s"),
        ("while True: pass", {"limits": {"run_python": {"timeout": 0.2}}}, "timed out"),
        ("x = 'a' * 10**10", {}, "memory limit of 512 MB"),
        ("def f(): f()\nf()", {}, "RecursionError"),
    ],
)
async def test_a_failure_says_why(run, code, settings, said):
    result = await run(code, **settings)
    assert result.is_error
    assert said in result.content


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "CST-8"])
def test_its_clock_is_the_users(assistant, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    code = '{"code": "import datetime; datetime.datetime.now().astimezone().utcoffset()"}'
    assert assistant("tools", "run", "run_python", code).stdout == "8:00:00\n"
