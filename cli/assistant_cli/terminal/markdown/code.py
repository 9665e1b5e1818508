"""A fenced code block, highlighted line by line. Its lines are printed as they are, so that they copy cleanly."""

import re
from functools import cache
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from assistant_cli.stdio.streams import inert
from assistant_cli.terminal.lines import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, Line, clip, styled, width_of

if TYPE_CHECKING:
    from pygments.lexer import Lexer

STYLES = {
    "Comment.Preproc": MAGENTA,
    "Comment": DIM,
    "Keyword": MAGENTA,
    "Operator.Word": MAGENTA,
    "Literal.String": GREEN,
    "Literal.Number": CYAN,
    "Name.Builtin": CYAN,
    "Name.Function": BLUE,
    "Name.Class": BLUE,
    "Name.Decorator": BLUE,
    "Name.Tag": BLUE,
    "Generic.Inserted": GREEN,
    "Generic.Deleted": RED,
    "Generic.Heading": BOLD,
    "Generic.Subheading": CYAN,
}
SPANNING = {'"""': '"""', "'''": "'''", "/*": "*/", "<!--": "-->", "`": "`"}  # strings and comments of several lines
LONGEST_HIGHLIGHTED = 500  # some lexers are quadratic in a line's length
RULE_WIDTH = 40


class Code:
    def __init__(self, column: int, fence: str, label: str) -> None:
        self._column, self._fence, self._label = column, fence, label
        self._language = re.split(r"[^\w+#.-]", label.lower())[0]
        self._indent = column  # what is taken off each line; it shrinks if the code stands left of its fence
        self._inner_blocks = 0  # open ones: models show Markdown without making the outer fence longer
        self._inside = ""  # the opener of the string or comment that the last line left open

    def ends_at(self, line: str) -> bool:
        mark = line.strip()
        if not mark.startswith(self._fence) or _indent_of(line) >= self._column + 4:
            return False
        if mark.strip(self._fence[0]):
            self._inner_blocks += self._language in ("markdown", "md") and mark[-1] != self._fence[0]
            return False
        self._inner_blocks -= 1
        return self._inner_blocks < 0

    def start(self, width: int) -> list[Line]:
        label = styled(f"── {self._label} " if self._label else "", DIM)
        return [clip([*label, Segment("─" * (min(width, RULE_WIDTH) - width_of(label)), DIM)], width)]

    def add(self, text: str, width: int) -> list[Line]:
        if text.strip():
            self._indent = min(self._indent, _indent_of(text))
        line, lexer = inert(text[self._indent :]), _lexer(self._language)
        if lexer is None or len(line) > LONGEST_HIGHLIGHTED:
            return [[Segment(line)]]
        source, start = self._inside + line, len(self._inside)
        tokens = _tokens(lexer, source + "\n" + SPANNING.get(self._inside, ""))
        openers = (mark for mark in ([self._inside] if self._inside else SPANNING) if mark in source)
        self._inside = next((opener for opener in openers if _is_left_open(lexer, source, opener)), "")
        if self._inside and not start:
            tokens = _tokens(lexer, f"{source}\n{SPANNING[self._inside]}")
        segments, at = [], 0
        for content, style in tokens:
            segments.append(Segment(source[max(at, start) : at + len(content)], style))
            at += len(content)
        return [[*segments, Segment(source[max(at, start) :])]]  # cut from the source, whatever the lexer made of it

    def finish(self, width: int) -> list[Line]:
        return [[Segment("─" * min(width, RULE_WIDTH), DIM)]]


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _is_left_open(lexer: "Lexer", source: str, opener: str) -> bool:
    """Whether a word on the next line would be part of a string or comment."""
    tokens = _tokens(lexer, f"{source}\nprobe{SPANNING[opener]}\n")
    return next((style for content, style in reversed(tokens) if "probe" in content), None) in (GREEN, DIM)


def _tokens(lexer: "Lexer", source: str) -> list[tuple[str, Style | None]]:
    return [(content, _style(kind)) for _, kind, content in lexer.get_tokens_unprocessed(source)]


@cache
def _style(kind: tuple[str, ...]) -> Style | None:
    return STYLES.get(".".join(kind)) or (_style(kind[:-1]) if kind else None)


@cache
def _lexer(language: str) -> "Lexer | None":
    if language in ("", "text"):
        return None
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, startinline=True)  # PHP would want `<?php` on every line
    except ClassNotFound:
        return None
