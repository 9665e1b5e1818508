"""Chooses the schemas for a request when there are too many tools, or too little room, for all of them."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from assistant_core.extensions.search import search
from assistant_core.messages import Message, estimate_tokens
from assistant_core.tooling.tool import Tool
from assistant_core.tooling.toolbox import FINDER, MOST_OFFERED, READER, Group

STANDING = 30  # schemas that are always sent, once the others load on demand
MOST_LOADED = 16  # the latest that were found or called
GROUPS_NAMED = 8


def entry(item: Tool) -> str:
    """A line of the finder's result. What is loaded is read back from these, so it lasts as long as the history."""
    return f"- {item.usage}: {' '.join(item.spec.description.split())[:200]}"


def select(usable: dict[str, Tool], groups: list[Group], messages: Sequence[Message], budget: int | None) -> list[Tool]:
    loaded = [name for name in _loaded(messages) if name in usable]
    names = list(usable)
    if len(usable) > MOST_OFFERED and FINDER in usable:
        standing = _standing(usable, groups)
        names = standing + [name for name in loaded if name not in standing][-MOST_LOADED:]
    if budget is not None and sum(_cost(usable[name]) for name in names) > budget:
        question = next((message.content for message in reversed(messages) if message.role == "user"), "")
        matches = [item.name for item in search(question[:1000], list(usable.values()), limit=5)]
        names = _fitting([FINDER, READER, *reversed(loaded), *matches, *names], usable, budget)
    if len(names) == len(usable):
        return list(usable.values())
    unseen = [name for name, tools in groups if any(t.name in usable and t.name not in names for t in tools)]
    return [_hinting(usable[name], unseen) if name == FINDER else usable[name] for name in names]


def _standing(usable: dict[str, Tool], groups: list[Group]) -> list[str]:
    """The built-in tools, then whole files and servers, smallest first, while there is room."""
    grouped = [[item.name for item in tools if item.name in usable] for _, tools in groups]
    from_groups = {name for names in grouped for name in names}
    added = dict.fromkeys([FINDER, READER, *(name for name in usable if name not in from_groups)])
    chosen = set(list(added)[:STANDING])
    for names in sorted(grouped, key=len):
        if len(chosen) + len(names) <= STANDING:
            chosen.update(names)
    return [name for name in usable if name in chosen]


def _loaded(messages: Sequence[Message]) -> list[str]:
    """The names that the model has found or called, oldest first."""
    names: list[str] = []
    searches: set[str] = set()
    for message in messages:
        if message.calls:
            names += [call.name for call in message.calls]
            searches = {call.id for call in message.calls if call.name == FINDER}
        elif message.call_id in searches:
            names += re.findall(r"^- ([\w-]+)\(", message.content, re.MULTILINE)[::-1]
    return list(dict.fromkeys(reversed(names)))[::-1]


def _fitting(wanted: list[str], usable: dict[str, Tool], budget: int) -> list[str]:
    chosen: set[str] = set()
    for name in dict.fromkeys(wanted):
        if name in usable and (cost := _cost(usable[name])) <= budget:
            chosen.add(name)
            budget -= cost
    return [name for name in usable if name in chosen]


def _cost(item: Tool) -> int:
    spec = item.spec
    return estimate_tokens(json.dumps([spec.name, spec.description, spec.parameters], ensure_ascii=False))


def _hinting(finder: Tool, unseen: list[str]) -> Tool:
    among = f" ({', '.join(unseen[:GROUPS_NAMED])})" if unseen else ""
    return replace(finder, description=f"More tools exist{among}. If none here fits, load one by searching first.")
