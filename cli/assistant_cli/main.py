"""The process: quick to start, and quick to leave."""

import gc
import io
import os
import sys


def main() -> None:
    gc.disable()  # imports make many objects and no garbage; `running.run` switches it back on
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package's metadata
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks a character is no reason to fail

    from assistant_cli import lazy_sdk
    from assistant_cli.app import run_app

    lazy_sdk.install()
    try:
        run_app(sys.argv[1:])
    finally:
        gc.freeze()  # spares the last collection
