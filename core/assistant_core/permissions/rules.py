"""Allow and deny rules: `TOOL` or `TOOL(SCOPE)`."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from assistant_core.errors import UsageError

# A scope is about a kind of access, whichever tool makes it. The first tool of a kind names it in suggested rules.
SCOPED = {
    "read": ("read_file", "list_files", "search_files", "query_data"),
    "write": ("write_file", "edit_file", "create_event"),
    "fetch": ("fetch_url",),
    "shell": ("run_shell",),
    "mail": ("send_email",),
    "database": ("update_database",),
}
HOST = r"(?:https?://)?(?P<host>[\w.*-]+|\[[\da-fA-F:.]+\])(?::(?P<port>\d+))?(?:/\**)?"


class Rule(NamedTuple):
    tool: str
    scope: str = ""
    kind: str = ""  # of the needs that the scope is about

    @classmethod
    def parse(cls, text: str) -> "Rule":
        match = re.fullmatch(r"([\w.*?-]+)(?:\s*\((.*)\))?", text.strip(), re.DOTALL)
        if not match:
            raise _wrong(text, "Write one TOOL or TOOL(SCOPE), such as write_file or run_shell(git status).")
        tool, scope = match[1], (match[2] or "").strip()
        if match[2] is None:
            return cls(tool)
        kind = next((kind for kind, tools in SCOPED.items() if tool in tools), "")
        if not kind:
            scoped = ", ".join(tools[0] for tools in SCOPED.values())
            raise _wrong(text, f"{tool} takes no scope. Name it alone, or give the scope to one of {scoped}.")
        if not scope or "\0" in scope:
            raise _wrong(text, f"Give it a scope, or write {tool} alone for every call.")
        if kind == "fetch" and not re.fullmatch(HOST, scope):
            raise _wrong(text, "Its scope is a host, such as example.com, *.example.com or localhost:8000.")
        if kind == "mail" and not re.fullmatch(r"\*|[^\s@,;]+@[^\s@,;]+", scope):
            raise _wrong(text, "Its scope is one address, such as ann@example.com or *@example.com.")
        return cls(tool, scope, kind)

    def __str__(self) -> str:
        return f"{self.tool}({self.scope})" if self.scope else self.tool

    def covers_all_of(self, tool: str) -> bool:
        return not self.scope and fnmatchcase(tool, self.tool)


def _wrong(text: str, advice: str) -> UsageError:
    return UsageError(f"The permission rule {text!r} is wrong. {advice}")
