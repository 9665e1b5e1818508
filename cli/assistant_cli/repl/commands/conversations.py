"""Slash commands that move between conversations, or change the one at hand."""

from pathlib import Path
from typing import TYPE_CHECKING

from assistant_cli.repl.commands.command import Command
from assistant_cli.reports.stored import when
from assistant_cli.views.view import call_text
from assistant_core.conversation import compaction
from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.undo import undo
from assistant_core.errors import UsageError
from assistant_core.storage.history import History
from assistant_core.wording import counted, one_line

if TYPE_CHECKING:
    from assistant_cli.repl.chat import Chat

MOST_OFFERED = 200


async def resume(chat: "Chat", id: str) -> None:
    agent = chat.agent
    if not id:
        others = [listed for listed in History(agent.store).latest(MOST_OFFERED) if listed.id != agent.conversation.id]
        if not others:
            raise UsageError("There is no other saved conversation.")
        choices = [(listed.id, f"{when(listed.updated)}  {listed.title}") for listed in others]
        id = await chat.pick("Resume", choices) or ""
    if id:
        agent.conversation = Conversation.resume(agent.store, id, saved=agent.conversation.saved)
        chat.replay()
        chat.say(f"Resumed {agent.conversation.id}, with {counted(agent.conversation.length, 'message')}.")


async def conversation_ids(chat: "Chat") -> list[str]:
    return [listed.id for listed in History(chat.agent.store).latest(MOST_OFFERED)]


async def fork(chat: "Chat", _: str) -> None:
    conversation, before = chat.agent.conversation, chat.agent.conversation.id
    if not conversation.saved:
        raise UsageError("This conversation is not saved, so there would be no way back to it.")
    if not conversation.length:
        raise UsageError("There is nothing to fork yet.")
    conversation.fork()
    chat.say(f"This is now a copy, {conversation.id}. /resume {before} goes back to the original.")


async def compact(chat: "Chat", focus: str) -> None:
    if chat.agent.conversation.length:
        chat.say("Summarising…")
    before, after = await compaction.compact(chat.agent, focus)
    chat.say(f"The model now sees a summary of about {after:,} tokens in place of {before:,}. The history is kept.")


async def undo_turn(chat: "Chat", _: str) -> None:
    def name(path: Path) -> Path:
        return path.relative_to(chat.agent.folder) if path.is_relative_to(chat.agent.folder) else path

    undone = undo(chat.agent)
    lines = [
        f"Took back: {one_line(undone.question)}",
        *(f"Restored {name(path)}" for path in undone.restored),
        *(f"Removed {name(path)}" for path in undone.removed),
        *(f"Did not restore {name(path)}: {why}" for path, why in undone.left.items()),
        *(f"Cannot take back {one_line(chat.agent.secrets.mask(call_text(call)))}" for call in undone.lasting),
    ]
    chat.say("\n".join(lines))


COMMANDS = [
    Command("resume", "Continue a saved conversation.", resume, "[ID]", choices=conversation_ids),
    Command("fork", "Go on in a copy of this conversation.", fork),
    Command("compact", "Replace what the model sees with a summary.", compact, "[WHAT TO KEEP]"),
    Command("undo", "Take back the last turn and its changes to files.", undo_turn),
]
