import shlex
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import tool
from assistant_core.errors import UsageError
from assistant_core.permissions import commands
from assistant_core.permissions.needs import Need
from assistant_core.permissions.places import path_pattern
from assistant_core.permissions.rules import Rule
from assistant_core.permissions.scopes import Scopes, rule_for
from assistant_core.settings.roles import Role


@pytest.mark.parametrize(
    "rule", ["", "read_file(", "read_file()", "a, b", "Bash(rm)", "fetch_url(a.com/path)", "send_email(example.com)"]
)
def test_a_malformed_rule_stops_the_start(make_agent, rule):
    with pytest.raises(UsageError, match="permission rule"):
        make_agent(deny=[rule])
    with pytest.raises(UsageError, match="permission rule"):
        make_agent(roles={"mine": {"allow": [rule]}})


@pytest.mark.parametrize(
    ("scope", "kind", "target", "is_allowed"),
    [
        ("write_file(out/**)", "write", "out/a/b.txt", True),
        ("edit_file(out)", "write", "out/a.txt", True),
        ("write_file(out/**)", "write", "out/../a.txt", False),
        ("write_file(out/**)", "write", "outer/a.txt", False),
        ("write_file(out/*)", "write", "out/a/b.txt", False),
        ("write_file(*.md)", "write", "a.md", True),
        ("write_file(*.md)", "write", "../a.md", False),
        ("write_file(**)", "write", ".git/hooks/pre-commit", False),
        ("write_file(.git/**)", "write", ".git/hooks/pre-commit", True),
        ("read_file(/**)", "read", ".env", False),
        ("read_file(.env)", "read", ".env", True),
        ("read_file(out/**)", "write", "out/a.txt", False),
        ("send_email(*@example.com)", "mail", "Ann@Example.com", True),
        ("send_email(*@example.com)", "mail", "ann@example.com.example.org", False),
        ("update_database(shop)", "database", "shop", True),
        ("update_database(shop)", "database", "shop2", False),
        ("run_shell(git status)", "shell", "git  status -s 'a; b'", True),
        ("run_shell(git *)", "shell", "git log", True),
        ("run_shell(ls | wc -l)", "shell", "ls | wc -l", True),
        ("run_shell(ls | wc -l)", "shell", "ls | wc -l; rm x", False),
        ("run_shell(git status)", "shell", "git statuses", False),
        ("run_shell(cp)", "shell", "cp a b", True),
        ("run_shell(cp)", "shell", "cp a .mcp.json", False),
    ],
)
async def test_what_an_allow_rule_covers(make_agent, decide, scope, kind, target, is_allowed):
    assert await decide(make_agent(allow=[scope]), kind, target) == (scope if is_allowed else "asks")


@pytest.mark.parametrize(
    "rest",
    [
        "; rm x",
        " && rm x",
        " | sh",
        " & rm x",
        "\nrm x",
        " $(rm x)",
        " `rm x`",
        ' "$(rm x)"',
        " > x",
        " <(rm x)",
        " #'\nrm x #'",
    ],
)
async def test_a_prefix_admits_nothing_more(make_agent, decide, rest):
    assert await decide(make_agent(allow=["run_shell(git status)"]), "shell", f"git status{rest}") == "asks"


async def test_an_allowed_command_opens_no_file_that_would_ask(make_agent, decide, folder, tmp_path):
    for path in (folder / ".env", folder / "a.txt", tmp_path / "b.txt"):
        path.touch()
    agent = make_agent(allow=["run_shell(cat)"])
    assert await decide(agent, "shell", "cat a.txt /dev/null") == "run_shell(cat)"
    for command in ("cat .env", "cat .e*", f"cat {tmp_path}/b.txt"):
        assert await decide(agent, "shell", command) == "asks"


@pytest.mark.parametrize(
    ("rule", "kind", "target"),
    [
        *(("read_file(private/**)", "read", path) for path in ("private", "a/../private/x", "link/x", "Private/x")),
        ("read_file(private)", "read", "deep/private/x"),
        ("read_file(link/**)", "read", "private/x"),
        ("read_file(*.log)", "read", "../elsewhere/a.log"),
        ("read_file(app/[id]/*.ts)", "read", "app/[id]/a.ts"),
        ("read_file(20[12]?.csv)", "read", "2019.csv"),
        ("read_file(private/**)", "write", "private/x"),
        *(
            ("read_file(private/**)", "shell", command)
            for command in ("cat private/x", "ls;cat <pri*/x", "sh -c 'cat \"link\"/x'", "tar --file=$PWD/private/x")
        ),
        ("write_file(docs/**)", "shell", "echo hi >docs/a"),
        *(
            ("run_shell(rm)", "shell", command)
            for command in ("rm x", "ls && /bin/rm x", "sh -c 'r\\m x'", "a $(rm x)")
        ),
        ("run_shell(git push)", "shell", "git -C . push"),
        *(("fetch_url(example.com)", "fetch", url) for url in ("http://a.EXAMPLE.com./", "https://x@example.com:8/")),
        ("fetch_url(example.com)", "shell", "curl https://example.com/a"),
        ("send_email(*@example.com)", "mail", "ann@example.com"),
    ],
)
async def test_a_deny_rule_beats_allow_rules_and_yes(make_agent, decide, folder, rule, kind, target):
    (folder / "private").mkdir()
    (folder / "private/x").touch()
    (folder / "link").symlink_to("private")
    agent = make_agent(deny=[rule], allow=["*", rule])
    agent.permissions.yes = True
    assert await decide(agent, kind, target) == f"refused by {rule}"
    assert await decide(agent, "read", "public.txt") == "default"
    assert await decide(agent, "shell", "git status") == "*"


async def test_denied_tools_are_hidden_and_every_role_above_binds(make_agent, decide):
    effects = {"look": "read", "save": "write", "odd": None, "db__drop": "read", "peek": "read"}
    agent = make_agent([tool(lambda: 1, name=n, effect=e) for n, e in effects.items()], deny=["db__*"])
    agent.permissions.yes = True
    assert list(agent.tools.usable(agent)) == ["look", "save", "odd", "peek"]
    agent.role = Role(effects=["read"], deny=["read_file(a.txt)"])
    child = agent.spawn(Role(tools=["l*", "save"], allow=["*"]))
    assert list(child.tools.usable(child)) == ["look"]
    assert await decide(child, "read", "a.txt") == "refused by read_file(a.txt)"


async def test_only_the_top_role_allows(make_agent, decide):
    agent = make_agent()
    agent.role = Role(allow=["write_file(a)"])
    child = agent.spawn(Role(allow=["write_file(b)"]))
    assert [await decide(child, "write", name) for name in "ab"] == ["write_file(a)", "asks"]


SHELL_TEXT = st.text(" \t\n'\"\\;&|<>()$`{}*#=ab", max_size=16)


@given(st.text("ab*?[]!-^\\/.~() \n中", max_size=12))
def test_any_scope_is_understood_or_refused_clearly(tmp_path_factory, scope):
    with suppress(UsageError):
        rule = Rule.parse(f"read_file({scope})")
        assert Rule.parse(str(rule)) == rule
        for broadly in (False, True):
            path_pattern(rule.scope, tmp_path_factory.getbasetemp(), broadly=broadly)


@given(st.text("ab*?[]!-() 中", min_size=1, max_size=8).filter(lambda name: name == name.strip()), st.booleans())
def test_the_suggested_rule_covers_the_path(tmp_path_factory, name, exact):
    folder = tmp_path_factory.getbasetemp().resolve()
    need = Need("write", str(folder / name / name))
    assert Scopes(folder).allows(Rule.parse(str(rule_for(need, exact=exact))), need)


@given(SHELL_TEXT.filter(str.strip))
def test_the_suggested_rule_covers_the_command(command):
    assert commands.admits(Rule.parse(str(rule_for(Need("shell", command)))).scope, command)


@given(st.lists(SHELL_TEXT.map(shlex.quote) | st.text("ab\\'\" ;#\n", max_size=5), max_size=3).map(" ".join))
def test_a_real_shell_finds_the_same_words_in_a_simple_command(arguments):
    command = f"printf '%s:' start {arguments}"
    if words := commands.simple_words(command):
        printed = subprocess.run(["sh", "-c", command], capture_output=True, text=True).stdout
        assert printed == "".join(f"{word}:" for word in words[2:])
