"""The agent behind the `assistant` command, and the Python library."""

from assistant_core.agent.agent import Agent
from assistant_core.errors import AssistantError, ToolError
from assistant_core.tooling.context import Context
from assistant_core.tooling.result import Result
from assistant_core.tooling.tool import Tool, tool

__all__ = ["Agent", "AssistantError", "Context", "Result", "Tool", "ToolError", "tool"]
