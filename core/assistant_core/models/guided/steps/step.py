"""What the steps of guided tool calling share."""

from dataclasses import dataclass
from enum import IntEnum

from assistant_core.agent.agent import INSTRUCTIONS
from assistant_core.messages import Message
from assistant_core.models.protocol import Request

CUT = "⁂"  # in an opening, stands where whatever differs between conversations would begin
CONVERSATION = Message("user", CUT)
WITH_ODDS = {"logprobs": True, "top_logprobs": 5}


class Lane(IntEnum):
    """Requests in one lane begin alike, so a server that keeps each lane apart has little to read."""

    CHOOSE = 0
    CALL = 1
    REPORT = 2
    CHAT = 3


@dataclass(frozen=True)
class Step(Request):
    lane: Lane = Lane.CHAT
    openings: tuple[Request, ...] = ()  # starts of this request that hold nothing of the user's, shortest first
    opener: str = ""  # what the model would rather write before the JSON, for a server that can allow it


def own_instructions(system: str) -> str:
    """What a role or the user added to the standing instructions, which are worded for a large model."""
    return system.removeprefix(INSTRUCTIONS).strip()
