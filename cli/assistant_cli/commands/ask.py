"""`assistant ask`: one answer."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from assistant_cli.session.options import Options, with_options


class OutputFormat(StrEnum):
    text = "text"
    json = "json"
    stream_json = "stream-json"


@with_options()
def ask(
    options: Options,
    prompt: Annotated[list[str] | None, Argument(help="The question. @FILE attaches a file.")] = None,
    output_format: Annotated[
        OutputFormat, Option(metavar="text|json|stream-json", help="How to print the turn.")
    ] = OutputFormat.text,
    schema: Annotated[
        str | None, Option(metavar="JSON_OR_FILE", help="Answer in JSON that matches this JSON Schema.")
    ] = None,
    extract: Annotated[bool, Option("-x", "--extract", help="Print only the first code block.")] = False,
    no_stdin: Annotated[bool, Option("--no-stdin", help="Do not read standard input.")] = False,
) -> None:
    """Answer one question. Piped input is added to the prompt, or is the prompt."""
    from assistant_cli.oneshot import answer
    from assistant_cli.running import run

    run(answer(options, " ".join(prompt or []).strip(), output_format, schema, extract, read_stdin=not no_stdin))
