"""Databases, and the limits of a query."""

from typing import Annotated

from pydantic import Field, PositiveInt, SecretStr

from assistant_core.settings.sections.section import Section, Variable


class Data(Section):
    connections: dict[str, SecretStr] = Field({}, description="PostgreSQL, MySQL or SQLite URLs, by name")
    url: Annotated[SecretStr | None, Variable("DATABASE_URL")] = Field(
        None, description="The connection named `default`"
    )
    max_rows: PositiveInt = Field(200, description="Rows of one query's result")
    memory_mb: int = Field(700, ge=100, description="Memory for a query over files, which spills to disk past that")
    day_first: bool | None = Field(None, description="Whether 01/02/2027 is in February, where a file does not show it")
    decimal_comma: bool | None = Field(None, description="Whether 1,234 is under 2, where a file does not show it")
