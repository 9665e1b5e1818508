"""A role: a named system prompt, model, tool set and permission rules."""

from collections.abc import Mapping
from typing import Any, Literal

from assistant_core.errors import UsageError
from assistant_core.settings.sections.section import Section


class Role(Section):
    name: str = ""  # filled in from the table's name
    description: str = ""
    system: str = ""
    model: str | None = None
    tools: list[str] | None = None  # only these; `*` is a wildcard
    effects: list[Literal["read", "network", "write", "irreversible", "unknown"]] | None = None  # only tools with these
    allow: list[str] = []
    deny: list[str] = []


SHIPPED: dict[str, dict[str, Any]] = {
    "read-only": {
        "description": "Looks and answers, and changes nothing",
        "system": "You can read and look things up, but change nothing. If a change is wanted, describe it.",
        "effects": ["read", "network"],
    },
    "researcher": {
        "description": "Searches and reads the web, cites its sources, and cannot touch your files",
        "system": (
            "Research the question on the web. Read the most promising pages, check each claim that matters against a "
            "second source, and give the address of each source. Say what you could not confirm."
        ),
        "effects": ["read", "network"],
        "tools": [
            *("search_web", "search_news", "fetch_url", "get_weather", "get_stock_quote", "convert_currency"),
            *("get_current_time", "calculate", "calculate_date", "update_plan", "delegate"),
            "find_tools",
        ],
    },
}


def all_roles(own: Mapping[str, Role]) -> dict[str, Role]:
    """The shipped roles and the user's own, which take the place of any of the same name."""
    roles = {name: Role.model_construct(**fields) for name, fields in SHIPPED.items()} | dict(own)
    return {name: role.model_copy(update={"name": name}) for name, role in roles.items()}


def role_named(name: str, own: Mapping[str, Role]) -> Role:
    roles = all_roles(own)
    if role := roles.get(name) or roles.get(name.strip().lower().replace("_", "-")):
        return role
    raise UsageError(f"There is no role named {name!r}. Use one of: {', '.join(roles)}.")
