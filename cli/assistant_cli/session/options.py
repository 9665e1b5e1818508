"""The options that several commands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option


@dataclass
class Options:
    model: Annotated[
        str | None, Option("-m", "--model", metavar="MODEL", help="NAME, PROVIDER:NAME, local or local:REPO_OR_PATH.")
    ] = None
    system: Annotated[str | None, Option("-s", "--system", metavar="TEXT", help="Add to the system prompt.")] = None
    continue_: Annotated[bool, Option("-c", "--continue", help="Continue the latest conversation.")] = False
    resume: Annotated[str | None, Option("-r", "--resume", metavar="ID", help="Continue that conversation.")] = None
    attach: Annotated[
        list[Path] | None, Option("-a", "--attach", metavar="FILE", help="Attach a text file, document or image.")
    ] = None
    only: Annotated[list[str] | None, Option("-T", "--tool", metavar="NAME", help="Offer only these tools.")] = None
    no_tools: Annotated[bool, Option("--no-tools", help="Offer no tools.")] = False
    no_web: Annotated[bool, Option("--no-web", help="Hide the tools that use the network.")] = False
    functions: Annotated[
        list[Path] | None, Option("--functions", metavar="FILE", help="Add a Python file's functions as tools.")
    ] = None
    mcp_config: Annotated[
        list[Path] | None, Option("--mcp-config", metavar="FILE", help="Add the MCP servers in a JSON file.")
    ] = None
    role: Annotated[str | None, Option("--role", metavar="NAME", help="Take a role, such as read-only.")] = None
    allow: Annotated[
        list[str] | None, Option("--allow", metavar="RULE", help="Run matching calls unasked: TOOL or TOOL(SCOPE).")
    ] = None
    yes: Annotated[bool, Option("-y", "--yes", help="Approve every call that no rule denies.")] = False
    max_rounds: Annotated[
        int | None, Option("--max-rounds", metavar="N", help="Rounds of tool calls in a turn (default 20).")
    ] = None
    max_cost: Annotated[
        float | None, Option("--max-cost", metavar="USD", help="Stop a turn once it has cost more than this.")
    ] = None
    no_stream: Annotated[bool, Option("--no-stream", help="Wait for each reply to be whole.")] = False
    no_save: Annotated[bool, Option("--no-save", help="Keep no trace of what is said.")] = False
    quiet: Annotated[bool, Option("-q", "--quiet", help="Show only the answer, warnings and errors.")] = False
    debug: Annotated[bool, Option("--debug", help="Log raw requests and replies on standard error.")] = False


TOOL_OPTIONS = ("only", "no_web", "functions", "mcp_config", "role", "allow", "yes", "debug")


def with_options(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these shared options (all, if none is named), gathered in its first parameter."""
    shared = [p for p in inspect.signature(Options).parameters.values() if not names or p.name in names]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def gather(**given: Any) -> None:
            command(Options(**{p.name: given.pop(p.name) for p in shared}), **given)

        parameters = [*inspect.signature(command).parameters.values(), *shared][1:]
        gather.__dict__["__signature__"] = inspect.Signature(parameters)
        gather.__annotations__ = {p.name: p.annotation for p in parameters}
        return gather

    return decorate
