import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import tool
from assistant_core.events import Text
from assistant_core.models.leaked.formats import MARKERS
from assistant_core.models.leaked.recovery import Recovery
from support.server import reply, results_in


@tool(effect="read")
def ls(path: str, depth: int = 1) -> str:
    return f"{path} to depth {depth}"


ARGUMENTS = '{"path": "12", "depth": 2}'
CALL = f'{{"name": "ls", "arguments": {ARGUMENTS}}}'
TAGGED = [
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"<tool_call>{CALL}",
    f'<|python_tag|>{{"name": "ls", "parameters": {ARGUMENTS}}}',
    f"<function=ls>{ARGUMENTS}</function>",
    f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
    "<function=ls>\n<parameter=path>\n12\n</parameter>\n<parameter=depth>\n2\n</parameter>\n</function>\n</tool_call>",
    "<tool_call>\n<function=ls><parameter=path>12</parameter><parameter=depth>2</parameter></function></tool_call>",
    "<tool_call>ls\n<arg_key>path</arg_key>\n<arg_value>12</arg_value><arg_key>depth</arg_key><arg_value>2</arg_value></tool_call>",
    f"[TOOL_CALLS]ls[ARGS]{ARGUMENTS}",
    f"[TOOL_CALLS][{CALL}]",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.ls:0<|tool_call_argument_begin|>"
    f"{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ls<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    f"<｜tool▁call▁begin｜>function<｜tool▁sep｜>ls\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜>",
    *(
        f'<{d}tool_calls>\n<{d}invoke name="ls">\n<{d}parameter name="path" string="true">12</{d}parameter>\n'
        f'<{d}parameter name="depth" string="false">2</{d}parameter>\n</{d}invoke>\n</{d}tool_calls>'
        for d in ("｜DSML｜", "｜｜DSML｜｜", "|DSML|")
    ),
]
BARE = [CALL, f"```json\n{CALL}\n```", f'[{{"type": "function", "function": {CALL}}}]']
QUOTED = [
    f"Write `<tool_call>{CALL}</tool_call>`",
    f"Like this:\n```xml\n<tool_call>{CALL}</tool_call>\n```",
    f"Models write <tool_call>{CALL}</tool_call> to call.",
    f"An example:\n<tool_call>{CALL}</tool_call>\nThat is the format.",
    f"<tool_call>{CALL}</tool_call> is the format.",
    f"It says:\n> <tool_call>{CALL}</tool_call>",
    f"One:\n<tool_call>{CALL}</tool_call>\nAnother with ls:\n<tool_call>{CALL}</tool_call>",
    f"For example {CALL}",
    f"{CALL} is a call.",
    '{"name": "ls", "size": 3}',
    '{"name": "ls", "description": "Lists.", "parameters": {}}',
    '<tool_call>{"name": "rm", "arguments": {}}</tool_call>',
    "The tag is <tool_call>, then ls follows.",
    "a < b and c[0] <",
    "[",
]


def recover(pieces):
    recovery = Recovery([ls.spec])
    shown = "".join(map(recovery.feed, pieces))
    rest, calls = recovery.finish()
    return shown + rest, [(call.name, call.arguments, bool(call.problem)) for call in calls]


FOUND = ("ls", {"path": "12", "depth": 2}, False)


@pytest.mark.parametrize("split", [list, lambda text: [text]], ids=["by character", "whole"])
class TestFormats:
    @pytest.mark.parametrize("text", TAGGED + BARE)
    def test_a_call_is_recovered_unseen(self, split, text):
        assert recover(split(text)) == ("", [FOUND])

    @pytest.mark.parametrize("text", TAGGED)
    def test_several_may_follow_a_remark(self, split, text):
        assert recover(split(f"I will look.\n{text}\n{text}")) == ("I will look.\n", [FOUND, FOUND])

    @pytest.mark.parametrize("text", QUOTED)
    def test_an_example_stays_text(self, split, text):
        assert recover(split(text)) == (text, [])

    @pytest.mark.parametrize("text", TAGGED)
    def test_a_cut_off_call_is_reported_and_not_run(self, split, text):
        assert recover(split(text[: text.index("depth")])) == ("", [("ls", {}, True)])

    @pytest.mark.parametrize("text", TAGGED)
    def test_so_is_one_after_a_remark_and_a_whole_call(self, split, text):
        assert recover(split(f"Sure. {text}{text[: text.index('depth')]}")) == ("Sure. ", [FOUND, ("ls", {}, True)])

    def test_a_tagged_call_needs_no_arguments(self, split):
        assert recover(split('<tool_call>{"name": "ls"}</tool_call>')) == ("", [("ls", {}, False)])


@given(
    st.lists(
        st.sampled_from([*TAGGED, *BARE, *QUOTED, *MARKERS, "\n", "`", "```", "{", " "]) | st.text(max_size=3),
        max_size=4,
    ),
    st.data(),
)
def test_any_split_of_any_text_gives_the_same_outcome(parts, data):
    text = "".join(parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=12)))
    assert recover(text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)) == recover([text])


async def test_a_recovered_call_runs_and_is_stored_as_a_real_one(server, make_agent):
    server.play(reply("<think>hm</think>\n<tool_", f"call>{CALL}</tool_call>"), "Done.")
    said = [event.text async for event in make_agent([ls]).stream("Go.") if isinstance(event, Text)]
    assert said == ["Done."]
    assert results_in(server.requests[-1]) == ["12 to depth 2"]
    assert server.requests[-1]["messages"][-2]["content"] is None


async def test_markup_stays_unseen_once_the_tools_are_withdrawn(server, make_agent):
    server.play(TAGGED[0])
    events = [event async for event in make_agent([ls], max_rounds=1).stream("Go.")]
    assert not [event for event in events if isinstance(event, Text)]
    assert (events[-1].answer, len(server.requests)) == ("", 2)
