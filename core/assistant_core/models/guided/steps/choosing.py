"""The first step: which tools does a question need?

The model is made to carry on a list of examples as if it had written it. A small one does that much better than it
follows an instruction, or picks from descriptions.
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from assistant_core.messages import Message
from assistant_core.models.guided.exchanges import Exchange, clipped
from assistant_core.models.guided.steps.step import CUT, WITH_ODDS, Lane, Step
from assistant_core.models.protocol import Request, ToolSpec
from assistant_core.permissions.provenance import MEMORIES

TASK = Message(
    "user", "Say which tool each request needs. Small talk, writing, explanations and common knowledge need none."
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
    "In which year did the Berlin Wall fall?",
    "Explain how vaccines work.",
    "谢谢，再见",
    "Translate 'good night' into Italian.",
    "What is the longest river in Africa?",
    "Rewrite this without mistakes: me and him was late",
    f"{ATTACHED} What is this about?",
    "Write Python code that sorts a dictionary.",
    "为什么海水是咸的？",
    "What does 'frugal' mean?",
    "I'm Sam and I like hiking.",
    "How many strings does a violin have?",
    "Draft a note to my landlord about the heating.",
    "How deep is the Pacific?",
    "Give me some ideas for dinner.",
    "Great, thank you.",
)
# Put just before a question that has its text with it, which otherwise draws a tool for reading files.
NEED_ONLY_THE_TEXT = (f"{ATTACHED} Sum it up in a line.", f"{ATTACHED} Explain this.")

# Where one request may end and another begin. What starts as a statement only adds to the request before it.
_JOINT = re.compile(
    r"(?i)(?:,? and(?: then| also)?|[,.]? then,?|[;?]) (?=\S+ \S+ \S)(?!(?:it|they|that|the file|see|i|my|we)\b)"
    r"|[；？](?=..)|，(?=然后|再|还有|另外|并)"
)
MOST_PARTS = 4
LONGEST_QUESTION = 400  # characters
# A guess in place of a tool's result does more harm than a call too many.
OPTIONS = {"temperature": 0, "max_tokens": 40, "logit_bias": {f" {NONE}": -0.6}, **WITH_ODDS}

Example = tuple[str, str]  # a request, and its tool


def choosing(tools: Sequence[ToolSpec], earlier: Sequence[Example], asked: str) -> Step:
    # A model leans to what it read last, which makes up for a tool's lack of examples.
    listed, described = _lines(_examples(tools)), _lines(_descriptions(tools))
    if asked.startswith(ATTACHED):
        earlier = [*((example, NONE) for example in NEED_ONLY_THE_TEXT), *earlier]
    labels = " | ".join(json.dumps(label, ensure_ascii=False) for label in (NONE, *(tool.name for tool in tools)))
    starts = dict.fromkeys([listed, listed + described])
    return Step(
        SYSTEM,
        [TASK, Message("assistant", f"{listed}{described}{_lines(earlier)}{asked}{ARROW}")],
        options=OPTIONS | {"grammar": f'root ::= " " ({labels}) "\\n"'},
        lane=Lane.CHOOSE,
        openings=tuple(Request(SYSTEM, [TASK, Message("assistant", start + CUT)]) for start in starts),
    )


def label_in(reply: str, step: Step) -> str:
    """Some servers send back what the model was given to carry on."""
    return reply.removeprefix(step.messages[-1].content).strip().partition("\n")[0].strip()


def example_from(exchange: Exchange) -> Example:
    question = exchange.question
    has_material = any(item.name != MEMORIES for item in question.attachments)
    asked = " ".join(f"{ATTACHED if has_material else ''} {clipped(question.content, LONGEST_QUESTION)}".split())
    return asked, exchange.calls[-1].name if exchange.calls else NONE


def parts_of(asked: str) -> list[str]:
    """The requests that a question may be made of. A small model sorts each far better than their sum."""
    return _JOINT.split(asked, MOST_PARTS - 1) if len(asked) <= LONGEST_QUESTION and "\n" not in asked else [asked]


def _examples(tools: Sequence[ToolSpec]) -> list[Example]:
    """Evenly mixed, so that no tool gains by its place."""
    piles = [[(asked, tool.name) for asked, _ in tool.examples] for tool in tools]
    dealt = [example for hand in zip_longest(*piles) for example in hand if example]
    kinds = (dealt, [(asked, NONE) for asked in NEED_NONE])
    placed = [((at + 0.5) / len(kind), example) for kind in kinds for at, example in enumerate(kind)]
    return [example for _, example in sorted(placed, key=lambda pair: pair[0])]


def _descriptions(tools: Sequence[ToolSpec]) -> list[Example]:
    """A tool with no examples has two made for it: its description, and its name with what it needs."""
    bare = [tool for tool in tools if not tool.examples]
    named = [
        (" ".join([tool.name, *tool.parameters.get("required", ())]).replace("_", " "), tool.name) for tool in bare
    ]
    return named + [(tool.description[:160], tool.name) for tool in bare if tool.description]


def _lines(examples: Iterable[Example]) -> str:
    return "".join(f"{' '.join(asked.split())}{ARROW} {label}\n" for asked, label in examples)
