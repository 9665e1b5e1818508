"""Completes commands, their arguments and `@path`."""

import os
import re
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from assistant_cli.repl.chat import Chat
from assistant_cli.stdio.streams import inert
from assistant_core.errors import AssistantError

_MENTION = re.compile(r'(?<![\w@])@(?:"([^"]*)|([^\s"]*))$', re.ASCII)
MOST_PATHS = 200


class ChatCompleter(Completer):
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        text = document.text_before_cursor
        if mention := _MENTION.search(text[-1000:]):
            yield from _paths(mention[1] or mention[2] or "", replaced=len(mention[0]) - 1)
        elif re.fullmatch(r"/\w*", text):
            from assistant_cli.repl.commands import COMMANDS  # loaded after the first frame

            for command in COMMANDS:
                names = (name for name in (command.name, *command.aliases) if name.startswith(text[1:].lower()))
                if name := next(names, None):
                    yield Completion(f"/{name}", -len(text), display_meta=command.help)

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for completion in self.get_completions(document, complete_event):
            yield completion
        name, space, argument = document.text_before_cursor.partition(" ")
        if not (space and name.startswith("/")):
            return
        from assistant_cli.repl.commands import BY_NAME

        command = BY_NAME.get(name[1:].lower())
        if command and command.choices:
            with suppress(AssistantError):  # running the command will say what is wrong
                for choice in await command.choices(self._chat):
                    word = argument if " " in choice else argument.rpartition(" ")[2]
                    if word.lower() in choice.lower():
                        yield Completion(inert(choice), -len(word))


def _paths(typed: str, replaced: int) -> Iterator[Completion]:
    folder, start = os.path.split(typed)
    try:
        entries = sorted(Path(folder).expanduser().iterdir())
    except (OSError, RuntimeError, ValueError):
        return
    shown = (entry for entry in entries if entry.name.isprintable() and (start or not entry.name.startswith(".")))
    for entry in [entry for entry in shown if entry.name.lower().startswith(start.lower())][:MOST_PATHS]:
        name = entry.name + ("/" if os.path.isdir(entry) else "")
        path = os.path.join(folder, name)
        if " " in path:
            path = f'"{path}' if name.endswith("/") else f'"{path}"'
        yield Completion(path, -replaced, display=name)
