"""`assistant history`: the saved conversations."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

app = Typer(help="List, show, search, export and delete saved conversations.")

Id = Annotated[str | None, Argument(help="The conversation's id, or its start. The latest if left out.")]
Limit = Annotated[int, Option("-n", "--limit", min=0, max=10**9, metavar="N", help="At most so many; 0 for all.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


class Format(StrEnum):
    markdown = "markdown"
    md = "md"
    json = "json"


@app.callback(invoke_without_command=True)
def bare(context: Context) -> None:
    if context.invoked_subcommand is None:
        list_conversations()


@app.command("list")
def list_conversations(limit: Limit = 50, as_json: AsJson = False) -> None:
    """List the conversations, the latest first."""
    from assistant_cli.reports.stored import print_json, print_rows, the_store, when
    from assistant_core.conversation.export import timestamp
    from assistant_core.storage.history import History
    from assistant_core.wording import counted

    with the_store() as store:
        found = History(store).latest(limit)
        if as_json:
            print_json(
                [c._asdict() | {"created": timestamp(c.created), "updated": timestamp(c.updated)} for c in found]
            )
        else:
            rows = [(c.id, when(c.updated), counted(c.length, "message"), c.title) for c in found]
            print_rows(rows, "There is no saved conversation yet.", limit)


@app.command()
def show(id: Id = None, as_json: AsJson = False) -> None:
    """Print a conversation, with its calls and results."""
    export(id, Format.json if as_json else Format.markdown)


@app.command()
def search(
    words: Annotated[list[str], Argument(help="A message must hold them all.")],
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """Find messages, the latest first."""
    from assistant_cli.reports.stored import print_json, print_rows, the_store, when
    from assistant_core.conversation.export import timestamp
    from assistant_core.storage.history import History

    with the_store() as store:
        found = History(store).search(" ".join(words), limit)
        if as_json:
            print_json([match._asdict() | {"time": timestamp(match.time)} for match in found])
        else:
            rows = [(match.conversation, when(match.time), match.role, match.text) for match in found]
            print_rows(rows, "No message matches.", limit, wrap=True)


@app.command()
def export(
    id: Id = None,
    form: Annotated[Format | None, Option("-f", "--format", help="Markdown, unless the file ends in .json.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write to a new file.")] = None,
) -> None:
    """Print or save a conversation as Markdown or JSON."""
    from assistant_cli.reports.stored import json_text, the_store
    from assistant_cli.stdio.streams import write
    from assistant_core.atomic import write_atomically
    from assistant_core.conversation.export import as_json, as_markdown
    from assistant_core.errors import UsageError

    with the_store() as store:
        wants_json = form == Format.json if form else output is not None and output.suffix.lower() == ".json"
        text = json_text(as_json(store, id)) if wants_json else as_markdown(store, id)
        if output is None:
            write(sys.stdout, text)
            return
        try:
            if output.exists() and output.stat().st_size:
                raise UsageError(f"{output} exists already. Name another file, or remove that one.")
            write_atomically(output, text.encode(errors="replace"))
        except OSError as error:
            raise UsageError(f"Cannot write {output}: {error.strerror}.") from None


@app.command()
def delete(
    ids: Annotated[list[str] | None, Argument(help="The conversations' ids, or their starts.")] = None,
    everything: Annotated[bool, Option("--all", help="Delete every conversation.")] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="Do not ask before deleting them all.")] = False,
) -> None:
    """Delete conversations for good."""
    from assistant_cli.reports.stored import confirm, the_store
    from assistant_core.errors import UsageError
    from assistant_core.storage.history import History
    from assistant_core.wording import counted

    with the_store() as store:
        history = History(store)
        if bool(ids) == everything:
            raise UsageError("Name the conversations to delete, or give --all.")
        chosen = {history.find(id) for id in ids} if ids else set(history.latest())
        if everything:
            confirm(f"Delete {counted(len(chosen), 'conversation')} for good?", yes)
            history.delete_all()
        else:
            history.delete([conversation.id for conversation in chosen])
        print(f"Deleted {counted(len(chosen), 'conversation')}.")
