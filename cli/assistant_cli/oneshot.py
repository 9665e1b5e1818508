"""One turn, from the command line to the exit code."""

import asyncio
import json
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from assistant_cli.running import CUT_SHORT
from assistant_cli.session.approval import approver
from assistant_cli.session.opening import ensure_model, open_agent
from assistant_cli.session.options import Options
from assistant_cli.session.question import Question, compose
from assistant_cli.stdio.piped import read_piped
from assistant_cli.stdio.streams import claim_stdout, warn
from assistant_cli.views.json import JsonLinesView, JsonView
from assistant_cli.views.plain import PlainView
from assistant_cli.views.view import View
from assistant_core import Agent
from assistant_core.errors import UsageError
from assistant_core.events import Done, Event
from assistant_core.messages import Json
from assistant_core.settings.sources import read_text


async def answer(
    options: Options, prompt: str, output_format: str, schema: str | None, extract: bool, read_stdin: bool
) -> int:
    out = claim_stdout()
    view: View | None = {"json": JsonView(out), "stream-json": JsonLinesView(out)}.get(output_format)

    def show(event: Event) -> None:
        if view:
            view(_extracted(event) if extract and isinstance(event, Done) else event)

    async with AsyncExitStack() as stack:
        try:
            wanted = None if schema is None else _read_schema(schema)
            agent = await stack.enter_async_context(open_agent(options))
            question = await _question(agent, prompt, options, read_stdin)
            view = _view(out, agent, options, output_format, verbatim=extract or wanted is not None)
            agent.permissions.approve = approver(view)
            ensure_model(agent)
            done = await agent.run(
                question.prompt, attachments=question.attachments, typed=question.typed, schema=wanted, emit=show
            )
        except (Exception, asyncio.CancelledError, KeyboardInterrupt) as error:
            if view:  # a program that reads JSON gets JSON, however early the failure
                view.close(str(error) or "Interrupted.")
            raise
        view.close()
        return CUT_SHORT if done.cut_short else 0


async def _question(agent: Agent, prompt: str, options: Options, read_stdin: bool) -> Question:
    piped = await read_piped(agent.settings) if read_stdin else ""
    question = compose(agent, prompt, options.attach or [], piped)
    if not question.prompt:
        raise UsageError('There is no question. Give one, as in `assistant ask "What time is it?"`, or pipe one in.')
    return question


def _view(out: TextIO, agent: Agent, options: Options, output_format: str, verbatim: bool) -> View:
    if output_format == "stream-json":
        return JsonLinesView(out, agent)
    if output_format == "json":
        return JsonView(out, agent, options.quiet)
    if out.isatty() and not verbatim:
        from assistant_cli.terminal.view import terminal_view

        return terminal_view(out, agent, options.quiet)
    return PlainView(out, options.quiet, streams=not (verbatim or options.no_stream))


def _read_schema(given: str) -> Json:
    is_inline = given.lstrip().startswith(("{", "["))
    try:
        schema = json.loads(given if is_inline else read_text(Path(given)))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The schema{'' if is_inline else f' in {given}'} is not valid JSON: {error}.") from None
    if not isinstance(schema, dict):
        raise UsageError('A schema is a JSON object, such as {"type": "array"}.')
    return schema


def _extracted(done: Done) -> Done:
    from markdown_it import MarkdownIt

    block = next((token.content for token in MarkdownIt().parse(done.answer) if token.type == "fence"), None)
    if block is None:
        warn("The answer has no code block, so this is all of it.")
    return done if block is None else replace(done, answer=block)
