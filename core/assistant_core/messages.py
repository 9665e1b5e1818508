"""What a conversation is made of, in no provider's format."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]

IMAGE_TOKENS = 1000
FRAME_TOKENS = 4  # what a chat template puts around a message


def new_call_id() -> str:
    """Nine letters and digits: the one shape that every provider accepts."""
    return os.urandom(5).hex()[:9]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json
    id: str = field(default_factory=new_call_id)
    problem: str = ""  # why the arguments could not be read; such a call never runs
    replay: Json = field(default_factory=dict)  # what the server that wrote the call needs back with it


@dataclass(frozen=True)
class Attachment:
    """Something that comes with a question but was not typed: piped input, a file, memories."""

    name: str
    content: str  # text, or base64 for an image
    media_type: str = "text/plain"

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: str = ""
    attachments: tuple[Attachment, ...] = ()

    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    origin: str = ""  # the endpoint that wrote this; `replay` goes back to it and to no other
    replay: Json = field(default_factory=dict)

    call_id: str = ""  # the call that a tool message answers
    is_error: bool = False

    # Where the content came from. Permissions are derived from these, so they survive a restart.
    typed: bool = False
    private: bool = False
    from_web: bool = False

    @property
    def text(self) -> str:
        """The content and the text attachments, as the model reads them."""
        attached = [
            f'<attachment name="{item.name}">\n{item.content}\n</attachment>'
            for item in self.attachments
            if not item.is_image
        ]
        return "\n\n".join(filter(None, [*attached, self.content]))

    def estimate_tokens(self) -> int:
        calls = "".join(f"{call.name}{call.arguments}" for call in self.calls)
        images = sum(item.is_image for item in self.attachments)
        return estimate_tokens(self.text + self.reasoning + calls) + IMAGE_TOKENS * images + FRAME_TOKENS


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the server had cached
    estimated: bool = False  # the server reported nothing

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.estimated or other.estimated,
        )


def estimate_tokens(text: str) -> int:
    """A cautious guess: three bytes a token, which is one token for a Chinese character."""
    return (len(text) if text.isascii() else len(text.encode(errors="replace"))) // 3 + 1
