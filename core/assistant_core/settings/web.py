"""Weather, search, news and market services."""

from assistant_core.settings.section import Section


class Web(Section):
    pass
