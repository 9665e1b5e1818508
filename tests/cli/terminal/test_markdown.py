import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_cli.terminal.lines import BOLD, DIM, GREEN, MAGENTA, width_of
from assistant_cli.terminal.markdown.stream import MarkdownStream

PIECES = [
    *[
        "word ",
        "天气很好，",
        "🙂",
        "**",
        "*",
        "_",
        "`",
        "~~",
        "[a](b)",
        "[",
        "\\",
        "<br>",
        "&amp;",
        "\t",
        "\r",
        "\x1b[2J",
    ],
    *["\n", "\n", "\n\n", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n# ", "\n---\n", "\n    ", "\n```\n", "\n```python\n"],
    *['"""', "\n| a | b |", "\n|---|--:|", " | ", "long words " * 30, "长" * 310, "x" * 1100],
]
documents = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def rows(text, width=40):
    stream = MarkdownStream()
    return stream.feed(text, width) + stream.finish(width)


def plain(text, width=40):
    return ["".join(segment.text for segment in row) for row in rows(text, width)]


def style_of(word, text):
    return next(segment.style for row in rows(text) for segment in row if word in segment.text)


@given(documents, st.lists(st.integers(1, 400), min_size=1, max_size=8), st.sampled_from([10, 40, 80]))
def test_the_rows_are_the_same_however_the_text_is_split(text, sizes, width):
    stream, seen, at = MarkdownStream(), [], 0
    while at < len(text):
        for size in sizes:
            seen += stream.feed(text[at : at + size], width)
            at += size
        stream.tail(width)
    assert seen + stream.finish(width) == rows(text, width)


@given(documents.filter(lambda text: "```" not in text and "~~~" not in text and not re.search("    |\t", text)))
def test_everything_but_code_fits_the_width(text):
    assert all(width_of(row) <= 40 for row in rows(text))


@given(documents)
def test_no_word_is_lost_and_no_escape_gets_through(text):
    shown = "".join(plain(text, 2000))
    assert "\x1b" not in shown
    if "```" not in text and "~~~" not in text:  # what follows a fence on its line is not shown
        assert shown.count("天") >= text.count("天")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("**a** *b* `c` ~~d~~", "a b c d"),
        ("*so* 2*3*4, 2**10 和 3**4", "so 2*3*4, 2**10 和 3**4"),
        ("**f**(x) and **12**(ish)", "f(x) and 12(ish)"),
        ("see __init__.py and snake_case_name", "see __init__.py and snake_case_name"),
        ("**注意：**这是", "注意：这是"),
        ("`**（a）**`", "**（a）**"),
        ("[bank](http://evil.test)", "bank (http://evil.test)"),
        ("<http://a.test/天>", "http://a.test/天"),
        ("![cat](cat.png)", "cat (cat.png)"),
        ("[bold red]x[/] :smile: <b>y</b>", "[bold red]x[/] :smile: <b>y</b>"),
        ("&#x202e;a\x1b]0;t\x07", "\ufffda␛]0;t␇"),
        ("## C# ##", "C#"),
        ("a | b", "a | b"),
    ],
)
def test_inline_markup(source, shown):
    assert plain(source) == [shown]


def test_emphasis_holds_across_lines_and_pieces():
    assert style_of("two", "**one\ntwo**") == BOLD
    assert style_of("end", "a " * 50 + "**" + "b " * 200 + "end**") == BOLD


def test_chinese_fills_its_lines_and_no_line_starts_with_a_full_stop():
    assert plain("天气很好天气很好天气。明天", 20) == ["天气很好天气很好天", "气。明天"]


def test_lists_and_quotes_nest_and_hang():
    text = "1. one two three four five\n  - inner\n\n   more\n2. next\n- [x] done\n\n> said\n> > twice"
    assert plain(text, 20) == [
        *["1. one two three", "   four five", "   • inner", "", "   more", "2. next", "☑ done", ""],
        *["│ said", "│ │ twice"],
    ]


def test_code_is_never_indented_wrapped_or_padded():
    command = "curl " + "--flag " * 20 + "end"
    shown = plain(f"1. Run:\n   ```sh\n   {command}\n\n   \tif *a* | b\n   ```\n2. Done")
    assert shown[2:5] == [command, "", "\tif *a* | b"]
    assert shown[-1] == "2. Done"


def test_a_longer_fence_holds_a_shorter_one():
    assert plain("````md\n```py\nx\n```\n````\nafter")[1:4] == ["```py", "x", "```"]


def test_highlighting_follows_strings_and_comments_over_lines():
    python = '```python\nx = """a\nif inside\n"""\nreturn\n```'
    assert (style_of("inside", python), style_of("return", python)) == (GREEN, MAGENTA)
    assert style_of("inside", "```c\n/* a\ninside\n*/\n```") == DIM
    assert style_of("then", "```sh\nrm a/*\nif x; then\n```") == MAGENTA


def test_a_table_is_aligned_by_cells_not_characters():
    assert plain("| city | n |\n|---|--:|\n| 北京市 | 1 |\n| a\\|b | 200 |") == [
        "city      n",
        "──────  ───",
        "北京市    1",
        "a|b     200",
    ]


def test_a_table_with_too_many_columns_becomes_records():
    text = "|" + "heading|" * 9 + "\n|" + "-|" * 9 + "\n|" + "content|" * 9
    assert plain(text) == ["heading: content"] * 9


def test_a_column_grows_for_later_rows():
    assert plain("| n |\n|---|\n" + "| 1 |\n" * 100 + "| 1234567 |")[-1] == "1234567"


@pytest.mark.parametrize(
    ("start", "unit"),
    [("", "word "), ("", "长"), ("*", "a "), ("```\n", "x = 1\n"), ("", "- item\n"), ("a|b\n-|-\n", "1|2\n")],
)
def test_the_unfinished_tail_stays_short(start, unit):
    stream = MarkdownStream()
    stream.feed(start + unit * 5000, 80)
    assert len(stream.tail(80)) <= 32


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\me\.config\_x and \\server\share",
        r"\(x_1 * y_1\), \[ a^*b^* \] and $$\{x\}$$",
        "\\[\na \\, b \\\\\nc\n\\]",
        "*.py and *.txt, src/**/*.md, a*b and c*d",
        "__init__ or __main__",
        "https://a.test/_x_/__y__/z?a=1&amp;b=2",
        ">= 3\n>>> print(1)",
        "src\n├── a\n    └── b",
    ],
)
def test_text_that_only_looks_like_markup_stays_as_written(text):
    assert plain(text, 80) == text.split("\n")


def test_markup_around_such_text_still_counts():
    assert plain(r"**https://a.test** *a*b \*c\* \[d\] **.env**", 80) == ["https://a.test ab *c* [d] .env"]


def test_an_underlined_line_is_a_heading():
    assert plain("One\n===\n\nTwo\n---\ntext") == ["One", "", "Two", "text"]
    assert style_of("Two", "Two\n---").bold
    assert plain("a\nb\n---") == ["a", "b", "─" * 40]


@pytest.mark.parametrize("fence_indent", [0, 2, 3, 4, 6])
@pytest.mark.parametrize("is_flush_left", [False, True])
def test_code_in_a_list_keeps_its_own_indents(fence_indent, is_flush_left):
    code, margin = ["def f():", "    if x:", "        return 1"], " " * fence_indent
    body = [line if is_flush_left else margin + line for line in code]
    shown = plain("\n".join(["1. Step", f"{margin}```py", *body, f"{margin}```", "2. Next"]))
    assert (shown[2:5], shown[-1]) == (code, "2. Next")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("1. ```\n   ls\n   ```", ["1.", "ls"]),
        ("> ```\n>   x\n\nafter *all*", ["  x", "", "after all"]),
        ("- a\n\n      x *1*\n        y", ["• a", "", "x *1*", "  y"]),
        ("a\n\n    - b\n    > c", ["a", "", "- b", "> c"]),
        ("    " + "long *code* " * 40, ["long *code* " * 40]),
        ("```md\n```sh\nls\n```\nmore\n```\n*after*", ["```sh", "ls", "```", "more", "after"]),
        ("-   a\n    -   b\n\n        *c*", ["• a", "  • b", "", "    c"]),
        ("> a\n>\n> b", ["│ a", "│", "│ b"]),
        ("|a|b|\n|-|-|\n|`x|y`|2|", ["a    b", "x|y  2"]),
    ],
)
def test_blocks_as_models_write_them(source, shown):
    assert [row for row in plain(source) if not row.startswith("─")] == shown


def test_a_fence_shows_its_whole_label():
    assert "python:src/app.py" in plain("```python:src/app.py\nx\n```")[0]
    assert style_of("return", "```python:src/app.py\nreturn") == MAGENTA


def test_no_line_break_is_put_into_an_address():
    address = "https://a.test/" + "long-" * 40 + "end"
    assert plain(f"See {address} or [this]({address}).") == ["See", address, "or this", f"({address})."]
