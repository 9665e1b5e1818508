"""Where workflow runs are kept."""

from pydantic import Field, SecretStr

from assistant_core.settings.sections.section import Section


class Workflows(Section):
    database_url: SecretStr | None = Field(None, description="A PostgreSQL URL that workers share; else SQLite")
    concurrency: int = Field(8, ge=1, le=64, description="Rows of a run that each process works on at once")
