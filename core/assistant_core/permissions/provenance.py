"""Where a conversation's content came from: the user's keyboard, the user's data, or the web."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from assistant_core.messages import Message, ToolCall
from assistant_core.permissions.places import is_within, real

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent
    from assistant_core.permissions.addresses import Address

MEMORIES = "memories"  # the one attachment whose text the user has already vouched for
_PATH = re.compile(r"(?<![\w.~/\\:<*-])(?=((?:~|\.\.|[A-Za-z]:)?[/\\][^\s/][^\n\0]{0,500}|~/|\.\./))", re.ASCII)
# A path may hold spaces, and Chinese words follow it with none, so it may end at any of these.
_PATH_END = re.compile(
    r"""(?=[.,;:!?)\]'*]*(?:[\s"`>]|$))|(?<![/\\])(?=[^\x00-\x7f])|(?=[里下中，。？！、]|目录|文件夹|这个)"""
)
MOST_ENDS = 40


class Provenance:
    """Covers a conversation and those above it, since a sub-agent's task may carry anything that its parent saw."""

    def __init__(self, agent: "Agent") -> None:
        self._agent, self._folder = agent, agent.folder
        self._chain = [agent.conversation]
        while parent := self._chain[-1].parent:
            self._chain.append(parent)

    @property
    def holds_private_data(self) -> bool:
        return self._has_piped_prompt or any(message.private for message in self._messages())

    @property
    def holds_strangers_words(self) -> bool:
        """Whether the model may be following somebody other than the user."""
        return self._has_piped_prompt or any(
            message.from_web or any(item.name != MEMORIES for item in message.attachments)
            for message in self._messages()
        )

    def user_named(self, path: str) -> bool:
        return any(is_within(path, named) for named in self._named_paths)

    def user_typed(self, address: "Address") -> bool:
        return any(map(address.is_in, self._typed()))

    def web_returned(self, address: "Address") -> bool:
        """Whether the first search or page to give an address did more than repeat what the model had sent it."""
        # A sub-agent's report is web text too, but its addresses may be its own model's.
        web_tools = {tool.name for tool in self._agent.tools if tool.effect == "network"}
        calls: dict[str, ToolCall] = {}
        for message in self._messages():
            calls |= {call.id: call for call in message.calls}
            call = calls.get(message.call_id) if message.from_web and not message.is_error else None
            if call and call.name in web_tools and address.is_in(message.content):
                return not _sent(call, address)
        return False

    @property
    def _has_piped_prompt(self) -> bool:
        return any(message.role == "user" and not message.typed for message in self._chain[-1].messages)

    @cached_property
    def _named_paths(self) -> set[str]:
        starts = {match[1] for text in self._typed() for match in _PATH.finditer(text)}
        paths = {_longest_path(start, self._folder) for start in starts}
        # A name in the working folder adds nothing, and must not vouch for wherever a link there leads.
        outside = {real(path, self._folder) for path in paths if not is_within(path, str(self._folder))}
        return {path for path in outside if os.path.dirname(path) != path}

    def _typed(self) -> Iterator[str]:
        yield from self._agent.permissions.typed
        yield from (message.content for message in self._messages() if message.typed)

    def _messages(self) -> Iterator[Message]:
        return (message for conversation in reversed(self._chain) for message in conversation.messages)


def _sent(call: ToolCall, address: "Address") -> bool:
    if "url" in call.arguments:  # a page may well link to the start of its own address
        return address.is_in(str(call.arguments["url"]))
    return address.echoes(" ".join(map(str, call.arguments.values())))


def _longest_path(text: str, folder: Path) -> str:
    """The longest path that a text starts with and that exists; failing that, its first word."""
    ends = [match.start() for match in islice(_PATH_END.finditer(text), MOST_ENDS)] or [len(text)]
    paths = [os.path.abspath(folder / os.path.expanduser(text[:end].replace("\\ ", " "))) for end in ends]
    return next(filter(os.path.exists, reversed(paths)), paths[0])
