"""Choosing one of a list, with the arrow keys or by typing part of it."""

from collections.abc import Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from assistant_cli.repl.editor import reserve_for_menu
from assistant_cli.stdio.streams import inert


async def pick(title: str, choices: Sequence[tuple[str, str]]) -> str | None:
    values: dict[str, str] = {}
    for value, label in choices:
        label = inert(" ".join(label.split()))
        values[f"{label} ({inert(value)})" if label in values else label] = value
    keys = KeyBindings()

    @keys.add("escape", eager=True)
    @keys.add("c-c")
    @keys.add("c-d")
    def back_out(event: KeyPressEvent) -> None:
        event.app.exit(result=None)

    @keys.add("enter")
    def choose(event: KeyPressEvent) -> None:
        typed = event.current_buffer.text
        matching = (value for label, value in values.items() if typed.lower() in label.lower())
        event.app.exit(result=values.get(typed) or next(matching, None))

    session: PromptSession[str | None] = PromptSession(
        [("bold", f"{inert(title)} › ")],
        placeholder=[("dim", "type to narrow, ↑ ↓ and Enter to choose, Esc to go back")],
        completer=WordCompleter(list(values), ignore_case=True, match_middle=True, sentence=True),
        key_bindings=keys,
        erase_when_done=True,
    )
    reserve_for_menu(session, min(len(values), 12) + 1)
    return await session.prompt_async(pre_run=session.default_buffer.start_completion, handle_sigint=False)
