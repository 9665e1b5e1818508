"""Fills in a tool's arguments. Where an argument is code, a value goes in as a literal of that language."""

import re
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.tooling.tool import Tool
from assistant_core.workflows.references import REFERENCE, as_text, fill, fill_text, parsed, structured


class Language(NamedTuple):
    literal: Callable[[Any], str]
    closed: str  # matches a whole string, comment or escape
    opening: str  # matches what, with those gone, leaves a place where a literal would not be one


def _sql_literal(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else f"({value})"
    if re.search(r"\\('|\Z)", text := as_text(value)):  # MySQL would take the quote as escaped
        raise UsageError(f"{text[:60]!r} has a backslash before a quote or at its end, which is not safe in SQL.")
    return "'" + text.replace("'", "''") + "'"


SHELL = Language(
    lambda value: shlex.quote(as_text(value)),
    r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*\n""",
    r"""['"`\\]|<<|\(\(|\[\[|\$\{|\$\[|(?<!\S)#|\$\Z""",
)
PYTHON = Language(
    lambda value: repr(structured(value)),
    r"""(?s)'''.*?'''|\"\"\".*?\"\"\"|(?!''')'(?:\\.|[^'\\\n])*'|(?!\"\"\")"(?:\\.|[^"\\\n])*"|#[^\n]*\n""",
    r"""['"#]|\w\Z""",
)
SQL = Language(_sql_literal, r"""(?s)'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*\n|/\*.*?\*/""", r"""['"`]|--|/\*|\$\w*\$""")
CODE = {
    ("run_shell", "command"): SHELL,
    ("run_python", "code"): PYTHON,
    ("query_data", "sql"): SQL,
    ("update_database", "sql"): SQL,
}


def fill_arguments(tool: Tool, templates: Json, scope: Json) -> Json:
    arguments = {}
    for name, template in templates.items():
        if (language := CODE.get((tool.name, name))) and isinstance(template, str):
            arguments[name] = fill_text(template, scope, language.literal)
        else:
            wanted = tool.spec.parameters["properties"].get(name, {}).get("type")
            arguments[name] = _as_type(fill(template, scope), wanted)
    return arguments


def check_quoting(tool: str, name: str, template: Any) -> None:
    """Inside the author's own quotes, a literal's quotes would close them and leave the value as code."""
    if not (language := CODE.get((tool, name))) or not isinstance(template, str):
        return
    for found in REFERENCE.finditer(template):
        before = REFERENCE.sub(lambda earlier: "${" if earlier[1] is None else "''", template[: found.start()])
        bare = re.sub(r"\$\{\w+\}", "_", re.sub(language.closed, "()", before))
        if found[1] is not None and re.search(language.opening, bare.replace("()", "%")):
            raise UsageError(
                f"{found[0]} in `{name}` is inside quotes, a comment or the like, where its value could run as code. "
                "Write it bare, as a word of its own: it is quoted for you."
            )


def _as_type(value: Any, wanted: str | None) -> Any:
    if value is None or wanted is None:
        return value
    return as_text(value) if wanted == "string" else parsed(value)
