"""`assistant trust`: let this folder's files set things up."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option


def trust(revoke: Annotated[bool, Option("--revoke", help="Stop trusting it.")] = False) -> None:
    """Trust this folder's .env, tools and MCP servers."""
    from assistant_cli.running import reported
    from assistant_cli.stdio.streams import write
    from assistant_core.settings.dotenv import FolderEnv
    from assistant_core.settings.trust import set_trust

    with reported():
        env = FolderEnv(Path.cwd())
        set_trust(env.folder, not revoke)
        write(sys.stdout, f"{env.folder} is {'no longer' if revoke else 'now'} trusted.\n")
        if env.host and not revoke:
            write(sys.stdout, f"Its .env sends conversations to {env.host}.\n")
