import os
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from assistant_core.conversation.conversation import Conversation
from assistant_core.errors import AssistantError, UsageError
from assistant_core.messages import ToolCall
from assistant_core.storage import database
from assistant_core.storage.audit import logged_calls
from assistant_core.storage.history import History
from assistant_core.storage.memories import Memories
from assistant_core.storage.schema import MIGRATIONS
from assistant_core.storage.store import Store
from support.stored import said, talk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "assistant.db"


def change(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(sql)


def test_values_last_until_they_expire_or_are_deleted(path, monkeypatch):
    store = Store(path)
    store.put("a", "kept", {"城市": [1, None]})
    store.put("a", "brief", 2, seconds=60)
    store.put("a", "gone", 3)
    store.put("b", "kept", 4)
    store.delete("a", "gone")
    assert Store(path).items("a") == {"kept": {"城市": [1, None]}, "brief": 2}
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 61)
    assert store.get("a", "brief") is None
    assert list(store.items("a")) == ["kept"]


@pytest.mark.skipif(os.name != "posix", reason="POSIX modes")
def test_only_the_user_can_read_it(path):
    store = Store(path)
    talk(store, "Hello")
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}
    assert path.parent.stat().st_mode & 0o777 == 0o700


def test_many_can_create_it_at_once(tmp_path):
    warnings = []
    for attempt in range(5):
        path = tmp_path / f"{attempt}.db"
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda n, path=path: talk(Store(path, warnings.append), f"q{n}", "a"), range(8)))
        assert len(History(Store(path)).latest()) == 8
    assert warnings == []


@pytest.mark.parametrize("damage", ["garbage", "truncated", "schema", "foreign"])
def test_a_damaged_store_is_left_alone(path, damage):
    with closing(Store(path)) as store:
        talk(store, "Hello", "Hi")
    if damage == "foreign":
        change(path, "PRAGMA user_version = 0")
    elif damage == "schema":
        path.write_bytes(path.read_bytes().replace(b"TABLE audit", b"\xff\xfeBLE audit"))
    else:
        path.write_bytes(b"not a database" * 100 if damage == "garbage" else path.read_bytes()[:6000])
    before, warnings = path.read_bytes(), []
    with closing(Store(path, warnings.append)) as store:
        store.put("a", "b", 1)
        assert store.get("a", "b") == 1
        assert said(talk(store, "Still", "works")) == ["Still", "works"]
        with pytest.raises(AssistantError, match="damaged"):
            Conversation.resume(store)
    assert len(warnings) == 1
    assert "damaged" in warnings[0]
    assert path.read_bytes() == before


def test_a_store_from_a_newer_version_is_refused(path):
    Store(path).close()
    change(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(UsageError, match="newer version"):
        Store(path)
    assert path.read_bytes() == before


def test_a_later_migration_keeps_what_is_stored(path, monkeypatch):
    talk(Store(path), "Hello", "Hi")
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, "CREATE TABLE later (x)"])
    store = Store(path)
    assert store.database.rows("SELECT * FROM later") == []
    assert said(Conversation.resume(store)) == ["Hello", "Hi"]


def test_saving_catches_up_once_there_is_space_again(path):
    warnings = []
    store = Store(path, warnings.append)
    conversation = talk(store, "Before", "ok")
    store.database.rows("PRAGMA max_page_count = 1")
    talk(store, "long " * 9000, "ok", conversation=conversation)
    assert len(warnings) == 1
    assert "full" in warnings[0]
    store.database.rows("PRAGMA max_page_count = 100000")
    talk(store, "After", "ok", conversation=conversation)
    assert said(Conversation.resume(Store(path))) == said(conversation)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="modes do not bind this user")
def test_a_read_only_store_can_still_be_continued(path):
    with closing(Store(path)) as store:
        talk(store, "Hello", "Hi")
    path.chmod(0o400)
    path.parent.chmod(0o500)
    warnings = []
    store = Store(path, warnings.append)
    assert said(talk(store, "More", conversation=Conversation.resume(store))) == ["Hello", "Hi", "More"]
    assert len(warnings) == 1


def test_recent_prompts_are_the_typed_ones_of_saved_conversations():
    store = Store()
    first = talk(store, "one", "a", "two", "b", "one", "c")
    talk(store, "unsaved", conversation=Conversation(store, saved=False))
    talk(store, "a task", conversation=Conversation(store, parent=first))
    assert store.recent_prompts() == ["one", "two"]


def test_the_audit_log_filters_and_keeps_no_content_of_unsaved_conversations():
    store = Store()
    saved, unsaved = Conversation(store), Conversation(store, saved=False)
    for conversation, name, outcome in [
        (saved, "read_file", "ok"),
        (Conversation(store, parent=saved), "run_shell", "refused"),
        (unsaved, "read_file", "error"),
    ]:
        store.audit(conversation, ToolCall(name, {"x": 1}), allowed_by=f"{name}(scope)", outcome=outcome, seconds=0.5)

    def outcomes(**filters):
        return [call.outcome for call in logged_calls(store, **filters)]

    assert outcomes(tool="read_*") == ["ok", "error"]
    assert outcomes(conversation=saved.id[:6]) == ["ok", "refused"]
    assert outcomes(outcome="refused") == ["refused"]
    assert outcomes(most=2) == ["refused", "error"]
    assert outcomes(since=time.time() + 60) == []
    kept = [(call.arguments, call.allowed_by) for call in logged_calls(store, tool="read_file")]
    assert kept == [({"x": 1}, "read_file(scope)"), (None, "read_file")]


def test_a_store_of_format_1_stays_readable(tmp_path):
    store = Store(Path(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path)))
    conversation = Conversation.resume(store)
    assert conversation.messages[0].content == "北京天气怎么样? Note it in c++ style."
    assert conversation.messages[1].calls[0].arguments == {"location": "北京"}
    assert "It was cold in Beijing." in conversation.context[0].text
    assert list(conversation.asides.texts().values()) == ["cloudy\n" * 100]
    assert [match.conversation for match in History(store).search("天气 c++")] == [conversation.id]
    assert [memory.text for memory, _ in Memories(store).with_words(["cats"], 5)] == ["The user has a cat."]
    assert [call.tool for call in logged_calls(store)] == ["get_weather"]
    assert store.get("windows", "sample") == 4096
    History(store).delete([conversation.id])
    assert History(store).search("北京") == []


def test_a_fault_that_is_not_the_disks_is_not_blamed_on_it(path):
    warnings = []
    store = Store(path, warnings.append)
    store.database.rows("DROP TABLE messages")
    talk(store, "Hello", "Hi")
    assert "no such table" in warnings[0] and "space" not in warnings[0].replace(str(path), "")
