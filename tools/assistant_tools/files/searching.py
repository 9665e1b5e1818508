"""The lines that hold a text, in every file under a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

import regex

from assistant_core import AssistantError, Context, Result, ToolError
from assistant_core.text import decode, is_binary
from assistant_core.wording import counted
from assistant_tools.files.documents import READERS
from assistant_tools.files.listing import fitted
from assistant_tools.files.opening import UTF_16_MARKS, existing, explained, open_text, shown
from assistant_tools.files.walking import Walk
from assistant_tools.stopping import Stop

MOST_LINES = 200
FILES_TO_NAME = 3
AROUND = 150  # characters on each side of a match in a long line
SMALL = 1 << 16  # a file under this size is read at one go
BLOCK = 1 << 20
PATIENCE_SECONDS = 5  # for one block; only an expression that backtracks without end needs more
DOCUMENTS = tuple(READERS)


class Pattern:
    """Matches in any letter case, both as plain text and as a regular expression, so that neither needs a flag."""

    def __init__(self, text: str, encodings: Sequence[str]) -> None:
        flags = regex.IGNORECASE | regex.MULTILINE
        literal = "|".join({regex.escape(normalize(form, text)) for form in ("NFC", "NFD")} | {regex.escape(text)})
        is_plain = not re.search(r"[\\^$*+?()\[\]{}|]", text)  # a dot alone is a dot, as in 3.14 or a file's name
        try:
            self._expression = regex.compile(literal if is_plain else f"{literal}|(?:{text})", flags)
        except regex.error:
            self._expression = regex.compile(literal, flags)
        folds_as_bytes = all(letter.isascii() or letter.lower() == letter.upper() for letter in text)
        spellings = {
            text.encode(name, "ignore").lower() for name in encodings if name != "utf_16" and _fits(text, name)
        }
        self._spellings = spellings if is_plain and folds_as_bytes else set()

    def may_be_in(self, data: bytes) -> bool:
        """A quick look that spares most files from being decoded."""
        if not self._spellings or data.startswith(UTF_16_MARKS):
            return True
        return any(map(data.lower().__contains__, self._spellings))

    def lines(self, blocks: Iterator[str]) -> Iterator[tuple[int, str]]:
        """Each matching line with its number."""
        number = 1
        for block in blocks:
            at = 0
            while at < len(block) and (match := self._expression.search(block, at, timeout=PATIENCE_SECONDS)):
                found = match.start()
                if found == len(block) and block.endswith("\n"):
                    break
                start = block.rfind("\n", 0, found) + 1
                end = block.find("\n", found) + 1 or len(block)
                left, right = max(start, found - AROUND), min(end, found + AROUND)
                number += block.count("\n", at, start)
                yield number, "…" * (left > start) + block[left:right].strip() + "…" * (right < end)
                number, at = number + block.endswith("\n", start, end), end
            number += block.count("\n", at)


def search(context: Context, stop: Stop, text: str, path: str, glob: str) -> Result:
    root, encodings = existing(context, path), context.settings.encodings
    pattern, walk = Pattern(text, encodings), Walk(context, root, glob)
    is_folder = root.is_dir()
    lines: list[str] = []
    with_matches: list[str] = []
    total = searched = 0
    for file in (entry.path for entry in walk if _is_file(entry)) if is_folder else [str(root)]:
        before = total
        try:
            for number, line in pattern.lines(_blocks(file, pattern, encodings, stop, quick=is_folder)):
                if (total := total + 1) <= MOST_LINES:
                    lines.append(f"{shown(context, file)}:{number}: {line}")
        except TimeoutError:
            raise ToolError("That regular expression takes too long. Use a simpler one.") from None
        except (OSError, AssistantError):
            if not is_folder:
                with explained("search", path):
                    raise
            walk.skip(file, "binary or unreadable")
        stop.check()
        searched += 1
        if total > before:
            with_matches.append(shown(context, file))
    summary = f"{counted(total, 'matching line')} in {counted(len(with_matches), 'file')}" if total else "No matches"
    heading = f"{summary} ({searched:,} searched)"
    if 0 < len(with_matches) <= FILES_TO_NAME:  # a small model overlooks the name at the start of a line
        counts = f"{counted(total, 'matching line')}, {counted(searched, 'file')} searched"
        heading = f"Found in {', '.join(with_matches)} ({counts})"
    return Result(fitted(context, heading, lines, total, walk.notes()), summary)


def _blocks(file: str, pattern: Pattern, encodings: Sequence[str], stop: Stop, quick: bool) -> Iterator[str]:
    """A file's text, in pieces that end where a line does."""
    if quick and not file.lower().endswith(DOCUMENTS):
        descriptor = os.open(file, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # several times as quick as `open`
        try:
            data = os.read(descriptor, SMALL)
        finally:
            os.close(descriptor)
        if len(data) < SMALL:
            if pattern.may_be_in(data):
                is_plain = data.isascii() and not is_binary(data.decode())
                text = data.decode() if is_plain else decode(data, file, encodings).text
                yield text.replace("\r\n", "\n").replace("\r", "\n")
            return
    with open_text(Path(file), encodings) as stream:
        while block := stream.read(BLOCK):
            stop.check()
            yield block + stream.readline(16 * BLOCK)


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _fits(text: str, encoding: str) -> bool:
    return text.encode(encoding, "ignore").decode(encoding) == text
