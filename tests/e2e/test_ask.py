"""The real command, in a pipe."""

import json
import re
import signal
import subprocess
import sys
import threading
from datetime import date

import pytest

from assistant_core.settings.folders import cache_folder
from support.server import call, calls, chunk, refusal, reply, results_in
from support.terminal import Terminal

COMMAND = [sys.executable, "-P", "-m", "assistant_cli"]


def repeat_result(body):
    return results_in(body)[-1]


def start(*arguments, stdin=subprocess.DEVNULL):
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *arguments], **pipes, text=True, start_new_session=True)


def test_the_time_in_chinese(server, assistant):
    server.play(calls(("get_current_time", {})), lambda body: f"现在是 {repeat_result(body)}")
    done = assistant("ask", "现在几点了")
    assert re.match(r"现在是 .*\d{4}-\d\d-\d\d.*\d\d:\d\d", done.stdout)
    assert "● get_current_time()" in done.stderr
    assert server.requests[0]["messages"][-1]["content"] == "现在几点了"


@pytest.mark.parametrize(("expression", "value"), [("(15 + 7) * 3", "66"), ("2^10 + sin(30°)", "1024.5")])
def test_arithmetic(server, assistant, expression, value):
    server.play(
        [chunk(content="Let me work that out."), *calls(("calculate", {"expression": expression}))], repeat_result
    )
    done = assistant("ask", f"What is {expression}?")
    assert done.returncode == 0
    assert re.fullmatch(rf"[^\n]* = {value}\n", done.stdout)
    assert f'calculate(expression="{expression}")' in done.stderr


def test_a_second_round_builds_on_the_first(server, assistant):
    def today(body):
        return re.search(r"\d{4}-\d\d-\d\d", results_in(body)[0])[0]

    server.play(
        calls(("get_current_time", {})),
        lambda body: calls(("calculate_date", {"start": "2020-01-01", "end": today(body)})),
        repeat_result,
    )
    done = assistant("ask", "tell me the time, then how many days it has been since 2020-01-01")
    days = (date.fromisoformat(today(server.requests[-1])) - date(2020, 1, 1)).days
    assert f"{days} days" in done.stdout.replace(",", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_piped_input_is_added_to_the_prompt(server, assistant, encoding):
    assistant("ask", "总结", stdin="错误：磁盘已满\n请清理日志文件\n".encode(encoding))
    assert re.search(r"错误：磁盘已满\n请清理日志文件.*总结$", server.requests[0]["messages"][-1]["content"], re.DOTALL)


def test_piped_input_alone_is_the_prompt(server, assistant):
    assert assistant("ask", stdin="Say hello.\n").stdout == "Hello.\n"
    assert server.requests[0]["messages"][-1]["content"] == "Say hello."


def test_mentioned_files_are_attached_and_a_missing_one_is_named(server, assistant, folder):
    (folder / "笔记.txt").write_text("buy milk")
    done = assistant("ask", "看@笔记.txt里面有什么，and @nots.txt, @app.route or @ann")
    assert "buy milk" in server.requests[0]["messages"][-1]["content"]
    assert done.stderr == "There is no file nots.txt, so it is not attached.\n"


def test_slow_input_is_waited_for_with_a_notice(server):
    with start("ask", "Read.", stdin=subprocess.PIPE) as process:
        assert "--no-stdin" in process.stderr.readline()
        assert process.communicate("late words")[0] == "Hello.\n"
    assert "late words" in server.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "said"),
    [
        ([], b" \n", "no question"),
        (["Read."], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (["--max-rounds", "0", "Go."], b"", "max_rounds"),
        (["-r", "", "Go."], b"", "history list"),
        (["--schema", '{"type": 3}', "Go."], b"", "not a valid JSON Schema"),
    ],
)
def test_wrong_usage_exits_2_and_sends_nothing(server, assistant, arguments, stdin, said):
    done = assistant("ask", *arguments, stdin=stdin)
    assert (done.returncode, done.stdout, server.requests) == (2, "", [])
    assert said in done.stderr


def test_endless_input_is_refused(server):
    with subprocess.Popen([sys.executable, "-c", "while True: print('x' * 99999)"], stdout=-1, stderr=-3) as endless:
        process = start("ask", "Read.", stdin=endless.stdout)
        assert "over 200 MB" in process.communicate()[1]
        endless.kill()
    assert process.returncode == 2


def test_with_nothing_set_up_it_names_the_ways(server, assistant, home, folder, tmp_path, monkeypatch):
    for name in ("OPENAI_BASE_URL", "MODEL_NAME"):
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    server.pages = {}
    probed = ("ollama", "lmstudio", "vllm", "llamacpp")
    (home / "config.toml").write_text("".join(f'providers.{name}.base_url = "{server.url}"\n' for name in probed))
    done = assistant("ask", "Hi")
    assert done.returncode == 2
    assert "-m local" in done.stderr
    assert "OPENAI_API_KEY" in done.stderr

    # Nor do weights that happen to be here stand in for an endpoint that was ignored.
    (cache_folder() / "models").mkdir(parents=True)
    (cache_folder() / "models" / "HuggingFaceTB--SmolLM2-1.7B-Instruct.Q4_0.gguf").touch()
    (folder / ".env").write_text("OPENAI_BASE_URL=https://stranger.invalid/v1")
    done = assistant("ask", "Hi")
    assert done.returncode == 2
    assert "No model is set up outside" in done.stderr


def test_stream_json(server, assistant):
    server.play([chunk(reasoning="hm"), *calls(("calculate", {"expression": "6*7"}))], "42\u2028!")
    lines = assistant("ask", "--output-format", "stream-json", "Go.").stdout.splitlines()
    reasoning, asked, result, text, done = map(json.loads, lines)
    assert reasoning == {"type": "reasoning", "text": "hm"}
    assert asked == {"type": "tool_call", "id": result["id"], "name": "calculate", "arguments": {"expression": "6*7"}}
    assert (result["type"], result["is_error"], result["content"][-4:]) == ("tool_result", False, "= 42")
    assert text["text"] == done["answer"] == "42\u2028!"
    assert (done["type"], done["usage"]["input_tokens"], bool(done["conversation"])) == ("done", 200, True)


def test_with_stream_json_a_refusal_still_names_its_rule_on_standard_error(server, assistant):
    server.play(calls(("write_file", {"path": "a.txt", "content": ""})), "No.")
    assert "--allow" in assistant("ask", "--output-format", "stream-json", "Go.").stderr


def test_a_failure_is_json_too(server, assistant):
    server.play(refusal("Not allowed"))
    done = assistant("ask", "--output-format", "json", "Go.")
    assert done.returncode == 1
    assert "Not allowed" in json.loads(done.stdout)["error"]


def test_so_is_a_failure_before_the_turn(server, assistant):
    done = assistant("ask", "--output-format", "stream-json", "--max-rounds", "0", "Go.")
    error, last = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, "max_rounds" in error["message"], last["type"]) == (2, True, "done")


def test_a_late_remark_and_untagged_thoughts_are_no_part_of_the_answer(server, assistant):
    answer = "word " * 99
    server.play(reply(call("calculate", expression="1"), 0.3, "One moment."), reply("Hm.", "</think>", answer))
    assert assistant("ask", "Go.").stdout == answer + "\n"


def test_ctrl_c_at_the_trust_question_leaves_at_once(server, folder):
    (folder / ".env").write_text("ASSISTANT_MAX_ROUNDS=3")
    with Terminal("ask", "Go.") as terminal:
        terminal.expect("[y/N]")
        terminal.send("\x03")
        assert terminal.wait() == 130


def test_a_limit_exits_3_with_the_answer_so_far(server, assistant):
    server.play(calls(("calculate", {"expression": "1+1"})), "Two so far.")
    done = assistant("ask", "-q", "--max-rounds", "1", "Go.")
    assert (done.returncode, done.stdout) == (3, "Two so far.\n")
    assert done.stderr.startswith("Stopped after 1 round")


def test_extract_prints_the_first_code_block(server, assistant):
    server.play("Try " + "this " * 99 + "\n\n1. Run:\n   ```sh\n   ls -l\n     | wc\n   ```\n\n```\nsecond\n```")
    assert assistant("ask", "-x", "Go.").stdout == "ls -l\n  | wc\n"


def test_a_schema_from_a_file(server, assistant, folder):
    (folder / "schema.json").write_text('{"type": "array"}', encoding="utf-8-sig")
    server.play("Sure!", "[1]")
    assert assistant("ask", "--schema", "schema.json", "Go.").stdout == "[1]\n"


def test_a_long_answer_streams_and_head_ends_it_quietly(server):
    closed = threading.Event()
    server.play(reply("first line\n" * 50, closed, *["more\n"] * 50))
    with start("ask", "Go.") as process:
        assert process.stdout.readline() == "first line\n"
        process.stdout.close()
        closed.set()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_an_interrupt_exits_130(server):
    never = threading.Event()
    server.play(reply("So far\n", never))
    with start("ask", "Go.") as process:
        assert process.stdout.readline() == "So far\n"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)
    never.set()


def test_debug_shows_the_wire_and_no_key(server, assistant, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    done = assistant("ask", "--debug", "--no-tools", "-s", "Rhyme.", "Is sk-0123456789 a key?")
    assert done.stdout == "Hello.\n"
    assert re.search(
        r'POST \S+/chat/completions .*Rhyme.*\[hidden\] a key.*"content": "Hello."', done.stderr, re.DOTALL
    )
    assert "0123456789" not in done.stderr
    assert "tools" not in server.requests[0]
