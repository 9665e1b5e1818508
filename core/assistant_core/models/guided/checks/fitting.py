"""Whether a tool fits a question, going by how sure the model is of its choice and of its call.

Asked outright, a small model says yes to nearly anything. But it hesitates over the arguments of a tool that does not
fit. The figures are in nats, and were set on SmolLM2-1.7B.
"""

import math
from collections.abc import Collection

from assistant_core.models.guided.steps.choosing import NONE
from assistant_core.models.protocol import Reply

LENIENCE = 0.25
MOST_SURPRISE = 0.7  # free text can be worded in many ways, so more than this says nothing more
WEIGHT, WEIGHT_IF_MADE_UP = 3, 6
UNLISTED = 1e-4  # stands for the odds of a token that is not among the likeliest


def first_token_odds(reply: Reply, labels: Collection[str]) -> float | None:
    """How likely the model was to begin as one of the labels does, left to itself. None if the server did not say."""
    if not reply.logprobs or reply.message.reasoning:
        return None
    likely = [(one["token"].strip(), one["logprob"]) for one in reply.logprobs[0].get("top_logprobs") or []]
    return sum(math.exp(odds) for token, odds in likely if token and any(label.startswith(token) for label in labels))


def margin_of(choice: Reply, tools: Collection[str]) -> float:
    """How much hesitation a call may show: the more clearly some tool was chosen over none, the more."""
    some, none = first_token_odds(choice, tools), first_token_odds(choice, [NONE])
    return math.inf if some is None or none is None else math.log((some + UNLISTED) / (none + UNLISTED)) + LENIENCE


def hesitation(call: Reply, is_made_up: bool) -> float:
    """0 if the server gave no odds. The first token is left out, as the server may have forced it."""
    surprise = -sum(float(token.get("logprob") or 0) for token in call.logprobs[1:])
    return min(surprise, MOST_SURPRISE) * (WEIGHT_IF_MADE_UP if is_made_up else WEIGHT)
