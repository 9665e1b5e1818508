"""Runs the model's code in a Monty worker, within limits of time and memory."""

import ast
import asyncio
import os
import re
import signal
import textwrap
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic_monty import Monty, MontyCrashedError, MontyRuntimeError, MontySyntaxError, ResourceLimits, TimeZone

from assistant_core import Context, Result, ToolError
from assistant_tools.actions.output import Output
from assistant_tools.actions.python.files import Files, virtual
from assistant_tools.clock.zones import zone_named

MODULES = (
    "base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, functools, hashlib, itertools, json, "
    "math, os, pathlib, random, re, statistics, time, typing, unicodedata"
)
MOST_FILE_OPERATIONS = 1_000_000


async def run(context: Context, code: str) -> Result:
    script = Script(context, _prepared(code))
    work = asyncio.ensure_future(asyncio.to_thread(script.run))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        script.stop()
        await asyncio.gather(work, return_exceptions=True)
        raise


class Script:
    """Uses Monty's blocking interface, since the threads of its async one can abort Python as it exits."""

    def __init__(self, context: Context, code: str) -> None:
        self._context, self._code, self._settings = context, code, context.settings.sandbox
        self._files, self._output = Files(context), Output()
        self._worker: int | None = None
        self._is_stopped = False

    def run(self) -> Result:
        problem = ""
        try:
            self._feed()
        except (MontySyntaxError, MontyRuntimeError) as error:
            if self._files.refusal and isinstance(error.exception(), PermissionError):
                raise self._files.refusal from None
            problem = f"{error.display()}\n{self._advice(error.exception())}".strip()
        except MontyCrashedError as error:
            problem = self._advice(TimeoutError() if error.timed_out else MemoryError())
        printed = self._output.text()
        content = (
            "\n".join(filter(None, [printed, problem])) or "It ran and printed nothing. Use print() to see a value."
        )
        summary = "\n".join(problem.splitlines()[-2:])
        return Result(content, summary, is_error=bool(problem), private=self._files.were_read)

    def stop(self) -> None:
        self._is_stopped = True
        self._files.withdraw_question()
        if self._worker:
            with suppress(OSError):
                os.kill(self._worker, signal.SIGTERM)

    def _feed(self) -> None:
        limits = ResourceLimits(
            max_feed_duration_secs=self._settings.python_seconds,
            max_memory=self._settings.python_megabytes * 2**20,
            max_suspensions=MOST_FILE_OPERATIONS,
        )
        with (
            Monty() as pool,
            pool.checkout(limits=limits, os_policy={"timezone": _local_zone(), "sleep": "zero"}) as session,
        ):
            self._worker = session.worker_pid
            try:
                if not self._is_stopped:
                    folder = virtual(self._context.agent.folder)
                    value = session.feed_run(self._code, cwd=folder, os=self._files, print_callback=self._print)
                    self._print("stdout", "" if value is None else _shown(value))
            finally:
                self._worker = None

    def _print(self, _stream: str, text: str) -> None:
        self._output.add(text.encode(errors="replace"))

    def _advice(self, error: BaseException) -> str:
        match error:
            case TimeoutError():
                return f"Stopped at the time limit of {self._settings.python_seconds:g} s. Do less work."
            case MemoryError():
                return f"Stopped at the memory limit of {self._settings.python_megabytes} MB. Hold less at once."
            case ImportError():
                return f"The modules here are {MODULES}. For tables, use query_data."
            case NotImplementedError():
                return "This is a subset of Python. Write it in a plainer way."
        return ""


def _shown(value: object) -> str:
    """The value of the code's last line, as a notebook would show it."""
    try:
        return str(value)
    except ValueError:
        return "The last value has too many digits to show."


def _local_zone() -> str | TimeZone:
    zone = zone_named("local").info
    if isinstance(zone, ZoneInfo) and zone.key and "/" in zone.key:
        return zone.key
    return TimeZone(offset_seconds=int((datetime.now(zone).utcoffset() or timedelta()).total_seconds()))


def _prepared(code: str) -> str:
    """The code without a Markdown fence or indent, and without the arguments for decoding that the sandbox refuses."""
    code = textwrap.dedent(re.sub(r"\A\s*```\w*\n(.*)```\s*\Z", r"\1", code, flags=re.DOTALL))
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code  # the sandbox says what is wrong
    if not tree.body:
        raise ToolError("There is no code to run.")
    openings = [call for call in ast.walk(tree) if isinstance(call, ast.Call) and _opens_a_file(call) and call.keywords]
    for call in openings:
        call.keywords = [word for word in call.keywords if word.arg not in ("encoding", "errors", "newline")]
    return ast.unparse(tree) if openings else code


def _opens_a_file(call: ast.Call) -> bool:
    match call.func:
        case ast.Name(id="open") | ast.Attribute(attr="open" | "read_text"):
            return True
    return False
