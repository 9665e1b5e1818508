from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.conversation.conversation import Conversation
from assistant_core.errors import UsageError
from assistant_core.messages import ToolCall
from assistant_core.storage.audit import logged_calls
from assistant_core.storage.history import History
from assistant_core.storage.store import Store
from support.stored import on_disk, said, talk

LINES = [
    "今天北京的天气怎么样？",
    "晴天，气温低",
    "I write C++17 and some C#.",
    "plain c is fine, as is a->b",
    "PostgreSQL's Café costs 15% more",
    'say "NEAR" OR not',
    "用Python写脚本",
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("天气", [0]),
        ("天", [1, 0]),
        ("北京 怎么样", [0]),
        ("c++", [2]),
        ("c#", [2]),
        ("->", [3]),
        ("%", [4]),
        ("15%", [4]),
        ("postgres", [4]),
        ("cafe", [4]),
        ('"near" OR', [5]),
        ("python", [6]),
        ("python写", [6]),
        ("北京 c++", []),
        ("_", []),
    ],
)
def test_search_shows_the_messages_that_hold_the_terms(query, found):
    store = Store()
    talk(store, *LINES)
    assert [match.text for match in History(store).search(query)] == [LINES[at] for at in found]


def test_search_shows_the_part_around_a_match():
    store = Store()
    talk(store, "filler " * 500 + "the needle is here " + "filler " * 500)
    [match] = History(store).search("NEEDLE")
    assert "the needle is here" in match.text
    assert len(match.text) < 150


@given(
    st.lists(st.text(st.sampled_from("aZ9é天气。+#\"'*-_:^()\\%😀"), min_size=1, max_size=5), min_size=1, max_size=4)
)
def test_every_word_of_a_message_finds_it(words):
    store = Store()
    talk(store, " ".join(words))
    assert all(len(History(store).search(word)) == 1 for word in words)


def test_sub_agents_and_turns_taken_back_are_not_found():
    store = Store()
    parent = talk(store, "first", "a", "mistake", "b")
    parent.take_back()
    talk(store, "errand", conversation=Conversation(store, parent=parent))
    history = History(store)
    assert [listed.id for listed in history.latest()] == [parent.id]
    assert history.search("errand") == history.search("mistake") == []


def test_an_id_may_be_cut_short_while_it_names_one_conversation():
    store = Store()
    ids = [talk(store, "Hello").id for _ in range(17)]
    history = History(store)
    assert history.find(ids[3][:9].upper()).id == ids[3]
    starts = [id[0] for id in ids]
    with pytest.raises(UsageError, match="Several"):
        history.find(max(starts, key=starts.count))
    for wrong in ("", "%", "nothing"):
        with pytest.raises(UsageError, match="no conversation"):
            history.find(wrong)


@pytest.mark.parametrize("everything", [False, True])
def test_deleting_leaves_no_trace_on_the_disk(home, everything):
    store, secret = Store(home / "assistant.db"), "qzxwombat"
    still_open = Store(home / "assistant.db")
    doomed, other = Conversation(store), Conversation(store)
    for number in range(60):
        talk(store, f"{secret} {number} " * 20, "ok", conversation=doomed)
        talk(store, f"harmless {number} " * 20, "ok", conversation=other)
    doomed.set_aside(secret * 1000, 200)
    doomed.note_change(Path("a"), secret.encode(), b"")
    doomed.shorten_to(doomed.messages[:1])
    doomed.take_back()
    talk(store, secret, conversation=Conversation(store, parent=doomed))
    store.audit(doomed, ToolCall("t", {"x": secret}), allowed_by=f"t({secret})", outcome="ok", seconds=0)
    store.put("results", secret, [secret], seconds=60)

    History(store).delete_all() if everything else History(store).delete([doomed.id])

    assert b"wombat" not in on_disk(home)
    assert [(call.tool, call.arguments) for call in logged_calls(store)] == [("t", None)]
    assert len(History(still_open).search("harmless")) == (0 if everything else 60)
    if not everything:
        assert said(Conversation.resume(still_open)) == said(other)


def test_search_reaches_the_middle_of_large_input():
    store = Store()
    conversation = Conversation(store)
    excerpt = conversation.set_aside("filler\n" * 900 + "the Needle 磁盘故障\n" + "filler\n" * 900, 300)
    talk(store, excerpt, "ok", conversation=conversation)
    talk(store, "a later needle")
    assert [match.conversation == conversation.id for match in History(store).search("needle")] == [False, True]
    assert len(History(store).search("needle", 1)) == len(History(store).search("filler")) == 1
    assert "the Needle" in History(store).search("故障 needle")[0].text
