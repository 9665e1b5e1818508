"""`assistant tools`: see the tools, and run one with no model."""

from typing import Annotated

import typer

from assistant_cli.session.options import TOOL_OPTIONS, Options, with_options

app = typer.Typer(help="List the tools, or run one.", no_args_is_help=True)
EXAMPLE = """For example: assistant tools run calculate '{"expression": "2^10"}'"""


@app.command("list")
@with_options(*TOOL_OPTIONS)
def list_tools(
    options: Options, as_json: Annotated[bool, typer.Option("--json", help="Print the schemas as JSON.")] = False
) -> None:
    """List the tools that the model would have."""
    import json

    from assistant_cli.running import run
    from assistant_cli.session.opening import open_agent
    from assistant_cli.stdio.streams import claim_stdout, write, write_columns

    async def work() -> None:
        out = claim_stdout()
        async with open_agent(options) as agent:
            tools = agent.tools.usable(agent).values()
            if as_json:
                records = [
                    {
                        "name": t.name,
                        "effect": t.effect,
                        "description": t.spec.description,
                        "parameters": t.spec.parameters,
                    }
                    for t in tools
                ]
                write(out, json.dumps(records, ensure_ascii=False, indent=2) + "\n")
            else:
                write_columns(
                    out, [(t.name, t.effect or "unknown", t.spec.description.partition("\n")[0]) for t in tools]
                )

    run(work())


@app.command("run")
@with_options(*TOOL_OPTIONS, "no_save")
def run_tool(
    options: Options,
    name: Annotated[str, typer.Argument(help="The tool.")],
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="Its arguments, as a JSON object.")] = "{}",
) -> None:
    """Run one tool, under the same checks as a model's call, and print its result."""
    import json

    from assistant_cli.running import run
    from assistant_cli.session.approval import approver
    from assistant_cli.session.opening import open_agent
    from assistant_cli.stdio.streams import claim_stdout, write
    from assistant_cli.views.plain import Activity
    from assistant_core.errors import ToolError, UsageError

    async def work() -> None:
        out = claim_stdout()
        try:
            given = json.loads(arguments)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"The arguments are not valid JSON: {error}. {EXAMPLE}") from None
        if not isinstance(given, dict):
            raise UsageError(f"The arguments must be a JSON object. {EXAMPLE}")
        async with open_agent(options) as agent:
            agent.permissions.approve = approver()
            agent.permissions.typed += map(str, given.values())  # so the paths and addresses count as named
            result = await agent.call(name, given, emit=Activity(quiet=True))
        if result.is_error:
            raise ToolError(result.content)
        write(out, result.content.removesuffix("\n") + "\n")

    run(work())
