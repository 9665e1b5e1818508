import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.errors import UsageError
from assistant_core.text import decode


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "gb18030"])
@pytest.mark.parametrize(
    "text", ["中", "你好", "日期,金额\n1,2\n", "\x1b[31mERROR\x1b[0m 失败\n" * 40, "KEY=a # 密钥\n"]
)
def test_reads_the_usual_encodings(text, encoding):
    assert decode(text.encode(encoding), "it").text == text


@pytest.mark.parametrize("text", ["café", "£5", "Größe;Preis\nÄpfel;1,50 €\n", "It’s John’s"])
@pytest.mark.parametrize("encoding", ["utf_8", "cp1252"])
def test_reads_short_western_text(text, encoding):
    assert decode(text.encode(encoding), "it")[:2] == (text, encoding)


def test_a_little_chinese_in_an_english_log():
    text = "ERROR the worker could not reach the database: 连接超时\n" * 50
    assert decode(text.encode("gbk"), "it").text == text


def test_one_stray_nul_is_still_text():
    assert decode(b"a fixed-width export\0\n", "it").encoding == "utf_8"


@given(st.text(st.characters(codec="utf_8", exclude_characters="\0\ufeff")))
def test_valid_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode(), "it").text == text


@pytest.mark.parametrize("data", [b"\0" * 100, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)) * 4])
def test_refuses_binary(data):
    with pytest.raises(UsageError, match="photo is binary"):
        decode(data, "photo")


@pytest.mark.parametrize("around", ["{}", "name,city\nAl,{}\n", "with{}at\n", "x = 1\n" * 20_000 + "{}\n"], ids=len)
@pytest.mark.parametrize(
    ("encoding", "words"),
    [("gbk", "中|李|鑫|星巴克|訂單已取消，請重試。"), ("cp1252", "It’s|São Paulo|20°C|élève|Größe|ação|“quoted”|Öl")],
    ids=["Chinese", "Western"],
)
def test_a_single_word_settles_the_encoding(around, encoding, words):
    for text in map(around.format, words.split("|")):
        assert decode(text.encode(encoding), "it").text == text
