"""The table of subcommands."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from assistant_cli import __version__
from assistant_cli.arguments import COMMANDS, HELP


def run_app(arguments: list[str]) -> None:
    first = arguments[0] if arguments else "-"
    if not first.startswith("-") and (" " in first or not first.isascii()):
        typer.echo('Error: That is no command. To ask a question, write: assistant ask "..."', err=True)
        sys.exit(2)
    build_app([first] if first in COMMANDS else COMMANDS)(arguments, prog_name="assistant")  # one is quicker to build


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_bare,
        invoke_without_command=True,
        help="A chat assistant whose model can act: it calls real tools and shows each call.",
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": HELP},
    )
    for name in names:
        module = import_module(f"assistant_cli.commands.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"assistant {__version__}")
        raise typer.Exit


def _bare(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    if context.invoked_subcommand is None:
        context.fail("Without a terminal, name a command, such as `assistant ask`.")
