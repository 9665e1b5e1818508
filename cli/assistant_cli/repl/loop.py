"""The chat from greeting to goodbye: read a message or a command, act on it, and go round."""

import asyncio
import importlib
import os
import signal
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from assistant_cli.repl.chat import Chat
from assistant_cli.repl.draft import draft
from assistant_cli.repl.editor import Editor
from assistant_cli.running import CUT_SHORT
from assistant_cli.session.opening import ensure_model, open_agent
from assistant_cli.session.options import Options
from assistant_cli.session.question import compose
from assistant_cli.stdio.piped import read_piped
from assistant_cli.stdio.streams import claim_stdout, warn
from assistant_cli.terminal.keyboard import Keyboard, find_keyboard
from assistant_core.conversation.window import take_measure
from assistant_core.errors import AssistantError, UsageError
from assistant_core.tooling.invoke import invoke
from assistant_core.wording import counted

NAMED_TOOLS = 2
MOST_PIPED_LINES = 100  # more is surely a log, which must not become a request for each line


async def converse(options: Options, prompt: str) -> int:
    out = claim_stdout()
    async with open_agent(options) as agent:
        piped = await read_piped(agent.settings)
        ensure_model(agent)
        chat = Chat(agent, out, find_keyboard(), options.quiet)
        loop = Loop(chat, options.attach or [], piped)
        if chat.keyboard is None:
            return await loop.follow(prompt)
        draft.end()
        os.dup2(chat.keyboard.input.fileno(), 0)  # the pipe is spent, and $EDITOR needs the keys
        with chat.keyboard.held():
            await loop.talk(chat.keyboard, prompt)
        return 0


def _tidied(message: str) -> str:
    """Without blank space around it, though pasted code keeps the indent of its first line."""
    return message.lstrip("\n").rstrip() if "\n" in message.strip() else message.strip()


class Loop:
    def __init__(self, chat: Chat, files: list[Path], piped: str) -> None:
        self.chat = chat
        # These go with the first message. A file that cannot be read is refused now, not after the user has written.
        self._attached, self._piped = compose(chat.agent, "", files).attachments, piped

    async def talk(self, keyboard: Keyboard, prompt: str) -> None:
        chat, editor = self.chat, Editor(self.chat, keyboard)
        keyboard.tell(self._greeting() + "\n")
        if chat.agent.conversation.length:
            chat.replay()
            keyboard.tell("")
        if prompt:
            keyboard.tell(f"› {prompt}")
        keyboard.keep_early_keys()
        line: str | None = prompt
        while line is not None:
            if line.strip():
                await self._until_interrupted(self._act(_tidied(line)), keyboard)
            line = None if chat.is_over else await editor.read(meanwhile=self._prepare)
        await self._warming  # Python cannot shut down safely under a thread that is importing
        if chat.agent.conversation.saved and chat.agent.conversation.length:
            keyboard.tell(f"To continue: assistant chat -r {chat.agent.conversation.id}")

    async def follow(self, prompt: str) -> int:
        """With nobody there: answer the prompt, or else take each piped line as a message or a command."""
        lines = [prompt]
        if not prompt:
            lines, self._piped = [line.strip() for line in self._piped.splitlines() if line.strip()], ""
        if not 0 < len(lines) <= MOST_PIPED_LINES:
            raise UsageError(
                f"There is no terminal to chat in. Pipe in 1 to {MOST_PIPED_LINES} messages, one a line, "
                "or use `assistant ask`."
            )
        code = 0
        for line in lines:
            try:
                await self._act(line, is_typed=bool(prompt))
            except AssistantError as error:
                warn(f"Error: {error}")
                code = error.exit_code
            finally:
                self.chat.view.close()
            if self.chat.is_over:
                break
        return code or (CUT_SHORT if self.chat.was_cut_short else 0)

    async def _act(self, line: str, is_typed: bool = True) -> None:
        await asyncio.shield(self._warming)
        from assistant_cli.repl.commands import find_command

        chat = self.chat
        if chat.keyboard:
            chat.view.start_apart()
        chat.view.begin()
        if found := find_command(line):
            command, argument = found
            await command.run(chat, argument)
            return
        question = compose(chat.agent, line, (), self._piped) if is_typed else compose(chat.agent, "", (), line)
        attachments, self._attached, self._piped = (*self._attached, *question.attachments), (), ""
        await chat.turn(question._replace(attachments=attachments))

    async def _until_interrupted(self, work: Coroutine[Any, Any, None], keyboard: Keyboard) -> None:
        """Neither Ctrl-C nor a failure ends the chat."""
        task = asyncio.create_task(work)
        handler = signal.signal(signal.SIGINT, lambda *_: task.get_loop().call_soon_threadsafe(task.cancel))
        try:
            with keyboard.listening():
                await task
        except asyncio.CancelledError:
            if (outer := asyncio.current_task()) and outer.cancelling():  # a signal, which is meant for the process
                raise
            self.chat.view.say("Stopped.")
        except AssistantError as error:
            self.chat.view.fail(str(error))
        except Exception as error:  # a fault of ours, which should not cost the user a conversation that is not saved
            self.chat.view.fail(f"{type(error).__name__}: {error}")
        finally:
            self.chat.view.close()
            signal.signal(signal.SIGINT, handler)
        if not self.chat.is_over:
            keyboard.tell("")

    async def _prepare(self) -> None:
        """While the prompt waits: load what a turn needs, and learn the window for the status line."""
        await asyncio.shield(self._warming)
        settings = self.chat.agent.settings
        if settings.debug or settings.api_key_command or any(p.api_key_command for p in settings.providers.values()):
            return  # the log, or a password manager's question, would run into what the user is typing
        with suppress(AssistantError):  # the turn will report it
            await take_measure(self.chat.agent)

    @cached_property
    def _warming(self) -> asyncio.Future[None]:
        """Loads, while the user types, what the first turn would have to wait for."""
        tools = self.chat.agent.tools.usable(self.chat.agent).values()

        def load() -> None:
            from assistant_core.models.wire.connection import warm_up

            importlib.import_module("assistant_cli.repl.commands")  # and with them Rich and the view
            warm_up()
            with suppress(AssistantError):  # the turn will report it
                for tool in tools:
                    _ = tool.spec

        return asyncio.ensure_future(invoke(load, {}))

    def _greeting(self) -> str:
        agent = self.chat.agent
        names = list(agent.tools.usable(agent))
        listed = ", ".join(names[:NAMED_TOOLS]) + (", … (/tools)" if len(names) > NAMED_TOOLS else "")
        tools = f"{counted(len(names), 'tool')}: {listed}" if names else "no tools"
        lines = [f"{agent.model.name} · {tools}", "Type reset to start over, quit to leave, /help for the rest."]
        waiting = [*(["the piped input"] if self._piped.strip() else []), *(item.name for item in self._attached)]
        return "\n".join([*lines, *([f"Attached to your first message: {', '.join(waiting)}."] if waiting else [])])
