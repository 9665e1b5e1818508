"""`assistant models`: what the endpoint has."""

import sys

from assistant_cli.session.options import Options, with_options


@with_options("model", "debug")
def models(options: Options) -> None:
    """List the endpoint's models. `-m PROVIDER` lists another provider's."""
    from assistant_cli.running import run
    from assistant_cli.session.opening import open_agent
    from assistant_cli.stdio.streams import write

    async def work() -> None:
        async with open_agent(options) as agent:
            write(sys.stdout, "".join(f"{name}\n" for name in await agent.model.models()))

    run(work())
