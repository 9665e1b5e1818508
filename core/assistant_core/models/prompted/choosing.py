"""The first step: which tools does a question need?

The model is made to carry on a list of examples as if it had written it. A small one does that much better than it
follows an instruction, or picks from descriptions.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from assistant_core.messages import Message
from assistant_core.models.prompted.exchanges import Exchange, clipped
from assistant_core.models.prompted.steps import CUT, Lane, Step
from assistant_core.models.protocol import Request, ToolSpec
from assistant_core.permissions.provenance import MEMORIES

TASK = Message(
    "user", "Say which tools each request needs. Small talk, writing, explanations and common knowledge need none."
)
SYSTEM = "You sort requests."
NONE = "none"
ARROW = " =>"
ATTACHED = "[Text attached]"
NEED_NONE = (
    "Good morning!",
    "Who painted the Mona Lisa?",
    "Write a limerick about a goat.",
    f"{ATTACHED} Who is mentioned, and when?",
    "Explain how vaccines work.",
    "谢谢，再见",
    "Translate 'good night' into Italian.",
    "What is the longest river in Africa?",
    "Rewrite this without mistakes: me and him was late",
    f"{ATTACHED} What is this about?",
    "How do I sort a dictionary in Python?",
    "为什么海水是咸的？",
    "What does 'frugal' mean?",
    "I'm Sam and I like hiking.",
    "How many strings does a violin have?",
    "Give me some ideas for dinner.",
    "Great, thank you.",
)

Example = tuple[str, list[str]]


def choosing(tools: Sequence[ToolSpec], exchanges: Sequence[Exchange]) -> Step:
    listed = _lines(_examples(tools))
    earlier = _lines((_asked(exchange), [call.name for call in exchange.calls]) for exchange in exchanges[-2:-1])
    names = " | ".join(json.dumps(tool.name, ensure_ascii=False) for tool in tools)
    grammar = f'root ::= " " ("{NONE}" | name (", " name){{0,2}}) "\\n"\nname ::= {names}'
    return Step(
        SYSTEM,
        [TASK, Message("assistant", f"{listed}{earlier}{_asked(exchanges[-1])}{ARROW}")],
        options={"temperature": 0, "max_tokens": 40, "grammar": grammar},
        lane=Lane.CHOOSE,
        openings=(Request(SYSTEM, [TASK, Message("assistant", listed + CUT)]),),
    )


def chosen_in(reply: str, step: Step) -> list[str]:
    """The labels that the model wrote. Some servers send back what it was given to carry on."""
    line = reply.removeprefix(step.messages[-1].content).strip().partition("\n")[0]
    return list(dict.fromkeys(label.strip() for label in line.split(",")))


def _examples(tools: Sequence[ToolSpec]) -> list[Example]:
    """Evenly mixed, since a model leans to whatever it read last. A tool that has none stands in with its description."""
    piles = [[(asked, [tool.name]) for asked, _ in tool.examples] or _described(tool) for tool in tools]
    single = [example for hand in zip_longest(*piles) for example in hand if example]
    double = [
        (f"{first.rstrip('.?')}, and {second[:1].lower()}{second[1:]}", one + other)
        for (first, one), (second, other) in zip(single[:9:3], single[1:9:3], strict=False)
        if one != other
    ]
    kinds = (single, double, [(asked, list[str]()) for asked in NEED_NONE])
    placed = [((at + 0.5) / len(kind), example) for kind in kinds for at, example in enumerate(kind)]
    return [example for _, example in sorted(placed, key=lambda pair: pair[0])]


def _described(tool: ToolSpec) -> list[Example]:
    wanted = ", ".join(tool.parameters.get("required", ()))
    named = f"{tool.name} for {wanted}" if wanted else tool.name
    return [(text, [tool.name]) for text in (tool.description[:160], named.replace("_", " ")) if text]


def _lines(examples: Iterable[Example]) -> str:
    return "".join(
        f"{' '.join(asked.split())}{ARROW} {', '.join(dict.fromkeys(needed)) or NONE}\n" for asked, needed in examples
    )


def _asked(exchange: Exchange) -> str:
    question = exchange.question
    has_material = any(item.name != MEMORIES for item in question.attachments)
    return " ".join(f"{ATTACHED if has_material else ''} {clipped(question.content, 400)}".split())
