"""The table of subcommands."""

import sys
from typing import Annotated

import typer

from assistant_cli.commands import ask, audit, chat, config, doctor, history, memory, models, tools, workflow
from assistant_cli.options import Options

app = typer.Typer(
    help="A chat assistant whose model can act: it calls real tools and shows each call.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(chat.chat)
app.command()(ask.ask)
app.add_typer(tools.app, name="tools")
app.add_typer(history.app, name="history")
app.add_typer(memory.app, name="memory")
app.add_typer(workflow.app, name="workflow")
app.command()(audit.audit)
app.command()(models.models)
app.command()(config.config)
app.command()(config.trust)
app.command()(doctor.doctor)


@app.callback(invoke_without_command=True)
def bare(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    if version:
        from assistant_cli import __version__

        typer.echo(f"assistant {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            context.fail("Without a terminal, name a command, such as `assistant ask`.")
        chat.start(Options())
