"""An MCP server, as `[mcp.NAME]` in the settings or an entry of `mcpServers` in a JSON file."""

import re
from typing import Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, PositiveFloat, SecretStr, field_validator, model_validator

from assistant_core.settings.sections.section import Section

SECRET_NAME = r"(?i)key|token|secret|pass|auth|cookie|credential|_pat$"
URL_WITH_PASSWORD = r"://[^/\s]*:[^/\s]*@"


class McpServer(Section):
    # Other programs keep keys of their own in the same files.
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str | SecretStr] = {}
    cwd: str | None = None
    url: str | None = Field(None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    type: Literal["stdio", "http", "streamable-http", "streamable_http", "streamableHttp", "sse"] | None = None
    headers: dict[str, str | SecretStr] = {}
    disabled: bool = False
    timeout: PositiveFloat = 60  # seconds for a call
    start_timeout: PositiveFloat = 15

    @field_validator("env", "headers")
    @classmethod
    def _mark_secrets(cls, values: dict[str, str | SecretStr]) -> dict[str, str | SecretStr]:
        """Not every value is one: masking `TZ=Europe/Berlin` would damage the results."""
        return {
            name: SecretStr(value)
            if isinstance(value, str) and (re.search(SECRET_NAME, name) or re.search(URL_WITH_PASSWORD, value))
            else value
            for name, value in values.items()
        }

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server has either a `command` or a `url`")
        return self
