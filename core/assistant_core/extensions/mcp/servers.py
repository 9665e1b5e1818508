"""The configured MCP servers as a source of tools. Their tool lists are cached, so none starts until it is called."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant_core.errors import AssistantError, UsageError
from assistant_core.events import Emit, Notice
from assistant_core.extensions.collect import sound
from assistant_core.extensions.project import ProjectPath, Stamp, stamp
from assistant_core.messages import Json
from assistant_core.network import is_loopback
from assistant_core.settings.sections.mcp import McpServer
from assistant_core.tooling.result import Result
from assistant_core.tooling.tool import Tool
from assistant_core.tooling.toolbox import Group

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent
    from assistant_core.extensions.mcp.connection import Connection

LIST_KEPT = 7 * 86_400  # seconds; each start of the server renews it
SILENCE_KEPT = 300  # a server that hangs at its start is left alone for so long


class McpServers:
    """Those of the settings, then of a trusted `.mcp.json`, then of the files that the user named."""

    def __init__(self, agent: "Agent", named: Sequence[Path] = ()) -> None:
        self._agent, self._named = agent, [agent.folder / path.expanduser() for path in named]
        self._project = ProjectPath(agent.folder, ".mcp.json")
        self._stamps: dict[Path, Stamp] | None = None
        self._servers: dict[str, Server] = {}

    async def groups(self, emit: Emit) -> list[Group]:
        project = [] if self._project.path in self._named else self._project.if_trusted(emit)
        stamps = {path: stamp(path) for path in [*project, *self._named]}
        if stamps != self._stamps and (stamps or self._stamps or self._agent.settings.mcp):
            await self._configure(list(stamps), emit)
        self._stamps = stamps
        tools = await asyncio.gather(*(server.tools(emit) for server in self._servers.values()))
        return list(zip(self._servers, tools, strict=True))

    def files(self) -> list[Path]:
        return [self._project.path, *self._named]

    async def aclose(self) -> None:
        await asyncio.gather(*(server.aclose() for server in self._servers.values()))

    async def _configure(self, paths: list[Path], emit: Emit) -> None:
        from assistant_core.extensions.mcp.config import read_servers, resolved

        configs = dict(self._agent.settings.mcp)
        for path in paths:
            try:
                configs |= read_servers(path, emit)
            except UsageError as error:
                if self._stamps is None and path in self._named:
                    raise
                emit(Notice(str(error)))
        earlier, self._servers = self._servers, {}
        for name, config in configs.items():
            if config.disabled:
                continue
            try:
                server = Server(name, resolved(config, self._agent.secrets), self._agent)
            except UsageError as error:
                emit(Notice(f"Left out the MCP server {name}: {error}"))
                continue
            if self._agent.tools.web or not server.is_remote:
                unchanged = name in earlier and earlier[name].config == server.config
                self._servers[name] = earlier.pop(name) if unchanged else server
        await asyncio.gather(*(server.aclose() for server in earlier.values()))


class Server:
    def __init__(self, name: str, config: McpServer, agent: "Agent") -> None:
        self.name, self.config, self._agent = name, config, agent
        self.is_remote = bool(config.url) and not is_loopback(config.url or "")
        self._folder = agent.folder / Path(config.cwd or "").expanduser()
        # A server whose script has changed, or is another folder's, may have other tools.
        scripts = [
            stamp(path) for word in [config.command or "", *config.args] if _is_file(path := self._folder / word)
        ]
        self._key = hashlib.sha256(repr([dict(config), scripts]).encode(errors="replace")).hexdigest()
        self._listed: list[Json] | None = agent.store.get("mcp_tools", self._key)
        self._tools: list[Tool] | None = None
        self._connections: list[Connection] = []  # the last is in use; the others may still be shutting down

    async def tools(self, emit: Emit) -> list[Tool]:
        if self._tools is None:
            if self._listed is None and (fault := await self._list()):
                emit(Notice(self._agent.secrets.mask(fault)))
            self._tools = sound(map(self._tool, self._listed or []), f"MCP server {self.name}", emit)
        return self._tools

    async def aclose(self) -> None:
        await asyncio.gather(*(connection.aclose() for connection in self._connections))

    async def _list(self) -> str:
        """Start the server to learn its tools. Returns what went wrong, if anything did."""
        store = self._agent.store
        if fault := store.get("mcp_silent", self._key):
            return f"{fault} It is tried again in a few minutes, or once its settings change."
        try:
            await self._connect()
        except AssistantError as error:
            if self._connections[-1].was_silent:
                store.put("mcp_silent", self._key, str(error), seconds=SILENCE_KEPT)
            return str(error)
        return ""

    async def _connect(self) -> "Connection":
        from assistant_core.extensions.mcp.connection import Connection

        if self._connections:
            await self._connections[-1].settled()
        if not self._connections or self._connections[-1].is_over:
            ca_bundle = self._agent.settings.ca_bundle
            self._connections.append(Connection(self.name, self.config, self._folder, ca_bundle, self._remember))
        await self._connections[-1].opened()
        return self._connections[-1]

    def _remember(self, listed: list[Json]) -> None:
        self._agent.store.put("mcp_tools", self._key, listed, seconds=LIST_KEPT)
        if listed != self._listed:
            self._listed, self._tools = listed, None

    def _tool(self, listed: Json) -> Tool:
        async def call(**arguments: Any) -> Result:
            content, is_error = await (await self._connect()).call(listed["name"], arguments)
            return Result(content, is_error=is_error, from_web=self.is_remote)

        # A server's own claim that a tool only reads is not believed, so the effect stays unknown.
        return Tool(
            call,
            name=_tool_name(f"{self.name}__{listed['name']}"),
            description=listed["description"] or listed["name"],
            schema=listed["schema"],
            timeout=None,  # the connection keeps the time, since starting the server has a limit of its own
        )


def _tool_name(wanted: str) -> str:
    """A name that model servers take. One that had to be cut or stripped of letters stays distinct by a digest."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)
    if len(name) <= 64 and wanted.isascii():
        return name
    return f"{name[:57]}_{hashlib.sha256(wanted.encode(errors='replace')).hexdigest()[:6]}"


def _is_file(path: Path) -> bool:
    return stamp(path) is not None and path.is_file()
