"""A checklist. The model sends all of it each time, so the conversation is its only store."""

import re
from typing import Literal

from assistant_core import Result, ToolError
from assistant_core.tooling.result import Checklist

MOST_STEPS = 50
TICKED = r"\s*(?:[-*]\s+)?\[([ xX✓]?)\]\s*"  # models like to write Markdown's checkboxes


def update(steps: list[str], done: int) -> Result:
    steps = [step for step in steps if re.sub(f"^{TICKED}", "", step).strip()]
    if not 0 < len(steps) <= MOST_STEPS:
        raise ToolError(f"A plan has 1 to {MOST_STEPS} steps. Send all of them each time.")
    if not 0 <= done <= len(steps):
        raise ToolError(f"`done` is how many of the steps are finished: 0 to {len(steps)}.")
    checklist: list[tuple[str, Literal["pending", "doing", "done"]]] = []
    current = ""
    for at, step in enumerate(steps):
        box = re.match(TICKED, step)
        text = " ".join(step[box.end() if box else 0 :].split())
        if at < done or (box and box[1].strip()):
            checklist.append((text, "done"))
        else:
            checklist.append((text, "pending" if current else "doing"))
            current = current or text
    progress = f"{sum(state == 'done' for _, state in checklist)} of {len(steps)} done"
    return Result(f"{progress}. Now do: {current}" if current else f"{progress}.", progress, Checklist(checklist))
