"""The calls that a model makes for cases of the Berkeley Function Calling Leaderboard, through an ordinary agent.

    python tests/benchmarks/tool_use/bfcl.py CASES.jsonl -m local [--half held-out] [--predictions OUT.jsonl]

Each line of the cases has `id`, `question`, `tools` (in JSON Schema) and `expected`: a list of
`{tool: {argument: [allowed values]}}`, empty where no call is right. "" among the values makes an argument optional.
The calls of the first reply are judged. The check is simpler than the leaderboard's, so the figures are not its.
"""

import argparse
import asyncio
import json
import re
from collections import Counter, defaultdict
from contextlib import aclosing
from pathlib import Path

from assistant_core import Agent, Tool
from assistant_core.events import ToolFinished
from assistant_core.settings.load import load_settings


def matches(given, wanted):
    match wanted:
        case dict():
            return (
                isinstance(given, dict)
                and given.keys() <= wanted.keys()
                and all(name in given or "" in values for name, values in wanted.items())
                and all(any(matches(value, one) for one in wanted[name]) for name, value in given.items())
            )
        case list():
            return isinstance(given, list) and len(given) == len(wanted) and all(map(matches, given, wanted))
        case str():
            return isinstance(given, str) and _bare(given) == _bare(wanted)
    return given == wanted and isinstance(given, bool) == isinstance(wanted, bool)


def _bare(text):
    return re.sub(r"[-_ ,./*^]", "", text.lower()).replace("'", '"')


def pair_off(calls, expected):
    if not calls:
        return not expected
    first = {calls[0]["name"]: calls[0]["arguments"]}
    return any(
        matches(first, {name: [arguments] for name, arguments in one.items()})
        and pair_off(calls[1:], expected[:at] + expected[at + 1 :])
        for at, one in enumerate(expected)
    )


async def first_calls(owner, case):
    tools = [
        Tool(lambda **_: "Done.", name=t["name"], description=t["description"], schema=t["parameters"], effect="read")
        for t in case["tools"]
    ]
    agent = Agent(owner.model, tools=tools, settings=owner.settings)
    async with aclosing(agent.stream(case["question"])) as events:
        async for event in events:
            if isinstance(event, ToolFinished) and len(agent.conversation.messages) > 1:  # the first reply is whole
                break
    replies = [message for message in agent.conversation.messages if message.role == "assistant"]
    return [{"name": call.name, "arguments": call.arguments} for call in replies[0].calls]


async def evaluate(options):
    kinds = defaultdict(list)
    for line in options.cases.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        kinds[case["id"].rpartition("_")[0]].append(case)
    part = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}[options.half]
    total, right, predictions = Counter(), Counter(), []
    async with Agent(options.model, settings=load_settings({"max_tokens": options.max_tokens})) as owner:
        for kind, listed in kinds.items():
            for case in listed[part]:
                calls = await first_calls(owner, case)
                predictions.append(json.dumps({"id": case["id"], "calls": calls}))
                total[kind] += 1
                right[kind] += (is_right := pair_off(calls, case["expected"]))
                print("right" if is_right else "WRONG", predictions[-1], flush=True)
    if options.predictions:
        options.predictions.write_text("\n".join(predictions) + "\n")
    print(*(f"{kind} {right[kind]}/{count}" for kind, count in total.items()), sep=", ")
    print(f"right: {right.total()} of {total.total()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("-m", "--model")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="all", help="every other of each kind")
    parser.add_argument("--predictions", type=Path, help="where to write the calls, one case a line")
    parser.add_argument("--max-tokens", type=int, help="saves time on answers in words, which are not judged")
    asyncio.run(evaluate(parser.parse_args()))
