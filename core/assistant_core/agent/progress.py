"""Notices when a turn is going nowhere."""

import json
from collections.abc import Sequence

from assistant_core.messages import ToolCall
from assistant_core.tooling.result import Result

SAME_RESULTS = 3  # rounds with the same calls and the same results, anywhere in the turn
IN_A_ROW = 5  # rounds in a row with the same calls, whatever they gave


class Progress:
    def __init__(self, max_rounds: int) -> None:
        self._max_rounds = max_rounds
        self._rounds: list[tuple[str, int]] = []
        self.stuck = ""  # why the model has to answer now

    def note(self, calls: Sequence[ToolCall], results: Sequence[Result]) -> None:
        asked = json.dumps([(call.name, call.arguments) for call in calls], sort_keys=True)
        this_round = asked, hash(tuple(result.content for result in results))
        self._rounds.append(this_round)
        latest = [earlier for earlier, _ in self._rounds[-IN_A_ROW:]]
        if self._rounds.count(this_round) >= SAME_RESULTS or latest.count(asked) == IN_A_ROW:
            self.stuck = f"The model kept repeating the same call to {calls[0].name}, so it was told to answer."
        elif len(self._rounds) >= self._max_rounds:
            self.stuck = f"Stopped after {self._max_rounds} rounds of tool calls. Raise --max-rounds to go further."
