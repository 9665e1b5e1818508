"""Reads the `mcpServers` JSON that most MCP clients share."""

import json
import os
import re
from pathlib import Path
from typing import Any

from pydantic import SecretStr, ValidationError

from assistant_core.errors import UsageError
from assistant_core.events import Emit, Notice
from assistant_core.permissions.secrets import Secrets
from assistant_core.settings.sections.mcp import SECRET_NAME, McpServer
from assistant_core.settings.sources import read_text

SHAPE = '{"mcpServers": {"NAME": {"command": "...", "args": []}}}'


def read_servers(path: Path, emit: Emit) -> dict[str, McpServer]:
    """Raises `UsageError` if the file is of no use. One wrong server is reported, and leaves the others."""
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise UsageError(f"{path} names no MCP servers. Write it as {SHAPE}.")
    servers = {}
    for name, entry in entries.items():
        try:
            given = {key: item for key, item in entry.items() if item is not None} if isinstance(entry, dict) else entry
            servers[name] = McpServer.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"][:2]), fault["msg"].removeprefix("Value error, ")])
            emit(Notice(f"Left out the MCP server {name} in {path}: {cause}."))
    return servers


def resolved(server: McpServer, secrets: Secrets) -> McpServer:
    """The server with `${NAME}` and `${NAME:-default}` filled in as plain text, and its keys made known for masking."""

    def variable(found: re.Match[str]) -> str:
        value = os.environ.get(found[1]) or found[2]
        if value is None:
            raise UsageError(f"it needs the variable {found[1]}, which is not set.")
        if re.search(SECRET_NAME, found[1]):
            secrets.add(value)
        return value

    def fill(value: Any) -> Any:
        if isinstance(value, SecretStr):
            text = fill(value.get_secret_value())
            for secret in (text, text.rpartition(" ")[2], *re.findall(r"://[^/:]*:([^/]*)@", text)):
                secrets.add(secret)
            return text
        if isinstance(value, dict):
            return {name: fill(item) for name, item in value.items()}
        if isinstance(value, list):
            return [fill(item) for item in value]
        return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", variable, value) if isinstance(value, str) else value

    return server.model_copy(update=fill(dict(server)))
