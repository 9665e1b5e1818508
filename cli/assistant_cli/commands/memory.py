"""`assistant memory`: the facts that outlast a conversation."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from assistant_cli.commands.history import AsJson

app = Typer(help="List, add and forget long-term memories.")


@app.callback(invoke_without_command=True)
def bare(context: Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_memories(as_json)


@app.command("list")
def list_memories(as_json: AsJson = False) -> None:
    """List the memories, with their numbers."""
    from assistant_cli.reports.stored import print_json, print_rows, the_store, when
    from assistant_core.conversation.export import timestamp
    from assistant_core.storage.memories import Memories

    with the_store() as store:
        found = Memories(store).all()
        if as_json:
            print_json([memory._asdict() | {"time": timestamp(memory.time)} for memory in found])
        else:
            rows = [(str(memory.id), when(memory.time, "%Y-%m-%d"), memory.text) for memory in found]
            print_rows(rows, "Nothing has been remembered yet.", wrap=True)


@app.command()
def add(words: Annotated[list[str], Argument(metavar="TEXT", help="One fact.")]) -> None:
    """Remember something."""
    from assistant_cli.reports.stored import the_store
    from assistant_core.storage.memories import Memories

    with the_store() as store:
        print(f"Saved as memory {Memories(store).add(' '.join(words))}.")


@app.command()
def forget(
    numbers: Annotated[list[int] | None, Argument(help="The memories' numbers.")] = None,
    everything: Annotated[bool, Option("--all", help="Forget every memory.")] = False,
    yes: Annotated[bool, Option("-y", "--yes", help="Do not ask before forgetting them all.")] = False,
) -> None:
    """Delete memories for good."""
    from assistant_cli.reports.stored import confirm, the_store
    from assistant_core.errors import UsageError
    from assistant_core.storage.memories import Memories
    from assistant_core.wording import counted

    with the_store() as store:
        memories = Memories(store)
        if bool(numbers) == everything:
            raise UsageError("Give the numbers of the memories to forget, or --all.")
        chosen = sorted(set(numbers)) if numbers else [memory.id for memory in memories.all()]
        amount = counted(len(chosen), "memory", "memories")
        if everything:
            confirm(f"Forget {amount} for good?", yes)
        memories.forget(chosen)
        print(f"Forgot {amount}.")
