"""Writes and edits text files, keeping their encoding and line ends."""

import codecs
import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from assistant_core import Context, Result, ToolError
from assistant_core.atomic import write_atomically
from assistant_core.text import Decoded, decode
from assistant_core.tooling.result import Diff
from assistant_core.wording import counted
from assistant_tools.files.documents import READERS
from assistant_tools.files.opening import existing, explained, read_whole, shown

LARGEST_MB = 50
CONTEXT_LINES = 3
MOST_LINES_TO_ALIGN = 3000  # aligning takes quadratic time; a longer change shows as one block
NEW_FILE = Decoded("", "utf_8", bom=False)
_BREAK = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Change:
    context: Context
    path: Path
    before: bytes | None
    old: Decoded
    text: str

    @property
    def name(self) -> str:
        return shown(self.context, self.path)

    def diff(self) -> Diff:
        self._encoded()  # nobody should be asked about a change that cannot be made
        heading = f"--- {'/dev/null' if self.before is None else self.name}\n+++ {self.name}\n"
        return Diff(heading + _hunks(_LINE.findall(self.old.text), _LINE.findall(self.text)))

    def apply(self, report: str) -> Result:
        after = self._encoded()
        if after == self.before:
            return Result(f"{self.name} already has this content.")
        self.context.agent.conversation.note_change(self.path, self.before, after)
        with explained("write", self.name):
            write_atomically(self.path, after)
        return Result(report, detail=self.diff())

    def _encoded(self) -> bytes:
        encoding = self.old.encoding
        if encoding == "utf_16":  # the bare name would write this machine's byte order
            encoding += "_be" if (self.before or b"").startswith(codecs.BOM_UTF16_BE) else "_le"
        try:
            return ("\ufeff" + self.text.removeprefix("\ufeff") if self.old.bom else self.text).encode(encoding)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"{self.name} is in {encoding}, which has no {error.object[error.start]!r}. Nothing was written. "
                "Leave that character out, or write a new file, which will be UTF-8."
            ) from None


def rewriting(context: Context, path: str, content: str) -> Change:
    file = context.path(path)
    before, old = _current(context, file)
    return Change(context, file, before, old, _with_line_ends_of(old.text, content))


def write(context: Context, path: str, content: str) -> Result:
    change = rewriting(context, path, content)
    verb = "Created" if change.before is None else "Replaced"
    return change.apply(f"{verb} {change.name} with {counted(len(_LINE.findall(content)), 'line')}.")


def editing(context: Context, path: str, old_text: str, new_text: str, replace_all: bool) -> tuple[Change, int]:
    """The change, and in how many places it is made."""
    file = existing(context, path)
    before, old = _current(context, file)
    new_text = _with_line_ends_of(old.text, new_text)
    if not old_text:
        unfinished = old.text and not old.text.endswith(("\n", "\r")) and not _BREAK.match(new_text)
        text = old.text + (_with_line_ends_of(old.text, "\n") if unfinished else "") + new_text
        return Change(context, file, before, old, text), 1
    wanted = r"(?>\r\n|\r|\n)".join(map(re.escape, _BREAK.split(old_text)))
    text, places = re.subn(wanted, lambda _: new_text, old.text)
    if not places:
        raise ToolError(f"old_text is not in {path}, so nothing changed. {_nearest(old_text, old.text)}")
    if places > 1 and not replace_all:
        raise ToolError(
            f"old_text is in {path} {places} times, so nothing changed. Add the text around it, or set replace_all."
        )
    return Change(context, file, before, old, text), places


def edit(context: Context, path: str, old_text: str, new_text: str, replace_all: bool) -> Result:
    change, places = editing(context, path, old_text, new_text, replace_all)
    return change.apply(f"Edited {change.name} in {counted(places, 'place')}.")


def _current(context: Context, file: Path) -> tuple[bytes | None, Decoded]:
    if file.suffix.lower() in READERS:
        raise ToolError(f"Only text can be written, and that would not be a valid {file.suffix}. Use .md or .csv.")
    if not os.path.exists(file):
        return None, NEW_FILE
    with explained("read", file.name):
        data = read_whole(file, LARGEST_MB)
    return data, decode(data, file.name, context.settings.encodings)


def _with_line_ends_of(old: str, new: str) -> str:
    windows = old.count("\r\n")
    counts = {"\n": old.count("\n") - windows, "\r\n": windows, "\r": old.count("\r") - windows}
    return _BREAK.sub(max(counts, key=counts.__getitem__), new) if any(counts.values()) else new


def _nearest(wanted: str, text: str) -> str:
    first = next(filter(None, map(str.strip, wanted.splitlines())), "")
    lines = [line for line in text.splitlines()[:20_000] if len(line) < 500]
    near = difflib.get_close_matches(first, lines, n=1)
    return f"Copy it exactly, spaces too. The nearest line is: {near[0]}" if near else "Read the file and copy from it."


def _hunks(old: list[str], new: list[str]) -> str:
    """A unified diff, which looks only at the lines between the first change and the last."""
    start = max(0, _common_length(old, new) - CONTEXT_LINES)
    old, new = old[start:], new[start:]
    end = max(0, _common_length(old[CONTEXT_LINES:][::-1], new[CONTEXT_LINES:][::-1]) - CONTEXT_LINES)
    old, new = old[: len(old) - end], new[: len(new) - end]
    if min(len(old), len(new)) > MOST_LINES_TO_ALIGN and len(old) != len(new):
        lines = [f"@@ -1,{len(old)} +1,{len(new)} @@", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    elif len(old) > MOST_LINES_TO_ALIGN and len(old) == len(new):
        pairs = enumerate(zip(old, new, strict=True), 1)
        lines = [line for at, (a, b) in pairs if a != b for line in (f"@@ -{at} +{at} @@", f"-{a}", f"+{b}")]
    else:
        lines = list(difflib.unified_diff(old, new, n=CONTEXT_LINES))[2:]
    return "".join(_moved_down(line, start).rstrip("\r\n") + "\n" for line in lines)


def _common_length(old: list[str], new: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _moved_down(line: str, by: int) -> str:
    return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + by), line) if line.startswith("@@") else line
