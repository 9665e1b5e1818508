import asyncio
import os
import select
import socket

import pytest

from assistant_tools.actions.shell import confinement

confined = pytest.mark.skipif(not confinement._program(), reason="needs bubblewrap or sandbox-exec")


@pytest.fixture(params=[pytest.param(True, marks=confined), False], ids=["confined", "unconfined"])
def run(request, shell):
    return lambda command, **settings: shell(command, **settings, **{"sandbox.confine": request.param})


@pytest.fixture
def shell(act):
    return lambda command, **settings: act("run_shell", {"command": command}, **settings)


async def test_it_runs_in_the_working_folder_with_no_input(run, folder):
    result = await run("echo 你好 > a.txt; cat; cat a.txt; echo warning >&2")
    assert (result.content, result.is_error, result.private) == ("你好\nwarning", False, True)
    assert (folder / "a.txt").exists()


async def test_a_failure_gives_its_code_and_output(run):
    result = await run("printf 'bad \\377'; exit 3")
    assert result.is_error
    assert result.content.startswith("Exit code 3.\nbad")


async def test_its_environment_has_no_keys(run, monkeypatch):
    variables = {"OPENAI_API_KEY": "sk-0123456789", "COPY": "sk-0123456789", "GH_TOKEN": "t", "URL": "db://me:pw@host"}
    for name, value in (variables | {"COLOUR": "green"}).items():
        monkeypatch.setenv(name, value)
    assert (await run('echo "$OPENAI_API_KEY$COPY$GH_TOKEN$URL$COLOUR"')).content == "green"


async def test_output_is_capped(run):
    content = (await run("echo start; head -c 5000000 /dev/zero | tr '\\0' x; echo end")).content
    assert len(content) < 1_100_000
    assert (content[:5], content[-3:], "bytes of output dropped" in content) == ("start", "end", True)


@pytest.mark.parametrize("ending", ["time-out", "interrupt", "exit"])
async def test_nothing_is_left_running(run, folder, ending):
    os.mkfifo(folder / "pipe")  # it reads as ended once every process that holds it is gone
    pipe = os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    command = "echo begun; exec 3>pipe; sleep 600 & touch held"
    limits = {"run_shell": {"timeout": 1}} if ending == "time-out" else {}
    call = asyncio.ensure_future(run(command if ending == "exit" else f"{command}; wait", limits=limits))
    if ending == "interrupt":
        while not (call.done() or (folder / "held").exists()):
            await asyncio.sleep(0.01)
        call.cancel()
    await asyncio.wait([call])
    if ending == "time-out":
        assert "timed out after 1 s" in call.result().content
        assert "begun" in call.result().content
    assert (folder / "held").exists()
    assert select.select([pipe], [], [], 30)[0]
    assert os.read(pipe, 1) == b""
    os.close(pipe)


async def test_the_question_says_when_it_is_not_confined(shell, user, monkeypatch):
    monkeypatch.setattr(confinement, "_program", lambda: None)
    assert (await shell("echo hi")).content == "hi"
    assert "NOT confined" in user.questions[0].preview


@confined
async def test_secrets_and_denied_files_are_hidden_from_a_command_that_does_not_name_them(shell, folder, home):
    (home / "notes").write_text("mark-own")
    for name in (".env", "a/site.key", "a/private/pay.txt", "b/x.log", "open.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"mark-{name}\n")
    deny = ["read_file(a/private/**)", "read_file(*.log)"]
    result = await shell(f"mv a moved; grep -rhs mark- . {home}; true", deny=deny)
    assert [line for line in result.content.splitlines() if "mark-" in line] == ["mark-open.txt"]
    assert (folder / "a/private/pay.txt").exists()


@confined
async def test_it_changes_only_what_it_may(shell, folder, tmp_path):
    kept = [folder / ".git/hooks/pre-commit", folder / "docs/a.md", tmp_path / "a.txt"]
    for path in kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("kept")
    (folder / "change.sh").write_text("".join(f"echo changed > {path}\n" for path in [*kept, ".git/index"]))
    await shell("sh change.sh", deny=["write_file(docs/**)"])
    assert [path.read_text() for path in kept] == ["kept"] * 3
    assert (folder / ".git/index").exists()
    await shell("sh change.sh", **{"sandbox.writable": [str(tmp_path)]})
    assert (tmp_path / "a.txt").read_text() == "changed\n"


@confined
async def test_it_has_a_network_only_if_the_settings_say_so(shell):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "has no network" in (await shell(command)).content
        assert not (await shell(command, **{"sandbox.network": True})).is_error
