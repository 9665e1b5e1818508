"""Just enough of SQL's grammar to split statements and count what they would change. It guards nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMON = r"""|/\*.*?\*/)|"[^"]*"|`[^`]*`|'[^']*'|\w+|\S"""
_STANDARD = re.compile(r"(?P<comment>--[^\n]*" + _COMMON, re.DOTALL)
_TOKENS = {
    "PostgreSQL": re.compile(r"(?P<tag>\$\w*\$).*?(?P=tag)|[eE]'(?:\\.|[^'\\])*'|" + _STANDARD.pattern, re.DOTALL),
    "MySQL": re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?P<comment>(?:--\s|#)[^\n]*""" + _COMMON, re.DOTALL),
}


class Token(NamedTuple):
    word: str  # in capitals
    start: int
    end: int
    depth: int  # of brackets; a bracket itself counts as outside


def tokens(sql: str, dialect: str) -> Iterator[Token]:
    depth = 0
    for match in _TOKENS.get(dialect, _STANDARD).finditer(sql):
        if not match["comment"]:
            depth -= match[0] == ")"
            yield Token(match[0].upper(), match.start(), match.end(), depth)
            depth += match[0] == "("


def split(sql: str, dialect: str) -> list[str]:
    """The statements, without the comments and semicolons between them."""
    groups: list[list[Token]] = [[]]
    for token in tokens(sql, dialect):
        if token.word == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    return [sql[group[0].start : group[-1].end] for group in groups if group]


def verb(statement: str, dialect: str) -> str:
    """The word that says what a statement does, past any WITH."""
    words = [token.word for token in tokens(statement, dialect) if token.depth == 0]
    verbs = ("SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "VALUES")
    return next((word for word in words if word in verbs), "SELECT") if words[:1] == ["WITH"] else "".join(words[:1])


def counting(statement: str, dialect: str) -> str | None:
    """A query for how many rows an INSERT, UPDATE or DELETE would touch, if there is such a query."""
    action = verb(statement, dialect)
    outer = [token for token in tokens(statement, dialect) if token.depth == 0]
    begin = next(at for at, token in enumerate(outer) if token.word == action)
    prefix, outer = statement[: outer[begin].start], outer[begin:]
    if action in ("INSERT", "REPLACE"):
        return _counting_new(statement, prefix, outer)

    clauses = _clauses(statement, outer)
    target, joined = (action, "FROM") if action == "UPDATE" else ("FROM", "USING")
    if target not in clauses or clauses.get("DELETE"):  # MySQL's DELETE from several tables
        return None
    condition = clauses.get("WHERE", "true")
    if joined in clauses:
        condition = f"EXISTS (SELECT 1 FROM {clauses[joined]}\nWHERE {condition}\n)"
    limit = f"LIMIT {clauses['LIMIT']}" if "LIMIT" in clauses else ""
    return f"{prefix}SELECT count(*) FROM (SELECT 1 FROM {clauses[target]}\nWHERE {condition}\n{limit}\n) AS touched"


def _clauses(statement: str, outer: list[Token]) -> dict[str, str]:
    """The text after each keyword."""
    keywords = ("UPDATE", "DELETE", "SET", "FROM", "USING", "WHERE", "ORDER", "LIMIT", "RETURNING")
    previous = ["", *(token.word for token in outer)]
    marks = [
        t for t, before in zip(outer, previous, strict=False) if t.word in keywords and before not in ("DISTINCT", ".")
    ]
    ends = [*(mark.start for mark in marks[1:]), len(statement)]
    return {mark.word: statement[mark.end : end].strip() for mark, end in zip(marks, ends, strict=True)}


def _counting_new(statement: str, prefix: str, outer: list[Token]) -> str | None:
    words = [token.word for token in outer]
    endings = (["ON", "CONFLICT"], ["ON", "DUPLICATE"])
    last = next((at for at, word in enumerate(words) if word == "RETURNING" or words[at : at + 2] in endings), None)
    words, end = words[:last], len(statement) if last is None else outer[last].start
    first = next((at for at, word in enumerate(words) if word in ("WITH", "SELECT", "VALUES", "VALUE", "SET")), None)
    if first is None:
        return None
    if words[first] in ("WITH", "SELECT"):
        return f"{prefix}SELECT count(*) FROM ({statement[outer[first].start : end]}\n) AS added"
    return f"SELECT {1 if words[first] == 'SET' else words[first:].count(',') + 1}"
