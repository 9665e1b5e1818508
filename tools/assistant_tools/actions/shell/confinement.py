"""Wraps a command in bubblewrap on Linux, or in sandbox-exec on macOS."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from assistant_core import Context
from assistant_core.permissions.places import is_within
from assistant_tools.actions.shell.fences import Fences

_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"  # never a program from the working folder
_BUBBLEWRAP = "--die-with-parent --unshare-all --cap-drop ALL --ro-bind / / --dev /dev --proc /proc"
_IN_TMP = re.compile(r"(?<![\w./-])/tmp/[^/\s'\":;|&<>)]+")


def describe(context: Context) -> str:
    """For the user who is asked."""
    settings = context.settings.sandbox
    if not settings.confine or not (program := _program()):
        why = "No working bubblewrap or sandbox-exec was found" if settings.confine else "sandbox.confine is off"
        return f"NOT confined: it can do anything that you can. {why}."
    places = ", ".join(["the working folder", *settings.writable])
    network = "can use the network" if settings.network else "has no network"
    return f"Confined by {os.path.basename(program)}: it can change only {places}, sees no secrets, and {network}."


def notes(context: Context, command: str, *, failed: bool) -> list[str]:
    """For the model, which would otherwise take the sandbox's doing for the system's."""
    if failed:
        return [f"[{describe(context)} The user can change that under [sandbox] in the settings.]"]
    lost = (path for path in dict.fromkeys(_IN_TMP.findall(command)) if not os.path.exists(path))
    return [
        f"[The command had a /tmp of its own, so {path} is gone. Keep files in the working folder.]" for path in lost
    ]


def wrapper(context: Context, command: str) -> list[str]:
    """What to put before the shell's own command line; nothing if it cannot or shall not be confined."""
    settings = context.settings.sandbox
    if not settings.confine or not (program := _program()):
        return []
    fences = Fences(context, command)
    if sys.platform == "darwin":
        return [program, "-p", _seatbelt_profile(fences, settings.network)]
    return [program, *_bubblewrap_options(fences, command, settings.network), "--chdir", str(context.agent.folder)]


@cache
def _program() -> str | None:
    """Tried once, because containers and some distributions forbid the namespaces that bubblewrap needs."""
    name, options = ("bwrap", _BUBBLEWRAP.split())
    if sys.platform == "darwin":
        name, options = "sandbox-exec", ["-p", "(version 1)(allow default)"]
    program = shutil.which(name, path=_SYSTEM_PATH)
    if program and subprocess.run([program, *options, "/bin/sh", "-c", ":"], capture_output=True).returncode == 0:
        return program
    return None


def _bubblewrap_options(fences: Fences, command: str, network: bool) -> list[str]:
    options = _BUBBLEWRAP.split()

    def bind(how: str, paths: Iterable[str]) -> None:
        options.extend(word for path in sorted(set(paths)) for word in (how, path, path))

    # A read-only socket still takes connections, so the folders that hold the desktop's and Docker's start empty.
    options += ["--tmpfs", "/tmp", "--tmpfs", "/run", "--setenv", "TMPDIR", "/tmp"]
    bind("--ro-bind-try", ["/run/current-system", *_IN_TMP.findall(f"{command} {os.environ.get('PATH', '')}")])
    if network:
        options.append("--share-net")
        bind("--ro-bind-try", [os.path.realpath("/etc/resolv.conf")])
    bind("--bind-try", [*fences.writable, *_parents_to_pin(fences)])
    bind("--ro-bind", fences.read_only)
    for path in sorted(fences.hidden):
        is_folder = os.path.isdir(path)
        options += (
            ["--perms", "0", "--tmpfs", path, "--remount-ro", path] if is_folder else ["--ro-bind", os.devnull, path]
        )
    return options


def _parents_to_pin(fences: Fences) -> set[str]:
    """A mount point cannot be renamed, which would carry what is in it out from under its rule."""
    parents = {str(parent) for path in fences.denied | fences.read_only for parent in Path(path).parents}
    return {path for path in parents if any(is_within(path, root) for root in fences.writable)}


def _seatbelt_profile(fences: Fences, network: bool) -> str:
    """The last rule that matches wins."""

    def rules(verdict: str, paths: Iterable[str], reach: str = "subpath") -> list[str]:
        return [f"({verdict} ({reach} {json.dumps(path, ensure_ascii=False)}))" for path in sorted(paths)]

    scratch = ["/dev", "/private/tmp", os.path.realpath(os.environ.get("TMPDIR", "/tmp"))]
    lines = ["(version 1)", "(allow default)", "(deny file-write*)", "(deny network*)"]
    lines += ['(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))'] * network
    lines += rules("allow file-write*", [*scratch, *fences.writable])
    lines += rules("deny file-write-unlink", _parents_to_pin(fences), "literal")
    lines += rules("deny file-write*", fences.read_only)
    return "\n".join(lines + rules("deny file-read* file-write*", fences.hidden))
