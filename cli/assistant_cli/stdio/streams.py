"""Plain writing to standard output and standard error, safe for a terminal."""

import io
import os
import re
import sys
from collections.abc import Sequence
from typing import TextIO

# Control characters, which a terminal would obey, and the overrides that make text read in another order.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Text from a model, tool or file, with anything that a terminal would act on made visible."""
    return _UNSAFE.sub(_visible, text)


def _visible(found: re.Match[str]) -> str:
    code = ord(found[0])
    return "" if found[0] == "\r" else chr(0x2400 + code) if code < 0x20 else "\ufffd"


def write(stream: TextIO, text: str) -> None:
    """A pipe gets the text as it is; a terminal gets it inert."""
    stream.write(inert(text) if stream.isatty() else text)
    stream.flush()


def warn(message: str) -> None:
    print(inert(message), file=sys.stderr, flush=True)


def claim_stdout() -> TextIO:
    """Standard output for the caller alone. Whatever a tool or its subprocess prints then goes to standard error."""
    sys.stdout.flush()
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    ours = open(os.dup(1), "w", encoding=encoding, errors="replace")  # noqa: SIM115  it lasts as long as the process
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    return ours


def write_columns(stream: TextIO, rows: Sequence[Sequence[str]]) -> None:
    """Rows in aligned columns, one line each. In a terminal the last column is cut to fit."""
    from rich.cells import cell_len, set_cell_size

    cells = [[inert(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    room = os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0
    for *first, last in cells:
        line = "  ".join([*map(set_cell_size, first, widths), last]).rstrip()
        stream.write((set_cell_size(line, room - 1) + "…" if 0 < room < cell_len(line) else line) + "\n")
    stream.flush()
