"""Prepares text for SQLite's full-text index, which splits only at spaces and drops all punctuation.

Removing a message from the index takes the same words that put it there, so a change here needs a migration.
"""

import re

from assistant_core.messages import Message
from assistant_core.storage.records import storable

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"


def indexed(text: str) -> str:
    """Each Chinese character is a word, so that a phrase finds any run of them. `c++` and `c#` differ from `c`."""
    if not text.isascii():
        text = re.sub(f"[{UNSPACED}]+", lambda run: f" {' '.join(run[0])} ", storable(text))
    return text.replace("++", " 0plus ").replace("#", " 0sharp ").replace("\0", " ")


def phrase(term: str) -> str:
    """A query for exactly these words, whatever they would mean in the query language."""
    return '"' + indexed(term).replace('"', " ") + '"'


def searchable(message: Message) -> str:
    attached = [item.name if item.is_image else f"{item.name}\n{item.content}" for item in message.attachments]
    called = [" ".join([call.name, *map(str, call.arguments.values())]) for call in message.calls]
    return "\n".join([message.content, *attached, *called])
