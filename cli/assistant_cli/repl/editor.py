"""The line editor in which the user writes."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from prompt_toolkit import Application, PromptSession
from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from assistant_cli.repl.chat import Chat
from assistant_cli.repl.completion import ChatCompleter
from assistant_cli.repl.draft import PROMPT
from assistant_cli.stdio.streams import inert
from assistant_cli.terminal.keyboard import Keyboard
from assistant_core import Agent
from assistant_core.conversation.window import fullness
from assistant_core.storage.store import Store

STYLE = Style.from_dict({"bottom-toolbar": "noreverse dim"})
MENU_ROWS = 5


class StoredPrompts(History):
    """Earlier runs' questions come from the saved conversations, so deleting one of those deletes them too."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    def load_history_strings(self) -> Iterable[str]:
        return self._store.recent_prompts()

    def store_string(self, string: str) -> None:
        """The conversation saves it."""


class Editor:
    def __init__(self, chat: Chat, keyboard: Keyboard) -> None:
        self._agent, self._keyboard = chat.agent, keyboard
        self._session: PromptSession[str] = PromptSession(
            [PROMPT],
            multiline=True,
            prompt_continuation="  ",
            history=StoredPrompts(chat.agent.store),
            completer=ChatCompleter(chat),
            key_bindings=_keys(),
            enable_open_in_editor=True,
            enable_suspend=True,
            tempfile_suffix=".md",
            style=STYLE,
            include_default_pygments_style=False,
        )
        reserve_for_menu(self._session, MENU_ROWS)

    async def read(self, meanwhile: Callable[[], Awaitable[None]]) -> str | None:
        """The next message, or None when the user leaves. `meanwhile` runs once the prompt is drawn."""
        session, typed_ahead = self._session, self._keyboard.hand_over()

        async def prepare() -> None:
            session.app.key_processor.feed_multiple(typed_ahead)
            session.app.key_processor.process_keys()
            await meanwhile()
            session.bottom_toolbar = status(self._agent)
            session.app.invalidate()

        def once_drawn() -> None:
            session.default_buffer.load_history_if_not_yet_loaded()  # first, or an early ↑ would find nothing
            session.app.create_background_task(prepare())

        try:
            return await session.prompt_async(
                bottom_toolbar=status(self._agent),
                pre_run=once_drawn,
                set_exception_handler=False,
            )
        except KeyboardInterrupt:
            return ""
        except EOFError:
            return None


def reserve_for_menu(session: PromptSession[Any], rows: int) -> None:
    """Fewer rows in a short window, which would otherwise show "Window too small" in place of the prompt."""

    def fit(app: Application[Any]) -> None:
        session.reserve_space_for_menu = max(0, min(rows, app.output.get_size().rows - 3))

    session.app.before_render += fit


def status(agent: Agent) -> str:
    used, window = fullness(agent)
    context = f"context {used / window:.0%} of {window:,} tokens" if window else f"context {used:,} tokens"
    parts = [agent.model.name, agent.role.name if agent.role else "", context]
    return inert(" · ".join(filter(None, [*parts, "" if agent.conversation.saved else "not saved"])))


def _keys() -> KeyBindings:
    keys = KeyBindings()
    is_writing = has_focus("DEFAULT_BUFFER")  # and not searching the history

    @keys.add("enter", filter=is_writing)
    def send(event: KeyPressEvent) -> None:
        event.current_buffer.validate_and_handle()

    @keys.add("c-j", filter=is_writing)
    @keys.add("escape", "enter", filter=is_writing)
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-x", "c-e", filter=is_writing)
    @keys.add("c-g", filter=is_writing)
    def edit(event: KeyPressEvent) -> None:
        event.current_buffer.open_in_editor()

    return keys
