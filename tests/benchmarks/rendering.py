"""Processor time to draw an answer and one ten times as long, for each shape that tempts a renderer to be quadratic.

A frame is drawn for every 160 characters, as for a model that writes 480 tokens a second.
Start-up is left out, since it would flatter the ratio.
"""

import gc
import io
import time

from assistant_cli.terminal.markdown.stream import MarkdownStream
from assistant_cli.terminal.screen import Screen

SENTENCE = "The **harbour** of `城市` lies under a *winter* sky, 天气很好，and the river runs by. "
SHAPES = {
    "prose": ("", lambda n: f"{SENTENCE * 5}\n\n"),
    "one paragraph": ("", lambda n: SENTENCE),
    "one code block": ("```python\n", lambda n: f"total_{n % 100} = sum(range({n % 100}))  # a step\n"),
    "one list": ("", lambda n: f"- {SENTENCE}\n"),
    "one table": ("| name | count |\n|---|--:|\n", lambda n: f"| **城市** {n % 100} | {n % 7} |\n"),
}
CHARACTERS, FRAME_CHARACTERS, RUNS = 20_000, 160, 3


class Terminal(io.StringIO):
    def isatty(self):
        return True


def answer(start, unit, characters):
    return start + "".join(map(unit, range(characters // len(unit(50)))))


def seconds(text):
    screen, stream = Screen(Terminal()), MarkdownStream()
    screen.is_smart = True
    gc.collect()
    began = time.process_time()
    for at in range(0, len(text), FRAME_CHARACTERS):
        screen.draw(stream.feed(text[at : at + FRAME_CHARACTERS], 80), stream.tail(80))
    screen.draw(stream.finish(80))
    return time.process_time() - began


if __name__ == "__main__":
    print(f"{'':16}{CHARACTERS:>9,}{CHARACTERS * 10:>9,} characters")
    for name, (start, unit) in SHAPES.items():
        texts = answer(start, unit, CHARACTERS), answer(start, unit, CHARACTERS * 10)
        short, long = (min(seconds(text) for _ in range(RUNS)) for text in texts)
        print(f"{name:16}{short:7.3f} s{long:7.3f} s  {long / short:4.1f} times")
