"""The first step: which tools does a question need? The model sorts it like the examples that it is shown."""

import json
from collections.abc import Sequence
from itertools import zip_longest

from assistant_core.messages import Message
from assistant_core.models.prompted.exchanges import Exchange, clipped
from assistant_core.models.prompted.steps import CONVERSATION, Lane, Step
from assistant_core.models.protocol import Request, ToolSpec
from assistant_core.permissions.provenance import MEMORIES

MOST_TOOLS = 3
TASK = (
    "Say which tools each request needs, as a JSON list of their names. "
    "Small talk, writing, explanations and common knowledge need none: []."
)
ATTACHED = "[Text attached]"
NEED_NONE = (
    "Good morning!",
    "Who painted the Mona Lisa?",
    "Write a limerick about a goat.",
    "Explain how vaccines work.",
    "谢谢，再见",
    "Translate 'good night' into Italian.",
    "What is the longest river in Africa?",
    f"{ATTACHED} What is this about?",
    "How do I sort a dictionary in Python?",
    "为什么海水是咸的？",
    "What does 'frugal' mean?",
    "I'm Sam and I like hiking.",
    "Give me some ideas for dinner.",
    "Great, thank you.",
)

Example = tuple[str, list[str]]


def choosing(tools: Sequence[ToolSpec], exchanges: Sequence[Exchange]) -> Step:
    names = [tool.name for tool in tools]
    listed, shown = _examples(tools)
    system = "\n\n".join(
        [
            TASK,
            "\n".join(f"{tool.name}: {_gist(tool)}" for tool in tools),
            "\n".join(f"{question} => {json.dumps(needed)}" for question, needed in listed),
        ]
    )
    fixed = _turns(shown)
    earlier = [
        (_asked(exchange), [name for name in dict.fromkeys(call.name for call in exchange.calls) if name in names])
        for exchange in exchanges[-2:-1]
    ]
    return Step(
        system,
        [*fixed, *_turns(earlier), Message("user", _asked(exchanges[-1]))],
        answer_schema={"type": "array", "items": {"enum": names}, "maxItems": MOST_TOOLS},
        options={"temperature": 0},
        lane=Lane.CHOOSE,
        openings=(Request(system, [*fixed, CONVERSATION]),),
    )


def _examples(tools: Sequence[ToolSpec]) -> tuple[list[Example], list[Example]]:
    """Those to list, and a few to play as turns. They are dealt in rounds, so that no tool's come last together."""
    piles = [
        [(question, [tool.name]) for question, _ in tool.examples] or [(_gist(tool), [tool.name])] for tool in tools
    ]
    dealt = [example for hand in zip_longest(*piles) for example in hand if example]
    firsts = [pile[0] for pile in piles]
    pairs = [
        (f"{a.rstrip('.?')}, and {b[:1].lower()}{b[1:]}", x + y)
        for (a, x), (b, y) in zip(firsts[::3], firsts[1::3], strict=False)
    ]
    spread = [(at / len(dealt), example) for at, example in enumerate(dealt)]
    spread += [(at / len(NEED_NONE), (question, [])) for at, question in enumerate(NEED_NONE[:-1])]
    listed = [example for _, example in sorted(spread, key=lambda placed: placed[0])]
    return [*listed[:-1], *pairs[1:3]], [*pairs[:1], (NEED_NONE[-1], []), listed[-1]]


def _turns(examples: Sequence[Example]) -> list[Message]:
    return [
        message
        for question, needed in examples
        for message in (Message("user", question), Message("assistant", json.dumps(needed)))
    ]


def _gist(tool: ToolSpec) -> str:
    return " ".join(tool.description.split())[:160] or tool.name.replace("_", " ")


def _asked(exchange: Exchange) -> str:
    question = exchange.question
    has_material = any(item.name != MEMORIES for item in question.attachments)
    return f"{ATTACHED if has_material else ''} {clipped(question.content, 400)}".strip()
