from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.repair import UNKNOWN_OUTCOME, repaired
from assistant_core.errors import UsageError
from assistant_core.messages import Attachment, Message, ToolCall
from assistant_core.storage.history import History
from assistant_core.storage.store import Store
from support.server import history_fault
from support.stored import on_disk, said, talk


def test_every_field_of_a_message_comes_back():
    text = "天气\0 half a pair \ud83d, \\ud83d"
    message = Message(
        *("assistant", text, (Attachment("a.png", "AAAA", "image/png"), Attachment(text, ""))),
        (ToolCall("f", {"a": [text, 0, None]}, "id1", "bad", {"sig": "s"}), ToolCall("", {})),
        *("thoughts", "origin", {"field": ""}, "call"),
        **{field.name: True for field in fields(Message) if field.default is False},
    )
    assert all(vars(message).values())
    store = Store()
    Conversation(store).add(message)
    assert Conversation.resume(store).messages == [message]


def test_the_latest_is_the_one_last_spoken_in():
    store = Store()
    with pytest.raises(UsageError, match="no saved conversation"):
        Conversation.resume(store)
    first, _ = talk(store, "one", "a"), talk(store, "two", "b")
    talk(store, "three", conversation=first)
    Conversation(store)
    assert Conversation.resume(store).id == first.id


def test_two_that_continue_one_conversation_do_not_interleave():
    warnings = []
    store = Store(warn=warnings.append)
    original = talk(store, "Hello", "Hi")
    excerpt = original.set_aside("long " * 100, 200)
    original.transcript.save()
    one, two = Conversation.resume(store), Conversation.resume(store)
    for conversation, role, text in [(one, "user", "q1"), (two, "user", "q2"), (one, "assistant", "a1")]:
        conversation.add(Message(role, text))
    two.add(Message("assistant", "a2"))
    assert said(Conversation.resume(store, original.id)) == ["Hello", "Hi", "q1", "a1"]
    copy = Conversation.resume(store, two.id)
    assert said(copy) == ["Hello", "Hi", "q2", "a2"]
    assert next(iter(copy.asides.texts())) in excerpt
    assert len(warnings) == 1
    assert two.id in warnings[0]


def test_a_deleted_conversation_does_not_come_back():
    warnings = []
    store = Store(warn=warnings.append)
    conversation = talk(store, "Hello", "Hi")
    History(store).delete([conversation.id])
    talk(store, "More", "ok", conversation=conversation)
    assert History(store).latest() == []
    assert "deleted" in warnings[0]


def test_a_fork_leaves_the_original_as_it_was():
    store = Store()
    conversation = talk(store, "one", "a", "two", "b")
    original = conversation.id
    conversation.fork()
    assert conversation.take_back().content == "two"
    talk(store, "three", "c", conversation=conversation)
    assert said(Conversation.resume(store, original)) == ["one", "a", "two", "b"]
    assert said(Conversation.resume(store, conversation.id)) == ["one", "a", "three", "c"]


def test_a_summary_is_shown_to_the_model_and_hides_nothing_from_permissions():
    store = Store()
    conversation = talk(store, "one")
    conversation.add(Message("assistant", "a", private=True, from_web=True))
    conversation.shorten_to([Message("user", "summary")])
    talk(store, "two", "b", conversation=conversation)
    resumed = Conversation.resume(store)
    assert [message.content for message in resumed.context] == ["summary", "two", "b"]
    assert resumed.messages == conversation.messages

    overtaken = Conversation.resume(store)
    resumed.take_back()
    assert [message.content for message in resumed.context] == ["summary"]
    resumed.take_back()
    assert resumed.context == Conversation.resume(store).context == []
    assert any(message.private and message.from_web for message in overtaken.messages)


def test_an_unsaved_conversation_writes_nothing(home):
    store = Store(home / "assistant.db")
    talk(store, "Hello", "Hi")
    for conversation in (Conversation(store, saved=False), Conversation.resume(store, saved=False)):
        talk(store, "wombat", conversation=conversation)
        conversation.set_aside("wombat" * 100, 200)
        conversation.note_change(Path("wombat"), b"wombat", b"")
        conversation.shorten_to([Message("user", "wombat")])
        assert list(conversation.asides.texts().values()) == ["wombat" * 100]
        while conversation.take_back():
            pass
    assert b"wombat" not in on_disk(home)
    assert said(Conversation.resume(store)) == ["Hello", "Hi"]


def test_an_excerpt_of_an_excerpt_points_to_the_whole_text():
    conversation, text = Conversation(Store()), "".join(f"line {number}\n" for number in range(5000))
    shorter = conversation.set_aside(conversation.set_aside(text, 5000), 300)
    assert list(conversation.asides.texts().values()) == [text]
    assert shorter.startswith("line 0\n")
    assert shorter.endswith("line 4999\n")
    assert len(shorter) <= 300


def test_repair_orders_results_and_names_the_unknown_ones():
    calls = tuple(ToolCall("f", {}, id) for id in "abc")
    results = [Message("tool", id.upper(), call_id=id) for id in "ca"]
    history = repaired([Message("user", "q"), Message("assistant", calls=calls), *results])
    assert [message.content for message in history[2:]] == ["A", UNKNOWN_OUTCOME, "C"]


ids = st.sampled_from("abc")
any_message = st.one_of(
    st.just(Message("user", "q")),
    st.builds(lambda id: Message("tool", "r", call_id=id), ids),
    st.builds(
        lambda text, ids: Message("assistant", text, calls=tuple(ToolCall("f", {}, id) for id in ids)),
        st.sampled_from(["", "a"]),
        st.lists(ids, unique=True),
    ),
)


@given(st.lists(any_message, max_size=10))
def test_any_history_is_repaired_into_one_that_servers_accept(messages):
    def on_the_wire(message):
        calls = [{"id": call.id, "function": {"arguments": "{}"}} for call in message.calls]
        return {"role": message.role, "content": message.content, "tool_call_id": message.call_id, "tool_calls": calls}

    assert history_fault([*map(on_the_wire, repaired(messages))]) is None
