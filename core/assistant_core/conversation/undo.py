"""Takes back a turn, with the changes that the file tools made in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from assistant_core.atomic import write_atomically
from assistant_core.conversation.conversation import CHANGE, EFFECT
from assistant_core.errors import UsageError
from assistant_core.messages import ToolCall
from assistant_core.storage.transcript import Note

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

FILE_TOOLS = ("write_file", "edit_file", "create_event")  # these do nothing but what they note as changes
EDITED = "it has been changed since"


@dataclass
class Undone:
    question: str
    restored: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    left: dict[Path, str] = field(default_factory=dict)  # files that were not touched, and why
    lasting: list[ToolCall] = field(default_factory=list)  # calls whose effects cannot be taken back


def undo(agent: "Agent") -> Undone:
    transcript = agent.conversation.transcript
    start = transcript.last_question()
    if start is None:
        raise UsageError("There is nothing to undo.")
    turn, changes = transcript.since(start), transcript.notes(CHANGE, after=start)
    undone = Undone(turn[0].content)
    paths = dict.fromkeys(Path(change.facts["path"]) for change in reversed(changes))
    for path in paths:
        try:
            _restore(path, [change for change in changes if Path(change.facts["path"]) == path], undone)
        except OSError as error:
            undone.left[path] = error.strerror or str(error)
    for change in changes:
        for folder in Path(change.facts["path"]).parents[: change.facts.get("new_folders", 0)]:
            with suppress(OSError):  # it holds something else by now
                folder.rmdir()

    calls = [ToolCall(**note.facts) for note in reversed(transcript.notes(EFFECT, after=start))]
    undone.lasting = [call for call in calls if call.name not in FILE_TOOLS]
    transcript.drop_notes(CHANGE, after=start)
    transcript.drop_notes(EFFECT, after=start)
    agent.conversation.take_back()
    return undone


def _restore(path: Path, changes: Sequence[Note], undone: Undone) -> None:
    """Go back through a file's changes, newest first. Each must lead from what the one before it left."""
    if path.resolve() != path or (path.exists() and not path.is_file()):
        undone.left[path] = EDITED
        return
    current = content = path.read_bytes() if path.exists() else None
    for change in changes:
        if content is not None and sha256(content).hexdigest() == change.facts["after"]:
            content = change.data
        elif content != change.data:  # if they are equal, the write never happened
            undone.left[path] = EDITED
            return
    if content == current:
        return
    if content is None:
        path.unlink()
        undone.removed.append(path)
    else:
        write_atomically(path, content)
        undone.restored.append(path)
