"""Long-term memory."""

from assistant_core.settings.section import Section


class Memory(Section):
    pass
