"""Starts, resumes and lists runs, and serves as a worker."""

import asyncio
import json
import os
from collections.abc import Coroutine
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TextIO

from assistant_cli import running
from assistant_cli.session.approval import approver
from assistant_cli.session.opening import ensure_model, open_agent, open_store
from assistant_cli.session.options import Options
from assistant_cli.stdio import tty
from assistant_cli.stdio.streams import claim_stdout, warn, write, write_columns
from assistant_cli.workflows.inputs import read_inputs
from assistant_cli.workflows.progress import RunView
from assistant_core import Agent
from assistant_core.errors import AssistantError, UsageError
from assistant_core.messages import Json
from assistant_core.tooling.invoke import invoke
from assistant_core.workflows.check import checked_inputs
from assistant_core.workflows.definition import read_workflow
from assistant_core.workflows.errors import DatabaseLost
from assistant_core.workflows.saved import find_workflow, saved_workflows

if TYPE_CHECKING:
    from assistant_core.workflows.engine import Engine

# How each run was started. This stays on the machine, since a shared database must not name code to load.
STARTS = "workflow_starts"


def run(work: Coroutine[Any, Any, None]) -> NoReturn:
    async def leaving_at_a_loss() -> None:
        try:
            await work
        except DatabaseLost as error:
            warn(f"Error: {error}")
            os._exit(error.exit_code)  # all of ours is closed by now, and a usual exit would wait for DBOS

    running.run(leaving_at_a_loss())


async def start(options: Options, name: str, words: list[str], only_check: bool, workers_only: bool) -> None:
    out, view = claim_stdout(), RunView(options.quiet)
    async with open_agent(options) as agent:
        workflow = read_workflow(find_workflow(name, agent.folder, view))
        given, from_file = read_inputs(words, agent.settings)
        inputs = checked_inputs(workflow, given, agent)
        if only_check:
            write(out, f"{workflow.name} is ready to run.\n")
            return
        if any(step.prompt and not (workers_only and step.for_each) for step in workflow.steps):
            agent.meter.check_price(ensure_model(agent).name)
        id = os.urandom(4).hex()
        async with _engine(agent, view, [] if workers_only else [id]) as engine:
            from assistant_core.workflows.runner import begin

            agent.store.put(STARTS, id, {"folder": str(agent.folder), "words": words, "options": _given(options)})
            await begin(engine, id, workflow, inputs, private=from_file)
            if not options.quiet:
                warn(f"Run {id} of {workflow.name}")
            await _carry_on(engine, id, words, "ask", out)


async def resume(options: Options, id: str | None, unknown: str, workers_only: bool) -> None:
    out, store = claim_stdout(), open_store()
    starts = store.items(STARTS)
    store.close()
    id = id or await _latest_unfinished(starts)
    first = starts.get(id, {"folder": ".", "words": [], "options": {}})
    options = _combined(first["options"], _given(options))
    try:
        os.chdir(first["folder"])
    except OSError as error:
        raise UsageError(f"The run {id} began in {first['folder']}: {error.strerror}.") from None
    async with (
        open_agent(options) as agent,
        _engine(agent, RunView(options.quiet), [] if workers_only else [id]) as engine,
    ):
        await _carry_on(engine, id, first["words"], unknown, out)


async def show(limit: int) -> None:
    out, view = claim_stdout(), RunView(quiet=True)
    async with open_agent(Options(no_tools=True)) as agent, _engine(agent, view, []) as engine:
        saved = [(name, str(path)) for name, path in saved_workflows(agent.folder, view).items()]
        runs = [(run.id, run.name, run.state, f"{run.started:%Y-%m-%d %H:%M}") for run in await engine.runs(limit)]
        if saved:
            write_columns(out, [("WORKFLOW", "FILE"), *saved])
        if saved and runs:
            write(out, "\n")
        if runs:
            write_columns(out, [("RUN", "WORKFLOW", "STATE", "STARTED"), *runs])
        if not saved and not runs:
            warn("There are no saved workflows and no runs yet.")


async def work(options: Options) -> None:
    claim_stdout()
    async with open_agent(options) as agent, _engine(agent, RunView(options.quiet), None) as engine:
        where = "PostgreSQL" if agent.settings.workflows.database_url else "this machine's SQLite file"
        warn(f"Waiting for rows from {where}. Ctrl-C stops.")
        try:
            await asyncio.Event().wait()
        finally:
            warn(f"This worker did {engine.jobs_done:,} rows.")


def _engine(agent: Agent, view: RunView, runs: list[str] | None) -> "Engine":
    if find_spec("dbos") is None:
        raise UsageError("Workflows need the extra `workflows`. In the source folder, run: pip install '.[workflows]'")
    from assistant_core.workflows.engine import Engine

    return Engine(agent, view, runs)


async def _carry_on(engine: "Engine", id: str, words: list[str], unknown: str, out: TextIO) -> None:
    from assistant_core.workflows.runner import carry_on

    agent = engine.agent
    agent.permissions.approve = approver()
    agent.permissions.typed += [word.partition("=")[2] for word in words]
    advice = f"To carry on: assistant workflow resume {id}"
    try:
        output = await carry_on(engine, id, partial(_decide, unknown))
    except asyncio.CancelledError:
        warn(f"Stopped. {advice}")
        raise
    except UsageError:
        raise
    except AssistantError as error:
        raise type(error)(f"{agent.secrets.mask(str(error))}\n{advice}") from None
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False, indent=2)
    if output is not None:
        write(out, text.removesuffix("\n") + "\n")


async def _decide(unknown: str, doubt: str) -> Literal["rerun", "skip"]:
    """`-y` has no say here: it approves doing a thing, not doing it twice."""
    if unknown != "ask":
        return "rerun" if unknown == "rerun" else "skip"
    if again := await invoke(tty.confirm, {"question": f"{doubt}\nRun it again?"}):
        return "rerun"
    if again is not None and await invoke(tty.confirm, {"question": "Skip it and go on?"}):
        return "skip"
    raise AssistantError(f"{doubt}\nCheck whether it did, then resume with --unknown skip or --unknown rerun.")


async def _latest_unfinished(starts: Json) -> str:
    async with open_agent(Options(no_tools=True)) as agent, _engine(agent, RunView(quiet=True), []) as engine:
        for run in await engine.runs(1000):
            if run.state in ("failed", "interrupted") and run.id in starts:
                return run.id
    raise UsageError("There is no unfinished run to resume. `assistant workflow list` shows the runs.")


def _given(options: Options) -> Json:
    """The options that were given, as JSON."""
    values = {
        field.name: value for field in fields(options) if (value := getattr(options, field.name)) != field.default
    }
    paths = {name: [str(path.resolve()) for path in values.get(name, [])] for name in ("functions", "mcp_config")}
    return {name: value for name, value in (values | paths).items() if value != []}


def _combined(first: Json, now: Json) -> Options:
    values = {name: value for name, value in first.items() if name not in ("quiet", "debug")} | now
    values |= {name: [*first[name], *now[name]] for name in first.keys() & now.keys() if isinstance(now[name], list)}
    paths: Json = {name: list(map(Path, values.get(name, []))) for name in ("functions", "mcp_config")}
    return Options(**values | paths)
