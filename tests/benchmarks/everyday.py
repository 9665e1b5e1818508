"""Processor time of the clock's, the calculator's and the page reader's first call, each in a new process."""

import subprocess
import sys

MEASURE = """
import time
from assistant_tools.calculator import calculate
from assistant_tools.clock import calculate_date, get_current_time
from assistant_core import ToolError
{setup}
started = time.process_time()
try:
    {call}
except ToolError:
    pass
print(time.process_time() - started)
"""
PAGE = """
import httpx2
from assistant_tools.web.pages.reading import readable
from assistant_tools.web.service import Reply
paragraph = "<p>Paragraph {{0}} says that the moon pulls on the seas, as <a href='/{{0}}'>this page</a> explains.</p>"
html = "<html><body><article>" + "".join(map(paragraph.format, range({count}))) + "</article></body></html>"
reply = Reply(200, httpx2.Headers({{"content-type": "text/html; charset=utf-8"}}), html.encode(), False)
"""
READ = 'readable(reply, "https://example.com/", ["utf_8"])'
CASES = {
    "1234 * 5678": ("", 'calculate("1234 * 5678")'),
    "sin(30°)": ("", 'calculate("sin(30°)")'),
    "5 miles to km": ("", 'calculate("5 miles to km")'),
    "refusing 9**9**9": ("", 'calculate("9**9**9")'),
    "refusing 3,000 brackets": ("", 'calculate("(" * 3000 + "1" + ")" * 3000)'),
    "the time in Tokyo": ("", 'get_current_time("Tokyo")'),
    "days since 2020": ("", 'calculate_date("2020-01-01", "today")'),
    "100 kB of HTML": (PAGE.format(count=1_000), READ),
    "1 MB of HTML": (PAGE.format(count=10_000), READ),
    "3 MB of HTML": (PAGE.format(count=29_000), READ),
}

if __name__ == "__main__":
    for name, (setup, call) in CASES.items():
        command = [sys.executable, "-c", MEASURE.format(setup=setup, call=call)]
        print(f"{name:26}{min(float(subprocess.check_output(command)) for _ in range(2)) * 1000:8.0f} ms")
