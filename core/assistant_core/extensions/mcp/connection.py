"""One run of an MCP server, from its start until it is closed, dies or stops answering."""

import asyncio
import json
import logging
import math
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, MCPError, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CONNECTION_CLOSED, CallToolResult, ContentBlock, ToolListChangedNotification

from assistant_core.errors import ToolError
from assistant_core.extensions.mcp.process import Process
from assistant_core.messages import Json
from assistant_core.network import http_client
from assistant_core.settings.sections.mcp import McpServer

CHECK_TIMEOUT = 2  # seconds in which a server has to show that it is alive, after a call went wrong


class Connection:
    """The SDK must be entered and left in one task, so each connection has a task of its own."""

    def __init__(
        self, name: str, config: McpServer, folder: Path, ca_bundle: str | None, listed: Callable[[list[Json]], None]
    ) -> None:
        self._name, self._config, self._folder, self._ca_bundle, self._listed = name, config, folder, ca_bundle, listed
        self.is_over = self.was_silent = False
        self._fault = self._http_status = ""
        self._client: Client | None = None
        self._scope = anyio.CancelScope()
        self._settled, self._check = asyncio.Event(), asyncio.Event()
        self._process: Process | None = None
        for logger in map(logging.getLogger, ("mcp", "client")):  # the SDK logs a traceback for each stray line
            if not logger.handlers:
                logger.addHandler(logging.NullHandler())
        self._task = asyncio.create_task(self._hold())

    async def settled(self) -> None:
        """Wait until the server is known to answer, or to be over."""
        await self._settled.wait()

    async def opened(self) -> Client:
        await self.settled()
        if self.is_over or not self._client:
            raise ToolError(f"The MCP server {self._name} did not start: {self._fault}.{self._last_words()}")
        return self._client

    async def call(self, tool: str, arguments: Json) -> tuple[str, bool]:
        """The result's text, and whether it is an error."""
        client, advice = await self.opened(), "The call may have taken effect: check before repeating it."
        try:
            async with asyncio.timeout(self._config.timeout):
                result = await client.call_tool(tool, arguments)
        except BaseException as error:
            self._suspect()
            if isinstance(error, TimeoutError):
                raise ToolError(
                    f"The MCP server {self._name} timed out after {self._config.timeout:g} s. {advice}"
                ) from None
            if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED:
                raise ToolError(f"The MCP server {self._name} stopped.{self._last_words()} {advice}") from None
            raise
        return _text_of(result), result.is_error

    async def aclose(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])
        if self._process:
            self._process.close()

    def _suspect(self) -> None:
        """Have the next call wait until the server has answered again, or else start a new one."""
        if not self.is_over:
            self._settled.clear()
            self._check.set()

    async def _hold(self) -> None:
        try:
            self._scope.deadline = anyio.current_time() + self._config.start_timeout
            with self._scope:
                async with AsyncExitStack() as stack:
                    client = Client(await self._transport(stack), message_handler=self._hear, cache=None)
                    self._client = await stack.enter_async_context(client)
                    await self._watch(client)
            self.was_silent = True
            self._fault = f"it gave no answer in {self._config.start_timeout:g} s (its `start_timeout`)"
        except Exception as error:
            self._fault = self._http_status or _cause(error)
        finally:
            if self._process:
                self._process.stop_leftovers()
            self.is_over = True
            self._settled.set()

    async def _watch(self, client: Client) -> None:
        """Listing the tools both keeps the list fresh and shows that the server is alive."""
        while True:
            self._listed(await _list_tools(client))
            self._scope.deadline = math.inf
            self._settled.set()
            await self._check.wait()
            self._check.clear()
            if not self._settled.is_set():
                self._scope.deadline = anyio.current_time() + CHECK_TIMEOUT

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._check.set()

    async def _transport(self, stack: AsyncExitStack) -> Any:
        config = self._config
        if config.url is None:
            self._process = Process(config, self._folder)
            return stdio_client(self._process.parameters, self._process.log)

        async def note_refusal(response: Any) -> None:  # the SDK's error leaves the status out
            if response.status_code in (401, 403):
                self._http_status = f"it answered HTTP {response.status_code}. Check its `headers`"

        options = {"headers": config.headers, "timeout": None, "event_hooks": {"response": [note_refusal]}}
        http = http_client(config.url, self._ca_bundle, **options)
        if config.type == "sse":
            return sse_client(config.url, httpx_client_factory=lambda *_, **__: http)
        return streamable_http_client(config.url, http_client=await stack.enter_async_context(http))

    def _last_words(self) -> str:
        return self._process.last_words() if self._process else ""


async def _list_tools(client: Client) -> list[Json]:
    tools: list[Json] = []
    cursor = None
    while client.server_capabilities.tools is not None:
        page = await client.list_tools(cursor=cursor)
        tools += [{"name": t.name, "description": t.description, "schema": t.input_schema} for t in page.tools]
        if not (cursor := page.next_cursor):
            break
    return tools


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error).rstrip(".") or type(error).__name__


def _text_of(result: CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, result.content)) or "Done."


def _block_text(block: ContentBlock) -> str:
    match block.type:
        case "text":
            return block.text
        case "resource_link":
            return f"{block.name}: {block.uri}"
        case "resource":
            return getattr(block.resource, "text", None) or f"[{block.resource.uri} is binary, and is not shown]"
        case _:
            return f"[{block.mime_type} data, which is not shown]"
