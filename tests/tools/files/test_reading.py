import base64
import os
import re
from datetime import date

import docx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant_core.errors import UsageError
from assistant_core.settings.load import load_settings
from assistant_tools.files import opening, reading
from assistant_tools.files.attach import attach
from support.documents import pdf, workbook


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "gb18030"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
async def test_text_reads_the_same_however_it_was_saved(call, folder, encoding, end):
    (folder / "a.txt").write_bytes(f"会议记录{end}明天去北京{end}".encode(encoding))
    content = (await call("read_file", path="a.txt")).content
    assert content.removesuffix(f"\n[Read as {encoding}.]") == "会议记录\n明天去北京\n"


async def test_another_encoding_can_be_named(call, folder):
    (folder / "a.txt").write_bytes("Привет, мир".encode("cp1251"))
    assert (await call("read_file", path="a.txt", encoding="windows-1251")).content.startswith("Привет, мир")


async def test_a_sample_that_ends_inside_a_character_is_still_utf_8(call, folder, monkeypatch):
    monkeypatch.setattr(opening, "SAMPLE_BYTES", 100)
    (folder / "a.txt").write_text(text := "北京天气 很好" * 30, "utf_8")
    assert (await call("read_file", path="a.txt")).content == text


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(lengths=st.lists(st.integers(0, 500), min_size=1, max_size=8), end=st.sampled_from(["", "\n"]))
async def test_following_the_notes_gives_the_whole_file(call, folder, monkeypatch, lengths, end):
    monkeypatch.setattr(reading, "BLOCK", 64)
    text = "\n".join("".join(chr(0x4E00 + at) for at in range(length)) for length in lengths) + "." + end
    (folder / "a.txt").write_text(text, "utf_8")
    read, place = "", {}
    while place is not None:
        content = (await call("read_file", {"max_result": 500}, path="a.txt", **place)).content
        assert len(content) <= 500
        page, _, note = content.partition("\n[Lines")
        read, place = read + page, dict(re.findall(r"(line|column)=(\d+)", note)) or None
    assert read == text


async def test_a_range_of_lines_and_the_tail(call, folder):
    (folder / "a.log").write_text("".join(f"line {n}\n" for n in range(1, 101)))
    assert (await call("read_file", path="a.log", line=7, limit=2)).content.startswith("line 7\nline 8\n\n[Lines 7-8")
    assert (await call("read_file", path="a.log", line=-2)).content.startswith("line 99\nline 100\n\n[Lines 99-100")
    assert "has 100 lines" in (await call("read_file", path="a.log", line=101)).content


async def test_pdf_and_workbook(call, folder):
    (folder / "a.PDF").write_bytes(pdf("First page", "Second page"))
    (folder / "a.xlsx").write_bytes(workbook({"Jan": [["day", "sum"], [date(2027, 1, 2), 0.1 + 0.2]], "Empty": []}))
    assert (await call("read_file", path="a.PDF")).content == "[Page 1]\nFirst page\n\n[Page 2]\nSecond page"
    assert (await call("read_file", path="a.xlsx")).content == "[Sheet Jan]\nday,sum\n2027-01-02,0.3\n"


async def test_word_keeps_tables_in_place_and_tracked_insertions(call, folder):
    document = docx.Document()
    document.add_heading("报告", 1)
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "Rent", "900"
    paragraph = document.add_paragraph("Pay ")
    run = paragraph.add_run("today")._r
    run.addprevious(inserted := docx.oxml.OxmlElement("w:ins"))
    inserted.append(run)
    document.save(folder / "a.docx")
    assert (await call("read_file", path="a.docx")).content == "# 报告\n| Rent | 900 |\nPay today"


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("a.pdf", b"%PDF-1.4 cut", "damaged"),
        ("a.pdf", pdf(""), "OCR"),
        ("a.docx", b"plain", "damaged"),
        ("a.xlsx", b"PK\3\4", "damaged"),
        ("a.bin", bytes(range(256)), "binary"),
    ],
)
async def test_what_cannot_be_read_says_why(call, folder, name, data, told):
    (folder / name).write_bytes(data)
    result = await call("read_file", path=name)
    assert result.is_error and told in result.content
    with pytest.raises(UsageError, match=told):
        attach(folder / name, load_settings())


async def test_a_near_miss_is_named_and_a_pipe_is_not_waited_for(call, folder):
    (folder / "Notes.txt").touch()
    os.mkfifo(folder / "pipe")
    assert "Did you mean Notes.txt?" in (await call("read_file", path="note.txt")).content
    assert "pipe or device" in (await call("read_file", path="pipe")).content


def test_attachments_are_whole_and_images_go_by_their_bytes(folder):
    (folder / "long.txt").write_text(text := "word " * 100_000)
    (folder / "photo.png").write_bytes(jpeg := b"\xff\xd8\xff\xe0" + bytes(20))
    (folder / "download").write_bytes(pdf("Invoice"))
    long, photo, download = (attach(folder / name, load_settings()) for name in ("long.txt", "photo.png", "download"))
    assert (long.content, download.content) == (text, "[Page 1]\nInvoice")
    assert (photo.media_type, base64.b64decode(photo.content)) == ("image/jpeg", jpeg)
    with pytest.raises(UsageError, match="No such file"):
        attach(folder / "gone.txt", load_settings())
