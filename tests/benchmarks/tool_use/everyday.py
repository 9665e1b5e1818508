"""How often a model answers everyday questions rightly, with the built-in tools and loopback services.

    python tests/benchmarks/tool_use/everyday.py -m local [--half tuning] [--no-web] [--kinds time dates]

Any model that `assistant -m` takes will do. An answer is right if it holds what it should, and tools were used if and
only if they were needed. A line that the product adds to correct a figure does not count towards the answer.
"""

import argparse
import asyncio
import os
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from questions import FILES, FINDINGS, KINDS, PAGE, cases, holds

from assistant_core import Agent
from assistant_core.errors import AssistantError
from assistant_core.events import ToolFinished
from assistant_core.messages import Attachment
from assistant_core.settings.load import load_settings
from assistant_tools import builtin_tools
from support.services import Answer, Services

CORRECTION = re.compile(r"\n+\(\w+ gave: .*", re.DOTALL)


class World(Services):
    """The usual services, with a page to fetch and searches that find something."""

    def __init__(self):
        super().__init__()
        self.settings |= {"web.searxng_url": f"{self.url}/searxng"}
        self.script("library", Answer(PAGE, headers={"content-type": "text/html"}))

    def answer(self, request):
        if request.service != "searxng":
            return super().answer(request)
        if "news" in request.query.get("categories", ""):
            return Answer({"results": []})
        asked = request.query["q"].lower()
        ranked = sorted(FINDINGS, key=lambda finding: finding[0].split()[0].lower() not in asked)
        found = [{"title": t, "content": c, "url": f"https://site.example/{n}"} for n, (t, c) in enumerate(ranked)]
        return Answer({"results": found})


async def attempt(agent, case, page):
    """The answer to the last turn, its finished calls, and its seconds."""
    attachments = [Attachment("stdin", case.attached)] if case.attached else []
    for turn in case.turns:
        events, started = [], time.perf_counter()
        try:
            answer = (await agent.run(turn.format(page=page), attachments=attachments, emit=events.append)).answer
        except AssistantError as error:
            print(f"  failed: {error}")
            answer = ""
    return answer, [event for event in events if isinstance(event, ToolFinished)], time.perf_counter() - started


async def evaluate(options, folder, world):
    settings = load_settings(world.settings | {"max_tokens": 300})
    online = {tool.name for tool in builtin_tools() if tool.effect == "network"}
    total, right, counts, seconds = Counter(), Counter(), Counter(), []
    async with Agent(options.model, settings=settings) as owner:
        for kind, case in cases(options.half):
            if kind not in options.kinds or (options.no_web and online & set(case.tools)):
                continue
            agent = Agent(owner.model, tools=builtin_tools(), settings=settings, folder=folder)
            agent.tools.web = not options.no_web
            shown, finished, took = await attempt(agent, case, f"{world.url}/library")
            answer = CORRECTION.sub("", shown)
            is_right = bool(finished) == bool(case.tools) and all(holds(answer, wanted) for wanted in case.holds)
            total[kind] += 1
            right[kind] += is_right
            seconds.append(took)

            results = "\n".join(event.result.content for event in finished if not event.result.is_error)
            figures = [wanted for wanted in case.holds if not isinstance(wanted, str) and holds(results, wanted)]
            lost = [wanted for wanted in figures if not holds(answer, wanted)]
            counts["answers with a tool's figure to copy"] += bool(figures)
            counts["  of which miscopied or left out"] += bool(lost)
            counts["  and not put right by the line below"] += not all(holds(shown, wanted) for wanted in lost)
            counts["correcting lines"] += shown != answer
            counts["tools used without need"] += bool(finished and not case.tools)
            counts["tools needed and not used"] += bool(case.tools and not finished)
            if options.verbose or not is_right:
                print(f"{'right' if is_right else 'WRONG'} {took:.1f} s  {' / '.join(case.turns)}")
                for event in finished:
                    print(f"    {event.call.name}{event.call.arguments} -> {event.result.content[:200]!r}")
                print(f"    {shown[:400]!r}", flush=True)

    print(*(f"{kind} {right[kind]}/{count}" for kind, count in total.items()), sep=", ")
    print(*(f"{label}: {count}" for label, count in counts.items()), sep="\n")
    print(f"right: {right.total()} of {total.total()} ({right.total() / total.total():.0%})")
    print(f"median turn: {statistics.median(seconds):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-m", "--model")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="held-out")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--no-web", action="store_true", help="hide the network tools, and skip their questions")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the right answers too")
    options = parser.parse_args()
    for name in ("TAVILY_API_KEY", "BRAVE_API_KEY", "BOCHA_API_KEY", "DATABASE_URL"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder, World() as world:
        for name, content in FILES.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(content, encoding="utf-8")
        asyncio.run(evaluate(options, Path(folder), world))


if __name__ == "__main__":
    main()
