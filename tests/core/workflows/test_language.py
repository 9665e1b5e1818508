import ast
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from assistant_core.errors import UsageError
from assistant_core.workflows.arguments import PYTHON, SHELL, SQL, check_quoting
from assistant_core.workflows.check import checked_inputs
from assistant_core.workflows.conditions import Condition
from assistant_core.workflows.definition import parse_workflow, read_workflow
from assistant_core.workflows.references import escaped, fill, fill_text
from assistant_core.workflows.saved import save_last_turn
from assistant_tools import builtin_tools
from support.server import calls

SCOPE = {"inputs": {"n": "10", "odd": "${inputs.n}"}, "steps": {"a": '[{"x": 1}, {"x": "二"}]', "skipped": None}}
SYNTAX = st.text("ab${}'\"\\`;#()[]-*/.,:& \n!")


def parse(text):
    return parse_workflow(text, Path("w.yaml"))


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("${steps.a.0.x}", 1),
        ("${steps.a[-1].x}", "二"),
        ("${steps.a.*.x}", [1, "二"]),
        ("x=${steps.a.1} ${steps.skipped.x}.", 'x={"x": "二"} .'),
        ("${inputs.odd}!", "${inputs.n}!"),
        ({"k": ["$${HOME}", 2]}, {"k": ["${HOME}", 2]}),
    ],
)
def test_references(template, value):
    assert fill(template, SCOPE) == value


@pytest.mark.parametrize("template", ["${steps.a.2}", "${steps.a.0.__class__}", "${inputs.n.x}", "${1+1}"])
def test_a_reference_reaches_only_data(template):
    with pytest.raises(UsageError, match="has no value"):
        fill(template, SCOPE)


@given(SYNTAX)
def test_escaping_gives_the_text_back(text):
    assert fill(escaped(text), {}) == text


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("${inputs.n} > 9", True),
        ("${inputs.n} == 10.0", True),
        ("${inputs.n} != '10'", False),
        ("${inputs.n} <= ${steps.a.0.x}", False),
        ("${steps.a.*.x} contains 二", True),
        ("not ${steps.skipped}", True),
        ("${steps.a}", True),
    ],
)
def test_conditions(condition, holds):
    assert Condition.parse(condition).holds(SCOPE) is holds


@pytest.mark.parametrize("condition", ["1 == 1", "${inputs.n} == 1 or ${inputs.n} == 2", "${inputs.odd} > 1"])
def test_a_condition_is_never_guessed_at(condition):
    with pytest.raises(UsageError):
        Condition.parse(condition).holds(SCOPE)


@settings(max_examples=25)
@given(SYNTAX)
@example("$(echo x); 'y'")
def test_a_value_stays_a_value_in_code(text):
    scope = {"item": f"_{text}_"}
    command = fill_text("printf %s ${item}", scope, SHELL.literal)
    assert subprocess.check_output(command, shell=True, text=True) == scope["item"]
    assert ast.literal_eval(fill_text("${item}", scope, PYTHON.literal)) == scope["item"]
    with suppress(UsageError), closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(fill_text("SELECT ${item}", scope, SQL.literal)).fetchall() == [(scope["item"],)]


@pytest.mark.parametrize(
    ("tool", "name", "bare", "enclosed"),
    [
        (
            "run_shell",
            "command",
            'echo "a" $${HOME} ${item}/${item}',
            ['echo "${item}"', "cat <<E\n${item}\nE", "# ${item}"],
        ),
        ("run_python", "code", "print('a', ${item})", ["'${item}'", '"""\n${item}"""', "f${item}"]),
        ("query_data", "sql", "SELECT 'it''s' = ${item}", ["SELECT '%${item}%'", "-- ${item}"]),
    ],
)
def test_a_reference_inside_the_authors_quotes_is_refused(tool, name, bare, enclosed):
    check_quoting(tool, name, bare)
    for template in enclosed:
        with pytest.raises(UsageError, match="quoted for you"):
            check_quoting(tool, name, template)


def test_scalars_stay_as_they_were_written():
    written = ["no", "007", "12:30", "2027-01-02", "1.10", "1e3"]
    assert parse(f"steps: [{{tool: t, for_each: [{', '.join(written)}, 7, 1.5, true]}}]").steps[0].for_each == [
        *written,
        *(7, 1.5, True),
    ]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "list of `steps`"),
        ("steps:\n- tool: a\n  tool: b", "line 3.*given twice"),
        ("steps:\n- tool: a\n  with: {x: ${item}}", "line 3.*in quotes"),
        ("a: &a [1]\nsteps: *a", "aliases"),
        ("steps: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("steps: " + "[" * 5000, "nested too deeply"),
        ("steps: [{tool: a, args: {}}]", "step 1, args: there is no such key. Use id, tool, with"),
        ("steps: [{tool: a, prompt: b}]", "either"),
    ],
    ids=range(8),
)
def test_a_malformed_file_is_explained(text, told):
    with pytest.raises(UsageError, match=told):
        parse(text)


@given(SYNTAX)
def test_any_text_is_a_workflow_or_a_usage_error(text):
    with suppress(UsageError):
        assert parse(f"steps:\n- tool: a\n  with: {text}").steps[0].tool == "a"


async def test_every_fault_is_found_before_anything_runs(make_agent):
    workflow = parse("""
inputs: [city]
steps:
  - {id: a, tool: calculat}
  - {id: a, tool: calculate, with: {expression: "${steps.later} ${item} ${HOME}"}}
  - {id: later, tool: calculate, with: {expresion: "1"}}
  - {prompt: Hi, role: chef}
""")
    with pytest.raises(UsageError) as caught:
        checked_inputs(workflow, {"citty": "x"}, make_agent(builtin_tools()))
    for told in ("mean city?", "city=VALUE", "mean calculate?", "same id", "no earlier step", "for_each", "$${HOME}"):
        assert told in str(caught.value)
    assert "Step later: Wrong arguments" in str(caught.value)
    assert "Step step4: There is no role" in str(caught.value)


async def test_a_turn_is_saved_as_the_calls_that_worked(server, make_agent):
    def echo(text: str): ...

    odd = ["${HOME}", "007", "1.10", "是", "null"]
    server.play(calls(("echo", {}), ("find_tools", {}), *(("echo", {"text": text}) for text in odd)), "Done.")
    agent = make_agent([*builtin_tools(), echo], allow=["echo"])
    await agent.run("Say things")
    path, _ = save_last_turn("things", agent.conversation.messages, agent.secrets)
    assert [fill(step.arguments, {}) for step in read_workflow(path).steps] == [{"text": text} for text in odd]
    for name, told in (("things", "there already"), ("../up", "a name of letters")):
        with pytest.raises(UsageError, match=told):
            save_last_turn(name, agent.conversation.messages, agent.secrets)
