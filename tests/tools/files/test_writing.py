import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.permissions.approval import Answer
from assistant_tools.files import TOOLS, writing


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf_8"), (codecs.BOM_UTF8, "utf_8"), (codecs.BOM_UTF16_BE, "utf_16_be"), (b"", "gb18030")],
)
async def test_encoding_and_line_ends_are_kept(call, folder, mark, encoding, end):
    def saved(text):
        return mark + text.replace("\n", end).encode(encoding)

    (file := folder / "a.txt").write_bytes(saved("今天\n北京\n天气\n"))
    await call("edit_file", path="a.txt", old_text="北京\n天气", new_text="上海\n下雨\n了")
    assert file.read_bytes() == saved("今天\n上海\n下雨\n了\n")
    await call("write_file", path="a.txt", content="你好\n")
    assert file.read_bytes() == saved("你好\n")


async def test_an_edit_leaves_the_other_line_ends_alone(call, folder):
    (file := folder / "a.txt").write_bytes(b"a\r\nb\nc\r\n")
    await call("edit_file", path="a.txt", old_text="c", new_text=r"\1")
    assert file.read_bytes() == b"a\r\nb\n\\1\r\n"


async def test_nothing_is_written_before_the_diff_is_approved(make_agent, folder):
    (file := folder / "a.txt").write_text("".join(f"{n}\n" for n in range(1, 21)))
    asked = []

    async def decline(question):
        asked.append(question.preview.unified)
        return Answer("no")

    await make_agent(TOOLS, approve=decline).call("edit_file", {"path": "a.txt", "old_text": "10", "new_text": "ten"})
    assert asked == ["--- a.txt\n+++ a.txt\n@@ -7,7 +7,7 @@\n 7\n 8\n 9\n-10\n+ten\n 11\n 12\n 13\n"]
    assert "ten" not in file.read_text()


async def test_new_folders_appending_and_replacing_all(call, folder):
    await call("write_file", path="new/a.txt", content="a a")
    await call("edit_file", path="new/a.txt", old_text="", new_text="a\n")
    result = await call("edit_file", path="new/a.txt", old_text="a", new_text="b", replace_all=True)
    assert (result.content, (folder / "new/a.txt").read_text()) == ("Edited new/a.txt in 3 places.", "b b\nb\n")


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [("é", "e", "2 times"), ("cafe creme", "x", "nearest line is: café crème"), ("crème", "奶油", "has no '奶'")],
)
async def test_an_edit_that_cannot_be_made_changes_nothing(call, folder, old, new, told):
    (file := folder / "a.txt").write_bytes(before := "café crème\nthé\n".encode("cp1252"))
    result = await call("edit_file", path="a.txt", old_text=old, new_text=new)
    assert result.is_error and told in result.content and file.read_bytes() == before


async def test_text_is_not_written_over_a_binary_file_or_as_a_document(call, folder):
    (folder / "a.png").write_bytes(bytes(100))
    assert (await call("write_file", path="a.png", content="x")).is_error
    assert (await call("write_file", path="a.docx", content="x")).is_error


@given(*[st.lists(st.sampled_from(["a\n", "b\n"]), max_size=20)] * 2)
def test_the_diff_turns_the_old_lines_into_the_new(old, new):
    patched, at = [], 0
    for line in writing._hunks(old, new).splitlines(keepends=True):
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            patched, at = patched + old[at:start], start
        else:
            patched += [line[1:]] * (line[0] != "-")
            at += line[0] != "+"
    assert patched + old[at:] == new
