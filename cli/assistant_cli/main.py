"""The process: quick to start, and quick to leave."""

import gc


def main() -> None:
    gc.disable()  # imports make many objects and no garbage; `running.run` switches it back on

    from assistant_cli import lazy_sdk

    lazy_sdk.install()

    from assistant_cli.app import app

    try:
        app(prog_name="assistant")
    finally:
        gc.freeze()  # spares the last collection
