"""Emphasis, code spans and links."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from rich.style import Style

from assistant_cli.terminal.lines import BOLD, CYAN, DIM, ITALIC, Line, styled

STYLES = {"strong": BOLD, "em": ITALIC, "s": Style(strike=True), "a": Style(underline=True)}

_MARKUP = re.compile(r"[*_`~\[<&\\]")
# What CommonMark would take for markup, and drop characters from.
_LITERAL = re.compile(
    r"""
      (?<=[\w)]) \*{1,2} (?=[0-9(]) | (?<=[a-z0-9)]) \* (?=[a-z]) | (?<=[0-9)]) \*\* (?=[a-z]\b)  # 2*3*4, a*b
    | (?:\*\*/)? \* (?=\.\w)                                                                     # *.py
    | __[a-z]+__ (?=[.(]\w|\() | __(?:init|main|name|all|file|str|repr|future|pycache)__         # Python's names
    | (?<=\w) :// [\w.~:/?#@!$&+,;=%-]* [a-zA-Z0-9/]                                             # an address
    | (?: (?<=\b[A-Z]): | (?<!\S)\\ ) (?:\\[\w.$-]+)+                                            # a Windows path
    | \\\( .*? \\\) | \\\[ (?![\w ]+\\\]) .*? \\\] | \$\$ .+? \$\$                               # a formula
    | \\[\[\\] (?=\n|$) | (?<![^\n]) \\\] | \\[{},;]                                             # or part of one
    """,
    re.ASCII | re.VERBOSE,
)
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
# Nor does it take `**注意：**这是` for bold, unless something that is not punctuation stands inside the stars.
_BOLD_PAIR = re.compile(r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*")
_FILLER = "\ufdd0"


def inline(text: str, style: Style | None = None) -> Line:
    if not _MARKUP.search(text):
        return styled(text, style)
    if not text.isascii():
        text = _BOLD_PAIR.sub(_filled, text)
    runs = _runs(_PARSER.parseInline(text)[0].children or [], style or Style.null())
    return [segment for content, look in runs for segment in styled(content.replace(_FILLER, ""), look)]


def _filled(pair: re.Match[str]) -> str:
    return pair[0] if (pair[1][0] + pair[1][-1]).isalnum() else f"**{_FILLER}{pair[1]}{_FILLER}**"


def _runs(tokens: Sequence[Token], base: Style) -> Iterator[tuple[str, Style]]:
    styles, address, label = [base], "", ""
    for token in tokens:
        label += token.content
        if token.nesting > 0:
            styles.append(styles[-1] + STYLES[token.tag])
            if token.tag == "a":
                address, label = str(token.attrs["href"]), ""
        elif token.nesting < 0:
            styles.pop()
            if token.tag == "a" and address.removeprefix("mailto:") != label:  # a label can lie about where it leads
                yield f" ({address})", DIM
        elif token.type == "image":
            yield f"{token.content or 'image'} ", styles[-1]
            yield f"({token.attrs['src']})", DIM
        elif token.tag == "br":
            yield "\n", base
        else:
            yield token.content, styles[-1] + CYAN if token.tag == "code" else styles[-1]


def _as_written(state: StateInline, silent: bool) -> bool:
    """An inline rule for what models mean otherwise than CommonMark reads it."""
    is_break = state.src[state.pos] == "<"
    found = (_BREAK if is_break else _LITERAL).match(state.src, state.pos, state.posMax)
    if not found:
        return False
    like_it = sum(chr(mark.marker) * mark.length == found[0] for mark in state.delimiters)
    if like_it % (2 * len(found[0])):  # stars that close an emphasis, as in `**f**(x)`, are markup after all
        return False
    if not silent:
        state.pending += "\n" if is_break else found[0]
    state.pos = found.end()
    return True


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url


_PARSER = _Parser("commonmark", {"html": False}).enable("strikethrough")
_PARSER.inline.ruler.before("escape", "as_written", _as_written)
