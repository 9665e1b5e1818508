import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_tools.files import searching
from support.documents import pdf


@pytest.fixture
def tree(folder, tmp_path):
    files = {"a.py": "x = 1\n# TODO: price($5)\n", "docs/b.MD": "todo\r\nmore\r\n", "node_modules/c.py": "todo"}
    for name, text in {**files, ".env": "TODO=hidden", "private/d.txt": "todo hidden"}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, newline="")
    (tmp_path / "outside.txt").write_text("todo hidden")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "docs" / "loop").symlink_to(folder)
    return {"deny": ["read_file(private/**)"]}


async def test_search_skips_what_is_protected_and_says_so(call, tree):
    content = (await call("search_files", tree, pattern="todo")).content
    assert content.splitlines()[1:3] == ["a.py:2: # TODO: price($5)", "docs/b.MD:1: todo"]
    assert "hidden" not in content and "Skipped 3 protected" in content and "Skipped node_modules" in content


async def test_the_note_on_protected_files_tells_nothing_of_their_contents(call, tree):
    right, wrong = [(await call("search_files", tree, pattern=guess)).content for guess in ("=hid", "=xyz")]
    assert right == wrong


@pytest.mark.parametrize(("pattern", "found"), [("price($5)", 1), ("price(", 1), ("^more$|x = ", 2), ("x.=", 0)])
async def test_text_and_regular_expressions_both_work(call, tree, pattern, found):
    summary = (await call("search_files", tree, pattern=pattern)).summary
    assert summary.startswith(f"{found} matching" if found else "No matches")


async def test_search_reads_other_encodings_documents_and_large_files(call, folder):
    for encoding in ("utf_8", "utf_16", "gb18030"):
        (folder / f"{encoding}.txt").write_text("第一行\n北京 Invoice\n", encoding)
    (folder / "z.pdf").write_bytes(pdf("An invoice"))
    (folder / "big.log").write_text("filler line\n" * 200_000 + "北京 invoice", "utf_8")
    assert (await call("search_files", pattern="北京")).summary == "4 matching lines in 4 files"
    content = (await call("search_files", pattern="INVOICE")).content
    assert "big.log:200001: 北京 invoice" in content and "z.pdf:2: An invoice" in content


async def test_an_accent_is_found_in_either_form(call, folder):
    (folder / "a.txt").write_text("CAFÉ\ncafe\u0301\n", "utf_8")
    assert (await call("search_files", pattern="café")).summary == "2 matching lines in 1 file"


async def test_many_matches_are_all_counted_and_fit_one_result(call, folder):
    (folder / "a.txt").write_text(("x" * 5000 + "hit\n") * 300)
    content = (await call("search_files", {"max_result": 2000}, pattern="hit")).content
    assert "(300 matching lines" in content and "more not shown" in content and len(content) <= 2000


async def test_an_endless_expression_is_given_up(call, folder, monkeypatch):
    monkeypatch.setattr(searching, "PATIENCE_SECONDS", 0.05)
    (folder / "a.txt").write_text("a" * 80 + "!")
    assert "takes too long" in (await call("search_files", pattern="^(a|aa)+$")).content


@given(st.lists(st.text("ab ", max_size=4), max_size=12), st.integers(0, 12))
def test_line_numbers_hold_across_blocks(lines, cut):
    blocks = ["".join(f"{line}\n" for line in part) for part in (lines[:cut], lines[cut:])]
    expected = [(number, line.strip()) for number, line in enumerate(lines, 1) if "ab" in line]
    assert list(searching.Pattern("ab", ["utf_8"]).lines(iter(blocks))) == expected


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("*.md", ["docs/b.MD"]), ("**/*.{py,md}", ["a.py", "docs/b.MD"]), ("docs/*.md", ["docs/b.MD"]), ("*.txt", [])],
)
async def test_listing_by_pattern(call, tree, pattern, names):
    lines = (await call("list_files", tree, pattern=pattern)).content.splitlines()[1:]
    assert [line.split()[0] for line in lines if not line.startswith("[")] == names


async def test_a_plain_listing_has_one_level(call, tree):
    content = (await call("list_files", tree)).content
    assert "a.py  24 B" in content and "docs/\n" in content and "b.MD" not in content and ".env" not in content
