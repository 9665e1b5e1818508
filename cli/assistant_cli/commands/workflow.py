"""`assistant workflow`: run steps from a YAML file, and carry on after a crash."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from assistant_cli.session.options import TOOL_OPTIONS, Options, with_options

app = typer.Typer(help="Run workflows, resume them, or work on their rows.", no_args_is_help=True)
OPTIONS = (*TOOL_OPTIONS, "model", "max_rounds", "max_cost", "quiet")
WorkersOnly = Annotated[bool, Option("--workers-only", help="Leave the rows of for_each steps to the workers.")]


class Unknown(StrEnum):
    ask = "ask"
    rerun = "rerun"
    skip = "skip"


@app.command("run")
@with_options(*OPTIONS)
def run_workflow(
    options: Options,
    workflow: Annotated[str, Argument(help="A YAML file, or a saved workflow's name.")],
    inputs: Annotated[list[str] | None, Argument(help="NAME=VALUE, or NAME=@FILE for a table or text.")] = None,
    check: Annotated[bool, Option("--check", help="Check the workflow, and run nothing.")] = False,
    workers_only: WorkersOnly = False,
) -> None:
    """Check a workflow, run it, and print its output."""
    from assistant_cli.workflows import runs

    runs.run(runs.start(options, workflow, inputs or [], check, workers_only))


@app.command()
@with_options(*OPTIONS)
def resume(
    options: Options,
    id: Annotated[str | None, Argument(help="The run; by default, the latest unfinished one begun here.")] = None,
    unknown: Annotated[
        Unknown, Option(metavar="ask|rerun|skip", help="For a change that may or may not have been made.")
    ] = Unknown.ask,
    workers_only: WorkersOnly = False,
) -> None:
    """Carry on with a run, repeating no finished step."""
    from assistant_cli.workflows import runs

    runs.run(runs.resume(options, id, unknown, workers_only))


@app.command("list")
def list_workflows(
    limit: Annotated[int, Option("-n", "--limit", min=1, metavar="N", help="How many runs.")] = 20,
) -> None:
    """List the saved workflows and the latest runs."""
    from assistant_cli.workflows import runs

    runs.run(runs.show(limit))


@app.command()
@with_options(*OPTIONS)
def worker(options: Options) -> None:
    """Work on the rows of every run in the workflows' database, until stopped."""
    from assistant_cli.workflows import runs

    runs.run(runs.work(options))
