"""A role: a named system prompt, model, tool set and permission rules."""

from assistant_core.settings.section import Section


class Role(Section):
    description: str = ""
    system: str = ""
    model: str | None = None
    tools: list[str] | None = None  # only these; `*` is a wildcard
    effects: list[str] | None = None  # only tools with these effects
    allow: list[str] = []
    deny: list[str] = []
