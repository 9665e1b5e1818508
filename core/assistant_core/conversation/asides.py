"""Texts that are too long for the model are set aside whole. It gets their ends, and can ask for the rest."""

import os
import re
from typing import NamedTuple

from assistant_core.storage.transcript import ASIDE, Note, Transcript
from assistant_core.tooling.toolbox import READER

GAP = '\n[… {missing:,} characters left out. {reader}(id="{id}", offset={offset}) reads on, or give it a search.]\n'
GAP_ID = rf'characters left out\. {READER}\(id="(\w+)"'
GAP_LENGTH = 130


class Aside(NamedTuple):
    id: str
    text: str
    private: bool
    from_web: bool


class Asides:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._any = transcript.has_notes(ASIDE)

    def __bool__(self) -> bool:
        return self._any

    def get(self, id: str) -> Aside | None:
        for note in self._transcript.notes(ASIDE, name=id, most=1):
            return Aside(id, _text_of(note), **note.facts)
        return None

    def texts(self) -> dict[str, str]:
        return {note.name: _text_of(note) for note in reversed(self._transcript.notes(ASIDE))}

    def shorten(self, text: str, limit: int, *, private: bool, from_web: bool) -> str:
        """About `limit` characters of the text."""
        if len(text) <= max(limit, GAP_LENGTH):
            return text
        aside = self._excerpted_in(text)
        if aside is None:
            aside = Aside("t" + os.urandom(4).hex(), text, private, from_web)
            marks = {"private": private, "from_web": from_web}
            self._transcript.add_note(Note(ASIDE, 0, marks, text.encode(errors="surrogatepass"), aside.id))
            self._any = True
        return _excerpt(aside, limit)

    def _excerpted_in(self, text: str) -> Aside | None:
        """An excerpt that has to be shorter still should point to the whole text, and not to itself."""
        found = re.search(GAP_ID, text) if self._any else None
        aside = self.get(found[1]) if found else None
        if not (found and aside):
            return None
        head, tail = text[: found.start()].rpartition("\n")[0], text[found.end() :].partition("\n")[2]
        return aside if aside.text.startswith(head) and aside.text.endswith(tail) else None


def _text_of(note: Note) -> str:
    return (note.data or b"").decode(errors="surrogatepass")


def _excerpt(aside: Aside, limit: int) -> str:
    text, half = aside.text, max(limit - GAP_LENGTH, 0) // 2
    head, tail = text[:half], text[len(text) - half :]
    # Half a line can read as a wrong value, so whole lines are kept where they are short enough.
    if (end := head.rfind("\n")) > half // 2:
        head = head[: end + 1]
    if 0 <= (start := tail.find("\n")) < half // 2:
        tail = tail[start + 1 :]
    gap = GAP.format(missing=len(text) - len(head) - len(tail), reader=READER, id=aside.id, offset=len(head))
    return head + gap + tail
