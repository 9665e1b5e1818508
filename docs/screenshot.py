"""Makes the README's picture from a real chat: `python docs/screenshot.py [OPTIONS OF assistant chat]`.

The command runs in a pseudo-terminal, with the embedded model unless the options name another. It needs the test extra.
"""

import os
import sys
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from support.terminal import Terminal  # noqa: E402

QUESTIONS = ["What is 1234 * 5678, and what time is it in Tokyo?", "What is the total amount in sales.csv?"]
SALES = "city,amount\n北京,1200\n上海,950\n北京,300\n深圳,780\n上海,410\n"

COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 92, 9, 20, 20
BACKGROUND = "#1b1e24"
COLOURS = {
    "default": "#dfe3ea",
    "red": "#f07178",
    "green": "#98c379",
    "blue": "#61afef",
    "magenta": "#c678dd",
    "cyan": "#56b6c2",
}
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', 'Noto Sans CJK SC', monospace"


def chat(options):
    """The rows of the screen, up to the prompt after the last answer."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("sales.csv").write_text(SALES, encoding="utf-8")
        with Terminal("chat", *options, columns=COLUMNS, env={"ASSISTANT_HOME": home}, patience=1800) as terminal:
            for question in QUESTIONS:
                terminal.enter(question)
            terminal.ready()
            print(terminal.text)
            screen = terminal.screen
            return screen.cells[: len(screen.scrollback) + screen.cursor.y + 1]


def spans(row):
    """Each word is placed at its column, so the columns hold in any font."""
    placed = [(column, cell) for column, cell in enumerate(row) if cell.data]
    runs = groupby(placed, lambda item: (item[1].data.isspace(), item[1].fg, item[1].bold, item[1].blink))
    for (is_space, colour, is_bold, is_dim), run in runs:
        columns, cells = zip(*run, strict=True)
        look = f'fill="{COLOURS[colour]}"' + ' font-weight="bold"' * is_bold + ' fill-opacity=".6"' * is_dim
        text = escape("".join(cell.data for cell in cells))
        yield " " if is_space else f'<tspan x="{MARGIN + columns[0] * CELL_WIDTH}" {look}>{text}</tspan>'


def picture(rows):
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="{FONTS}" font-size="15">',
        f'<rect width="100%" height="100%" rx="10" fill="{BACKGROUND}"/>',
        *(f'<text y="{MARGIN + 15 + at * CELL_HEIGHT}">{"".join(spans(row))}</text>' for at, row in enumerate(rows)),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (DOCS / "screenshot.svg").write_text(
        picture(chat(sys.argv[1:] or ["--no-web", "-m", "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"])), encoding="utf-8"
    )
