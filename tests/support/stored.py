"""Helpers for tests of the store and of the context window."""

import json

from assistant_core.conversation.conversation import Conversation
from assistant_core.messages import Message
from support.server import refusal


def talk(store, *lines, conversation=None):
    """A conversation in which the user and the assistant say these lines in turn."""
    conversation = conversation or Conversation(store)
    for at, line in enumerate(lines):
        conversation.add(Message("assistant", line) if at % 2 else Message("user", line, typed=True))
    return conversation


def said(conversation):
    return [message.content for message in conversation.messages]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def is_summary_request(body):
    return body["messages"][0]["content"].startswith("Summarise the transcript")


class SmallWindow:
    """Makes a scripted server count tokens, and refuse requests that are too large."""

    def __init__(self, server, answer, window=4096, *, listed=True, stated=True, bytes_per_token=3.5):
        self.answer, self.window, self.stated, self.bytes_per_token = answer, window, stated, bytes_per_token
        self.summary = "The user has asked many things."
        self.refused, self.summaries, self.answered = 0, [], []
        server.pages["/v1/models"] = {"data": [{"id": "scripted", **({"max_model_len": window} if listed else {})}]}
        server.play(self)

    def __call__(self, body):
        size = len(json.dumps([body["messages"], body.get("tools")], ensure_ascii=False).encode())
        if size / self.bytes_per_token > self.window:
            self.refused += 1
            stated = f"This model's maximum context length is {self.window} tokens"
            return refusal(stated if self.stated else "Please reduce the length of the messages")
        if is_summary_request(body):
            self.summaries.append(body["messages"][-1]["content"])
            return self.summary
        self.answered.append(body)
        return self.answer(body) if callable(self.answer) else self.answer
