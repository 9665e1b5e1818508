"""`assistant doctor`: a live self-check."""

import sys

from assistant_cli.session.options import Options, with_options


@with_options("model", "no_web", "debug")
def doctor(options: Options) -> None:
    """Find what needs fixing. It tries the model, each web service, mail, the sandboxes and the store."""
    from assistant_cli.reports.checks import checks_for, outcomes
    from assistant_cli.running import run
    from assistant_cli.session.opening import open_agent
    from assistant_cli.stdio.streams import write

    async def work() -> int:
        async with open_agent(options) as agent:
            checks = checks_for(agent, online=not options.no_web)
            failures = 0
            async for name, (verdict, detail) in outcomes(checks):
                failures += verdict == "FAILED"
                write(sys.stdout, f"{verdict:8}{name:16}{agent.secrets.mask(' '.join(detail.split()))}\n")
        write(sys.stdout, f"\n{failures or 'None'} of {len(checks)} checks failed.\n")
        return 1 if failures else 0

    run(work())
