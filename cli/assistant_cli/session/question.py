"""Makes a question of what was typed, piped and attached."""

import os.path
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from assistant_cli.stdio import piped
from assistant_cli.stdio.streams import warn
from assistant_core import Agent
from assistant_core.messages import Attachment

_MENTION = re.compile(r"""(?<![\w@])@(?:"([^"]+)"|([^\s，。？！；：、]+))""", re.ASCII)
_RUN_ON = re.compile(r"(\.\w+)[^\x00-\x7f][^./]*$", re.ASCII)  # Chinese puts no space after a name
FOLLOW_THE_INPUT = "Respond to the attached input."
LONGEST_PIPED_PROMPT = 4000  # characters; anything longer is material, which may have to be paged


class Question(NamedTuple):
    prompt: str
    attachments: tuple[Attachment, ...] = ()
    typed: bool = True


def compose(agent: Agent, typed: str, files: Iterable[Path] = (), piped_text: str = "") -> Question:
    """Each `@path` that is a file is attached too. With nothing typed, the piped text is the prompt."""
    typed = typed.encode(errors="replace").decode()  # arguments can hold bytes that are not text
    attachments = []
    if paths := list(dict.fromkeys([*files, *_mentioned(typed)])):
        from assistant_tools.files.attach import attach

        attachments = [attach(path, agent.settings) for path in paths]
    has_piped = bool(piped_text) and not piped_text.isspace()
    if has_piped and not typed and len(piped_text) <= LONGEST_PIPED_PROMPT:
        return Question(agent.secrets.mask(piped_text.strip()), _masked(attachments, agent), typed=False)
    if has_piped:
        attachments.insert(0, Attachment(piped.NAME, piped_text))
    return Question(typed or (FOLLOW_THE_INPUT if has_piped else ""), _masked(attachments, agent))


def _masked(attachments: list[Attachment], agent: Agent) -> tuple[Attachment, ...]:
    return tuple(
        item if item.is_image else replace(item, content=agent.secrets.mask(item.content)) for item in attachments
    )


def _mentioned(text: str) -> Iterable[Path]:
    for quoted, bare in _MENTION.findall(text):
        trimmed = quoted or _RUN_ON.sub(r"\1", bare).rstrip(".,;:!?)'\"")
        if found := next(filter(os.path.isfile, map(os.path.expanduser, (quoted or bare, trimmed))), None):
            yield Path(found)
        elif _looks_like_a_file(trimmed):
            warn(f"There is no file {trimmed}, so it is not attached.")


def _looks_like_a_file(name: str) -> bool:
    """As `@notes.txt` does, and `@someone` or `@app.route` does not."""
    import mimetypes

    return mimetypes.guess_type(name)[0] is not None
