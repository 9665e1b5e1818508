"""The chat from greeting to goodbye: read a message or a command, act on it, and go round."""

import asyncio
import importlib
import signal
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from assistant_cli.options import Options
from assistant_cli.piped import read_piped
from assistant_cli.question import compose
from assistant_cli.repl.chat import Chat
from assistant_cli.repl.commands import find_command
from assistant_cli.repl.editor import Editor
from assistant_cli.session import ensure_model, open_agent
from assistant_cli.streams import claim_stdout, inert, warn
from assistant_cli.terminal.keyboard import Keyboard, find_keyboard
from assistant_core.errors import AssistantError, UsageError
from assistant_core.tooling.invoke import invoke

NAMED_TOOLS = 3
NOTHING_TO_READ = "There is no terminal to chat in, and nothing was piped in. Use `assistant ask QUESTION`."


async def converse(options: Options, prompt: str) -> int:
    out = claim_stdout()
    async with open_agent(options) as agent:
        piped = await read_piped(agent.settings)
        ensure_model(agent)
        chat = Chat(agent, out, find_keyboard(), options.quiet)
        if chat.keyboard is None:
            return await Loop(chat, options.attach or []).follow([prompt, *piped.splitlines()], typed=prompt)
        with chat.keyboard.held():
            await Loop(chat, options.attach or [], piped).talk(chat.keyboard, prompt)
        return 0


class Loop:
    def __init__(self, chat: Chat, files: list[Path], piped: str = "") -> None:
        self.chat = chat
        self._files, self._piped = files, piped  # these go with the first message
        compose(chat.agent, "", files)  # a file that cannot be attached is refused now, not after the user has written

    async def talk(self, keyboard: Keyboard, prompt: str) -> None:
        chat, editor = self.chat, Editor(self.chat, keyboard)
        print(inert(self._greeting()), end="\n\n", file=keyboard.screen, flush=True)
        if chat.agent.conversation.messages:
            chat.replay()
            chat.view.print([[]])
        if prompt:
            print(inert(f"› {prompt}"), file=keyboard.screen, flush=True)
        line: str | None = prompt
        while line is not None:
            if line.strip():
                await self._until_interrupted(self._act(line.strip()), keyboard)
            line = None if chat.is_over else await editor.read(once_drawn=lambda: self._warming)
        if chat.agent.conversation.saved and chat.agent.conversation.messages:
            print(f"To continue: assistant chat -r {chat.agent.conversation.id}", file=keyboard.screen, flush=True)

    async def follow(self, lines: list[str], typed: str) -> int:
        """With nobody there, each line is a message or a command. The exit code is that of the last failure."""
        lines = [line.strip() for line in lines if line.strip()]
        if not lines:
            raise UsageError(NOTHING_TO_READ)
        code = 0
        for line in lines:
            try:
                await self._act(line, is_typed=line == typed)
            except AssistantError as error:
                warn(f"Error: {error}")
                code = error.exit_code
            finally:
                self.chat.view.close()
            if self.chat.is_over:
                break
        return code

    async def _act(self, line: str, is_typed: bool = True) -> None:
        await asyncio.shield(self._warming)
        self.chat.view.start_apart()
        self.chat.view.begin()
        if found := find_command(line):
            command, argument = found
            await command.run(self.chat, argument)
        elif is_typed:
            question = compose(self.chat.agent, line, self._files, self._piped)
            self._files, self._piped = [], ""
            await self.chat.turn(question)
        else:
            question = compose(self.chat.agent, "", self._files, line)
            self._files = []
            await self.chat.turn(question)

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
        finally:
            self.chat.view.close()
            signal.signal(signal.SIGINT, handler)
        if not self.chat.is_over:
            self.chat.view.print([[]])

    @cached_property
    def _warming(self) -> asyncio.Future[None]:
        """Loads, while the user types, what the first turn would have to wait for."""
        agent = self.chat.agent
        tools, is_remote = agent.tools.offered(agent), agent.model.name.partition(":")[0] != "local"

        def load() -> None:
            importlib.import_module("assistant_cli.terminal.view")
            if is_remote:
                importlib.import_module("openai")
            with suppress(AssistantError):  # the turn will report it
                for tool in tools:
                    _ = tool.spec

        return asyncio.ensure_future(invoke(load, {}))

    def _greeting(self) -> str:
        agent = self.chat.agent
        names = list(agent.tools.usable(agent))
        more = f" and {len(names) - NAMED_TOOLS} more (/tools)" if len(names) > NAMED_TOOLS else ""
        tools = f"tools: {', '.join(names[:NAMED_TOOLS])}{more}" if names else "no tools"
        lines = [f"{agent.model.name} · {tools}", "Type reset to start over, quit to leave, /help for the rest."]
        waiting = [*(["the piped input"] if self._piped.strip() else []), *map(str, self._files)]
        return "\n".join([*lines, *([f"With your first message goes {', '.join(waiting)}."] if waiting else [])])
