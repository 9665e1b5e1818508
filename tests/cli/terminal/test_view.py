"""The view, drawing on a pseudo-terminal of its own."""

import asyncio
import os
import pty
import termios
import threading
from contextlib import contextmanager, suppress
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assistant_cli.terminal import view as view_module
from assistant_cli.terminal.view import TerminalView
from assistant_core.events import Done, Nested, Reasoning, Retrying, Text, ToolFinished, ToolStarted, Working
from assistant_core.messages import ToolCall, Usage
from assistant_core.tooling.result import Checklist, Diff, Result, Table
from support.terminal import Emulator

ANSWER = (
    "\n    indented\n# 天气 🙂\n\nIt is **very `warm`** today, and [here](http://a.test) is why. "
    + "北京今天天气很好，" * 12
    + "\n\n"
    '- one\n  - two\n\n```python\nx = """a\nb"""\n```\n\n| a | b |\n|---|---|\n| 城市 | *1* |\n\n> the end'
)


class Stage:
    def __init__(self, view, screen, master):
        self.view, self._screen, self._master = view, screen, master

    async def show(self, *events):
        """The screen after these events and a frame."""
        for event in events:
            self.view(event)
        await asyncio.sleep(0.001)
        return self.read()

    def end(self):
        self.view.close()
        return self.read()

    def read(self):
        writer = threading.Thread(target=os.write, args=(self.view.screen.out.fileno(), b"\0"))
        writer.start()
        data = b""
        while not data.endswith(b"\0"):  # the mark shows that all before it has come through
            data += os.read(self._master, 1 << 16)
        writer.join()
        self._screen.feed(data)
        return self._screen


@pytest.fixture
def staged(server, make_agent, monkeypatch):
    monkeypatch.setattr(view_module, "FRAME_SECONDS", 0.0002)
    monkeypatch.setenv("TERM", "xterm")
    agent = make_agent()

    @contextmanager
    def stage(columns=40, rows=24, quiet=False):
        master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (rows, columns))
        with open(slave, "w", encoding="utf-8") as out, open(master):
            view = TerminalView(out, agent, quiet)
            try:
                yield Stage(view, Emulator(columns, rows), master)
            finally:
                with suppress(OSError):
                    view.close()

    stage.agent = agent
    return stage


def ran(result, name="look", seconds=0, **arguments):
    call = ToolCall(name, arguments)
    return ToolStarted(call), ToolFinished(call, result, seconds)


def drawn(screen):
    return [[cell for cell in row if cell.data != " "] for row in screen.cells if any(c.data != " " for c in row)]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(0, len(ANSWER)), max_size=25))
async def test_the_final_screen_is_the_same_however_the_text_is_split(staged, cuts):
    edges = [0, *sorted(cuts), len(ANSWER)]
    with staged(rows=9) as split:
        for start, end in pairwise(edges):
            await split.show(Text(ANSWER[start:end]))
        screen = split.end()
    with staged(rows=9) as whole:
        whole.view(Text(ANSWER))
        assert (screen.text, drawn(screen)) == (whole.end().text, drawn(whole.read()))


async def test_text_shows_before_its_line_is_finished(staged):
    with staged() as stage:
        assert (await stage.show(Text("Hello **wor"), Text("ld**"))).style_of("world").bold


async def test_parallel_calls_each_have_a_live_line_that_gives_way_to_the_result(staged):
    (a_start, a_end), (b_start, b_end) = ran(Result("long", summary="A"), "a", 1.25, n=1), ran(Result.error("B"), "b")
    with staged() as stage:
        first, second = (await stage.show(a_start, b_start)).text.splitlines()
        assert first[1:].startswith(" a(n=1)  0.") and second[1:].startswith(" b()  0.")
        await stage.show(b_end, a_end)
        screen = stage.end()
    assert screen.text == "● b()\n  └ B\n● a(n=1)  1.2 s\n  └ A"
    assert screen.style_of("B").fg == "red"
    assert not screen.cursor.hidden


async def test_more_calls_than_rows_are_counted(staged):
    with staged(rows=12) as stage:
        screen = await stage.show(*(ran(Result("x"))[0] for _ in range(30)))
        assert "30 calls are running" in screen.text
        assert not screen.scrollback


@pytest.mark.parametrize("text", ["x" * 1_000_000, "line\n" * 100_000])
async def test_long_arguments_and_results_fold(staged, text):
    with staged() as stage:
        await stage.show(*ran(Result(text), content=text))
        lines = stage.end().text.splitlines()
    assert len(lines) == 8
    assert lines[2].endswith("…") and lines[-1].endswith("(/last)")


async def test_details(staged):
    with staged() as stage:
        await stage.show(*ran(Result("", "25 rows", Table(["city", "n"], [["北京", str(n)] for n in range(25)]))))
        await stage.show(*ran(Result("", "edited", Diff("--- a\n+++ b\n@@ -1 +1 @@\n--- old\n+new\n"))))
        await stage.show(*ran(Result("", "plan", Checklist([("x", "done"), ("y", "doing"), ("z", "pending")]))))
        screen = stage.end()
    assert "    city  n\n    ────  ─\n    北京  0\n" in screen.text
    assert "    北京  9\n    … 15 more rows (/last)" in screen.text
    assert [screen.style_of(text).fg for text in ("--- a", "--- old", "+new")] == ["default", "red", "green"]
    assert screen.text.endswith("    ☑ x\n    ▸ y\n    ☐ z")


async def test_each_sub_agent_is_drawn_under_its_own_call(staged):
    (a_start, a_end), (b_start, b_end) = ran(Result("A"), "delegate", n=1), ran(Result("B"), "delegate", n=2)
    in_a = [Nested(a_start.call.id, event) for event in ran(Result("1"), "first")]
    in_b = [Nested(b_start.call.id, event) for event in [*ran(Result("2"), "second"), Text("chatter")]]
    with staged() as stage:
        live = (await stage.show(a_start, b_start, in_a[0], *in_b)).text.splitlines()
        assert "first()" in live[1] and live[1].startswith("  ") and live[3] == "  chatter"
        await stage.show(in_a[1], a_end, b_end)
        assert stage.end().text.splitlines() == [
            *["● delegate(n=1)", "  ● first()", "    └ 1", "  └ A"],
            *["● delegate(n=2)", "  ● second()", "    └ 2", "  └ B"],
        ]


async def test_reasoning_shows_while_it_lasts_and_then_folds(staged):
    with staged() as stage:
        assert (await stage.show(Reasoning("pondering " * 500))).style_of("pondering").blink  # dim
        await stage.show(Text("Yes."))
        text = stage.end().text
    assert text.startswith("Thought for ") and text.endswith("\n\nYes.") and "pondering" not in text


async def test_progress_is_a_bar_that_goes_and_a_notice_stays(staged):
    with staged() as stage:
        assert (await stage.show(Working("Loading", 1, 2))).text == "Loading ━━━━━───── 50%"
        await stage.show(Working("Loading", 2, 2), Retrying("Trying again."))
        assert stage.end().text == "! Trying again."


async def test_the_footer_has_the_model_tokens_cost_and_time(staged):
    usage = Usage(1412, 38)
    staged.agent.meter.add("gpt-4o", usage)
    with staged(columns=80) as stage:
        await stage.show(Done("Unstreamed.", "id", usage))
        assert stage.end().text.startswith("Unstreamed.\n\ngpt-4o · 1,412 in, 38 out · $0.0039 · ")


async def test_quiet_shows_only_the_answer_and_notices(staged):
    with staged(quiet=True) as stage:
        await stage.show(
            Reasoning("hm"), *ran(Result("x")), Retrying("Again."), Text("Yes."), Done("Yes.", "", Usage())
        )
        assert stage.end().text == "! Again.\n\nYes."


async def test_escapes_stay_text_wherever_they_come_from(staged):
    evil = "\x1b]0;owned\x07\x1b[2J[red]"
    details = [Table([evil], [[evil]]), Diff(evil), Checklist([(evil, "done")])]
    with staged(columns=80, rows=60) as stage:
        await stage.show(Text("first"), *ran(Result(evil), evil, **{evil: evil}), Reasoning(evil), Working(evil, 1, 2))
        await stage.show(*(event for detail in details for event in ran(Result("", evil, detail))), Retrying(evil))
        await stage.show(Text(f"{evil}\n```{evil}\n{evil}\n```"))
        screen = stage.end()
    assert screen.title == "" and screen.text.startswith("first")
    assert screen.text.count("␛]0;owned␇␛[2J[red]") == 14


async def test_no_color_keeps_bold(staged, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with staged() as stage:
        await stage.show(*ran(Result.error("bad")), Text(ANSWER))
        screen = stage.end()
    assert {cell.fg for row in screen.cells for cell in row} == {"default"}
    assert screen.style_of("very").bold
