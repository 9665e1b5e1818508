"""Runs a command so that nothing of it is left afterwards."""

import asyncio
import locale
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from typing import Any

from assistant_core import Context, Result
from assistant_core.tooling.limits import limits_of
from assistant_tools.actions.output import Output
from assistant_tools.actions.shell import confinement

_SECRET_VARIABLE = re.compile(
    r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|(^|_)(AUTH|PASS|PAT|DSN)(_|$)|_PWD$|^ASSISTANT_", re.I
)
_HAS_PASSWORD = re.compile(r"://[^/@\s]*:[^/@\s]+@")
_UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "NO_COLOR": "1", "TERM": "dumb"}


def preview(context: Context, command: str) -> str:
    return f"$ {command}\n\n{confinement.describe(context)}"


async def run(context: Context, command: str) -> Result:
    wrapper = await asyncio.to_thread(confinement.wrapper, context, command)
    if context.clock:
        context.clock.reschedule(None)  # timed here instead, so that the output up to a time-out is not lost
    seconds = limits_of(context.tool, context.settings).timeout
    code, output = await _execute(context, wrapper, command, seconds)

    notes = confinement.notes(context, command, failed=bool(code)) if wrapper else []
    if code == 0:
        return Result("\n".join([output or "Done, with no output.", *notes]), summary=output or "Done")
    ending = f"Exit code {code}."
    if code is None:
        ending = f"The command timed out after {seconds:g} s and was ended. Part of it may have taken effect."
    summary = f"{ending}\n{output}".strip()
    return Result("\n".join([summary, *notes]), summary, is_error=True)


class _Process(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output, self.exited, self.drained = Output(), asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output.add(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


async def _execute(context: Context, wrapper: list[str], command: str, seconds: float | None) -> tuple[int | None, str]:
    """The exit code, which is None after a time-out, and the output."""
    loop = asyncio.get_running_loop()
    options: dict[str, Any] = {"cwd": context.agent.folder, "env": _environment(context), "start_new_session": True}
    options |= {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    if os.name == "nt":
        transport, process = await loop.subprocess_shell(_Process, command, **options)
    else:
        shell = shutil.which("bash", path=os.defpath) or "/bin/sh"
        transport, process = await loop.subprocess_exec(_Process, *wrapper, shell, "-c", command, **options)
    try:
        await _within(seconds, process.exited)
        code = transport.get_returncode()
    finally:
        _end_group(transport.get_pid())
        await _within(1, process.exited)
        await _within(1, process.drained)  # a daemon that left the group may hold the pipe for ever
        transport.close()
    return code, process.output.text(locale.getpreferredencoding(False))


async def _within(seconds: float | None, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _end_group(leader: int) -> None:
    with suppress(OSError):
        if os.name == "nt":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        else:
            os.killpg(leader, signal.SIGKILL)


def _environment(context: Context) -> dict[str, str]:
    def is_secret(name: str, value: str) -> bool:
        return bool(_SECRET_VARIABLE.search(name) or _HAS_PASSWORD.search(value)) or mask(value) != value

    mask = context.agent.secrets.mask
    return {name: value for name, value in os.environ.items() if not is_secret(name, value)} | _UNATTENDED
