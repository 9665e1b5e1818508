"""The process: quick to start, and quick to leave."""

import gc
import io
import os
import sys

from assistant_cli import lazy_packages
from assistant_cli.arguments import opens_the_chat, with_default_command


def main() -> None:
    gc.disable()  # imports make many objects and no garbage; `running.run` switches it back on
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package's metadata
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks a character is no reason to fail
    lazy_packages.install()
    arguments = with_default_command(sys.argv[1:])
    try:
        if opens_the_chat(arguments):
            lazy_packages.install("wcwidth")
            from assistant_cli.repl.draft import draft

            with draft.shown():
                _run(arguments)
        else:
            _run(arguments)
    except KeyboardInterrupt:  # while the imports ran
        sys.exit(130)
    finally:
        gc.freeze()  # spares the last collection


def _run(arguments: list[str]) -> None:
    from assistant_cli.app import run_app

    run_app(arguments)
