import json
import os
import signal
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support.databases import postgresql
from support.server import calls, results_in
from support.terminal import Terminal
from support.workers import background, wait_until, worker

TOOLS = """
import os, time
from pathlib import Path
from assistant_core import ToolError, tool

def _note(text):
    with open("log", "a") as log:
        print(text, file=log)
    while Path(f"hold-{text}").exists() or Path(f"hold-{os.getpid()}").exists():
        time.sleep(0.02)

@tool(effect="read")
def look(text: str):
    _note(text)
    if Path(f"break-{text}").exists():
        raise ToolError(f"{text} is broken.")
    time.sleep(0.01)
    return {"seen": text, "by": os.getpid()}

@tool(effect="irreversible")
def send(text: str):
    _note(text)
    return "Sent."
"""
THREE_STEPS = """
steps:
  - {id: a, tool: look, with: {text: a}}
  - {id: b, tool: send, with: {text: "b${steps.a.seen}"}}
  - {id: c, tool: look, with: {text: c}}
output: ["${steps.b}", "${steps.c.seen}"]
"""
ROWS = "inputs: [rows]\nsteps: [{id: each, for_each: '${inputs.rows}', tool: look, with: {text: '${item.n}'}}]"
RUN = ("workflow", "run", "w.yaml", "--functions", "tools.py")


@pytest.fixture(autouse=True)
def files(folder, server):
    (folder / "tools.py").write_text(TOOLS)
    (folder / "w.yaml").write_text(THREE_STEPS)
    (folder / "log").touch()


def log():
    return Path("log").read_text().split()


def stop_during(text, number=signal.SIGKILL):
    Path(f"hold-{text}").touch()
    with background(*RUN, "-y") as run:
        wait_until(lambda: text in log())
        run.send_signal(number)
        errors = run.communicate(timeout=60)[1]
    Path(f"hold-{text}").unlink()
    return run.returncode, errors


def test_a_killed_run_resumes_without_repeating_finished_steps(assistant, home):
    stop_during("c")
    Path("w.yaml").unlink()
    assert "interrupted" in assistant("workflow", "list").stdout
    assert json.loads(assistant("workflow", "resume").stdout) == ["Sent.", "c"]
    assert log() == ["a", "ba", "c", "c"]
    with closing(sqlite3.connect(home / "workflows/runs.db")) as database:
        outputs = database.execute("SELECT output FROM operation_outputs").fetchall()
    assert "Sent." in [json.loads(output)["content"] for (output,) in outputs]


def test_an_irreversible_step_of_unknown_outcome_asks(assistant):
    code, errors = stop_during("ba", signal.SIGINT)
    id = errors.split()[-1]
    assert code == 130
    refused = assistant("workflow", "resume", id, "-y")
    assert (refused.returncode, log()) == (1, ["a", "ba"])
    assert "may have taken effect" in refused.stderr
    with Terminal("workflow", "resume", id) as terminal:
        terminal.expect("Run it again?")
        terminal.send("n\r")
        terminal.expect("Skip it")
        terminal.send("y\r")
        assert terminal.wait() == 0
    assert json.loads(assistant("workflow", "resume", id).stdout) == [None, "c"]
    assert log() == ["a", "ba", "c"]


def test_a_refused_step_is_known_not_to_have_run(assistant):
    refused = assistant(*RUN)
    assert (refused.returncode, refused.stdout, log()) == (1, "", ["a"])
    assert "--allow send" in refused.stderr
    assert assistant("workflow", "resume", refused.stderr.split()[-1], "--allow", "send").returncode == 0
    assert log() == ["a", "ba", "c"]


def test_resuming_tries_only_the_rows_without_a_result(assistant):
    Path("w.yaml").write_text(ROWS)
    Path("rows.csv").write_text("n;other\n" + "".join(f"{n};x\n" for n in range(40)))
    Path("break-20").touch()
    failed = assistant(*RUN, "rows=@rows.csv")
    assert failed.returncode == 1
    assert "Row 21 of step each failed: 20 is broken." in failed.stderr
    Path("break-20").unlink()
    done = assistant("workflow", "resume", failed.stderr.split()[-1])
    assert [row["result"]["seen"] for row in json.loads(done.stdout)] == [str(n) for n in range(40)]
    assert Counter(log()) == Counter([*map(str, range(40)), "20"])
    assert "each: 40 of 40" in done.stderr


def test_prompts_conditions_and_errors_that_are_passed_on(assistant, server):
    def model(body):
        if body.get("tools"):
            return results_in(body)[0] if results_in(body) else calls(("look", {"text": "tool"}))
        return json.dumps({"big": "whale" in body["messages"][-1]["content"]})

    server.play(model)
    Path("break-whale").touch()
    Path("w.yaml").write_text("""
steps:
  - id: sized
    for_each: [ant, whale]
    prompt: Is the ${item} big?
    schema: {type: object, required: [big]}
  - id: big
    for_each: ${steps.sized}
    if: ${item.result.big}
    tool: look
    with: {text: "${item.item}"}
    on_error: continue
  - {id: never, if: "not ${steps.big}", tool: send, with: {text: never}}
  - {id: agent, prompt: Look, tools: [look]}
output: ["${steps.big.*.error}", "${steps.agent.seen}"]
""")
    assert json.loads(assistant(*RUN).stdout) == [["whale is broken."], "tool"]
    assert log() == ["whale", "tool"]
    assert "Look" not in assistant("history", "list").stdout


def test_a_role_and_a_fault_stop_a_run_before_its_first_step(assistant):
    done = assistant(*RUN, "-y", "--role", "read-only")
    assert (done.returncode, log()) == (2, [])
    assert "Step b: there is no tool named 'send'" in done.stderr


def test_a_missing_extra_is_named(assistant, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['dbos'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = assistant(*RUN)
    assert done.returncode == 2
    assert "[workflows]" in done.stderr


def test_a_saved_turn_reruns_with_no_model(assistant, server):
    server.play(calls(("calculate", {"expression": "6*7"})), "Forty-two.")
    with Terminal("chat") as terminal:
        terminal.enter("/role read-only")
        terminal.expect("Role: read-only")
        terminal.enter("What is 6*7?")
        terminal.expect("Forty-two.")
        terminal.enter("/save-workflow answer")
        terminal.expect("Saved 1 step")
    assert "write_file" not in json.dumps(server.requests[0])
    assert "42" in assistant("workflow", "run", "answer").stdout
    assert len(server.requests) == 2


def test_three_workers_share_postgresql_and_one_is_killed(monkeypatch):
    count = 300
    Path("w.yaml").write_text(ROWS)
    Path("rows.json").write_text(json.dumps([{"n": n} for n in range(count)]))
    with ExitStack() as stack:
        monkeypatch.setenv("ASSISTANT_WORKFLOWS_DATABASE_URL", stack.enter_context(postgresql()))
        monkeypatch.setenv("ASSISTANT_WORKFLOWS_CONCURRENCY", "4")
        workers = [stack.enter_context(worker("--functions", "tools.py")) for _ in range(3)]
        holds = [Path(f"hold-{process.pid}") for process in workers]
        for hold in holds:
            hold.touch()
        run = stack.enter_context(background(*RUN, "rows=@rows.json", "--workers-only"))
        wait_until(lambda: len(log()) == 12)  # each worker is in the middle of four rows
        workers[0].kill()
        for hold in holds[1:]:
            hold.unlink()
        output, errors = run.communicate(timeout=120)

    results = [row["result"] for row in json.loads(output)]
    assert [result["seen"] for result in results] == [str(n) for n in range(count)]
    assert {result["by"] for result in results} == {process.pid for process in workers[1:]}
    assert Counter(Counter(log()).values()) == {1: count - 4, 2: 4}
    assert "handed out again" in errors


def test_a_run_that_loses_its_database_ends_and_says_so(monkeypatch):
    Path("hold-a").touch()
    with ExitStack() as stack:
        with postgresql() as url:
            monkeypatch.setenv("ASSISTANT_WORKFLOWS_DATABASE_URL", url)
            run = stack.enter_context(background(*RUN))
            wait_until(log)
        Path("hold-a").unlink()
        errors = run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert "What was finished is kept" in errors
    assert "Traceback" not in errors


def test_a_worker_that_is_told_to_stop_gives_its_rows_back():
    Path("w.yaml").write_text(ROWS)
    with worker("--functions", "tools.py") as first:
        Path(f"hold-{first.pid}").touch()
        with background(*RUN, 'rows=[{"n": 1}]', "--workers-only") as run:
            wait_until(log)
            first.terminate()
            with worker("--functions", "tools.py") as second:
                output, _ = run.communicate(timeout=60)
        assert first.wait(60) == 130
    assert [row["result"] for row in json.loads(output)] == [{"seen": "1", "by": second.pid}]
