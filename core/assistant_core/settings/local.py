"""The embedded model."""

from assistant_core.settings.section import Section


class Local(Section):
    pass
