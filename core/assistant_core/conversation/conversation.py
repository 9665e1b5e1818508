"""One conversation: its messages, the shorter form that a model is shown, and what is kept beside them."""

from collections.abc import Sequence
from pathlib import Path

from assistant_core.conversation.asides import Asides
from assistant_core.conversation.gauge import Gauge
from assistant_core.messages import Json, Message, ToolCall
from assistant_core.storage.records import from_record, to_record
from assistant_core.storage.store import Store
from assistant_core.storage.transcript import Note, Transcript

CHECKPOINT = "checkpoint"  # messages that stand in for all those before its position
CHANGE = "change"  # a file's content before a tool wrote to it
EFFECT = "effect"  # a call that may have changed something


class Conversation:
    def __init__(self, store: Store, *, saved: bool = True, parent: "Conversation | None" = None) -> None:
        """Nothing of it reaches the disk unless it is `saved`. A sub-agent's conversation has a `parent`."""
        self.store, self.parent = store, parent
        self.root: Conversation = parent.root if parent else self
        self.transcript: Transcript = Transcript(store.database, saved, self.root.transcript if parent else None)
        self.asides = Asides(self.transcript)
        self.gauge = Gauge()
        self._stand_ins: list[Message] = []
        self._replaced = 0  # how many messages they stand in for

    @classmethod
    def resume(cls, store: Store, id: str | None = None, *, saved: bool = True) -> "Conversation":
        """A stored conversation, by the start of its id; with no id, the latest. Only its `context` is read now."""
        from assistant_core.storage.history import History

        conversation = cls(store, saved=saved)
        with store.database.reading():
            conversation.transcript.open(History(store).find(id).id)
            conversation.asides = Asides(conversation.transcript)
            conversation._load_checkpoint()
        return conversation

    @property
    def id(self) -> str:
        return self.transcript.id

    @property
    def saved(self) -> bool:
        return self.transcript.saved

    @saved.setter
    def saved(self, saved: bool) -> None:
        self.transcript.saved = saved

    @property
    def length(self) -> int:
        return self.transcript.length

    @property
    def messages(self) -> list[Message]:
        """All of them, as they were said. No summary is ever among them, so permissions can be derived from them."""
        return self.transcript.messages

    @property
    def context(self) -> list[Message]:
        """What the model is shown."""
        return [*self._stand_ins, *self.transcript.since(self._replaced)]

    @property
    def last_turn(self) -> list[Message]:
        """The latest question and all that followed it."""
        start = self.transcript.last_question()
        return [] if start is None else self.transcript.since(start)

    def add(self, message: Message) -> None:
        self.transcript.append(message)

    def shorten_to(self, context: Sequence[Message]) -> None:
        """Show the model these from now on, in place of all the messages so far."""
        self._stand_ins, self._replaced = list(context), self.length
        self.transcript.add_note(Note(CHECKPOINT, self.length, facts={"messages": [*map(to_record, context)]}))
        self.transcript.save()

    def take_back(self) -> Message | None:
        """Leave the last turn out from now on, and return its question."""
        if not (turn := self.last_turn):
            return None
        start = self.length - len(turn)
        self.transcript.drop_notes(CHECKPOINT, after=start)
        self.transcript.cut(start)
        self._load_checkpoint()
        return turn[0]

    def fork(self) -> None:
        """Go on under a new id. The stored conversation stays as it is now."""
        self.transcript.fork()
        self.transcript.save()

    def set_aside(self, text: str, limit: int, *, private: bool = True, from_web: bool = False) -> str:
        """Keep a long text whole, and return its start and end with a note on how to read the rest."""
        return self.asides.shorten(text, limit, private=private, from_web=from_web)

    def note_change(self, path: Path, before: bytes | None, after: bytes) -> None:
        """A file tool is about to write `after` to a file, which `/undo` can put back. None: it did not exist."""
        from hashlib import sha256

        new_folders = sum(not folder.exists() for folder in path.parents)
        facts = {"path": str(path), "after": sha256(after).hexdigest(), "new_folders": new_folders}
        self.root._note_in_turn(CHANGE, facts, before)

    def note_effect(self, call: ToolCall) -> None:
        """A call that may change something is about to run, and `/undo` should say so."""
        self.root._note_in_turn(EFFECT, {"name": call.name, "arguments": call.arguments})

    def _note_in_turn(self, kind: str, facts: Json, data: bytes | None = None) -> None:
        if (start := self.transcript.last_question()) is not None:
            self.transcript.add_note(Note(kind, start + 1, facts=facts, data=data))
            self.transcript.save()

    def _load_checkpoint(self) -> None:
        found = self.transcript.notes(CHECKPOINT, most=1)
        self._stand_ins = [from_record(record) for record in found[0].facts["messages"]] if found else []
        self._replaced = found[0].position if found else 0
        self.transcript.since(self._replaced)
