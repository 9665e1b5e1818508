"""The user's pager and clipboard."""

import asyncio
import base64
import os
import shutil
import subprocess
from contextlib import suppress

from assistant_cli.terminal.keyboard import Keyboard
from assistant_cli.terminal.lines import Line
from assistant_cli.terminal.screen import Screen
from assistant_core.errors import UsageError

# Each program, the variable that it needs to be set, and the encoding that it reads.
COPIERS = [
    (["pbcopy"], "PATH", "utf-8"),
    (["wl-copy"], "WAYLAND_DISPLAY", "utf-8"),
    (["xclip", "-selection", "clipboard"], "DISPLAY", "utf-8"),
    (["xsel", "--clipboard", "--input"], "DISPLAY", "utf-8"),
    (["clip.exe"], "PATH", "utf-16"),
]
COPY_SECONDS = 3


async def page(lines: list[Line], screen: Screen, keyboard: Keyboard) -> bool:
    """False if there is no pager that works."""
    pager = os.environ.get("PAGER") or (shutil.which("less") and "less")
    if not pager or not screen.is_smart:
        return False
    text = "".join(screen.encode(line) + "\n" for line in lines)
    environment = {**os.environ, "LESS": os.environ.get("LESS", "FX") + " -R"}  # colours; no paging of a short text
    with keyboard.lent():
        process = await asyncio.create_subprocess_shell(
            pager, stdin=subprocess.PIPE, stdout=screen.out, env=environment
        )
        await process.communicate(text.encode())
    return process.returncode not in (126, 127)  # the shell could not run it


async def copy(text: str, screen: Screen) -> str:
    """Gives what to tell the user."""
    for command, variable, encoding in [] if "SSH_TTY" in os.environ else COPIERS:
        if os.environ.get(variable):
            with suppress(OSError, subprocess.SubprocessError):
                await asyncio.to_thread(_run, command, text.encode(encoding, "replace"))
                return "Copied."
    if not screen.is_smart:
        raise UsageError("There is no clipboard here. Install wl-copy, xclip or xsel.")
    screen.out.write(f"\x1b]52;c;{base64.b64encode(text.encode(errors='replace')).decode()}\a")
    return "Copied, if this terminal lets programs set the clipboard (OSC 52)."


def _run(command: list[str], data: bytes) -> None:
    quiet = subprocess.DEVNULL
    subprocess.run(command, input=data, stdout=quiet, stderr=quiet, timeout=COPY_SECONDS, check=True)
