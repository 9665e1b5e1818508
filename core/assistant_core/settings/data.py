"""Databases, and the limits of a query."""

from assistant_core.settings.section import Section


class Data(Section):
    pass
