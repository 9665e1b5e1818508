"""`assistant chat`: the REPL."""

from typing import Annotated

from typer import Argument

from assistant_cli.session.options import Options, with_options


@with_options()
def chat(options: Options, prompt: Annotated[list[str] | None, Argument(help="The first question.")] = None) -> None:
    """Chat in the terminal."""
    from assistant_cli.repl.loop import converse
    from assistant_cli.running import run

    run(converse(options, " ".join(prompt or []).strip()))
