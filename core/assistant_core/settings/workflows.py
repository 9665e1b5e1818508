"""Where workflow runs are kept."""

from assistant_core.settings.section import Section


class Workflows(Section):
    pass
