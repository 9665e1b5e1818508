"""The limits of shell commands and Python code."""

from assistant_core.settings.section import Section


class Sandbox(Section):
    pass
