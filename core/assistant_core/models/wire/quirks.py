"""What a server's refusal teaches about it. A quirk is a name that the code which writes requests looks for."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from assistant_core.messages import Json
from assistant_core.models.wire.failures import Failure


class Lesson(NamedTuple):
    complaint: str  # a pattern
    quirk: str
    notice: str = ""  # for a change that the user would want to know of


NO_TOOLS = "This server takes no tools for this model, so they are described in the prompt."
NO_EFFORT = "This server takes tools only with reasoning off, so it is off."
_REFUSED = r"unsupported|not support|extra_forbidden|not permitted|not allowed|not enabled|unknown|unrecognized"

# Tried in order, so a repeated complaint leads on to the next lesson that matches it.
LESSONS = [
    Lesson(r"tools with reasoning_effort|/v1/responses|responses api|not a chat model", "responses"),
    Lesson(r"tools with reasoning_effort", "no_effort", NO_EFFORT),
    Lesson(
        r"not support (tools|function)|support tool.(use|call)|--jinja|tool.choice.{0,20}requires"
        r"|(tool|function).(use|calling|calls|choice)\b.{0,20}not (support|enabled)",
        "prompted",
        NO_TOOLS,
    ),
    Lesson(r"must be passed back|reasoning_content\W* is missing", "needs_reasoning"),
    Lesson(r"must be passed back|reasoning_content\W* is missing", "needs_reasoning_text"),
    Lesson(r"missing a .?thought.signature", "needs_signature"),
    Lesson(r"length of 9|(tool.call.id|tool_(calls|use)\S*\.id).{0,60}(too long|pattern|must be)", "short_ids"),
    Lesson(
        rf"^(?=.*({_REFUSED}|unexpected)).*(\breasoning(_content|_details)?\b|extra_content|encrypted)", "no_reasoning"
    ),
    Lesson(r"content.{0,60}(null|NoneType|must be a string|valid string|is required)", "no_null_content"),
    Lesson(r"system (role|prompt|message)s?.{0,20}not supported|developer instruction is not enabled", "no_system"),
    Lesson(rf"^(?!.*(format|size))(?=.*({_REFUSED}|only supported|multimodal)).*(image|multimodal)", "no_images"),
    Lesson(rf"max_completion_tokens|^(?=.*({_REFUSED})).*max_tokens", "other_cap_name"),
    Lesson(r"\bstream(ing)?\W+(is )?not supported|not support stream(ing)?\b", "drop:stream"),
    Lesson(r"only supports? stream|stream\W* must be (set to )?true|non-streaming calls", "must_stream"),
]
ESSENTIAL = {"model", "messages", "input", "instructions", "tools"}
COMMON_WORDS = {"stream", "store", "text", "include", "reasoning"}  # these name a key only in quotes
SETTINGS = {"temperature", "reasoning_effort", "reasoning", "max_tokens", "max_completion_tokens", "max_output_tokens"}


class Learner:
    """Rewords one request, by changing `quirks`, for as long as its refusals suggest a way."""

    def __init__(self, quirks: set[str], write: Callable[[set[str]], Json]) -> None:
        self._quirks, self._write = quirks, write
        self._tried: set[str] = set()
        self._guesses: dict[str, str] = {}  # the quirk that was meant to cure each complaint

    def learn_from(self, failure: Failure) -> Lesson | None:
        if failure.kind not in ("refused", "passing") or failure.status not in (200, 400, 404, 405, 422, 500, 501):
            return None
        self._quirks.discard(self._guesses.pop(failure.text, ""))  # it did not help, so it must not be remembered
        body = self._write(self._quirks)
        for lesson in _lessons(failure, body):
            # A quirk that would leave the request as it is cannot be what the complaint is about.
            if lesson.quirk not in self._tried and self._write(self._quirks | {lesson.quirk}) != body:
                self._tried.add(lesson.quirk)
                self._quirks.add(lesson.quirk)
                if lesson.complaint:
                    self._guesses[failure.text] = lesson.quirk
                return lesson
        return None


def _lessons(failure: Failure, body: Json) -> Iterator[Lesson]:
    if "input" in body and failure.status in (404, 405, 501):
        yield Lesson("", "no_responses")
    yield from (lesson for lesson in LESSONS if failure.says(lesson.complaint))
    if failure.kind == "refused" or failure.says(_REFUSED):  # a passing failure may mention a key by chance
        for key in _keys_named(failure, body):
            if key in SETTINGS:  # another value may pass
                yield Lesson("", f"drop:{key}={body[key]}", f"This server refuses that {key}, so it is left out.")
            else:
                yield Lesson("", f"drop:{key}")
    if failure.says(rf"^(?=.*({_REFUSED}))(?!.*schema).*\btools\b(?![.\[])"):
        yield Lesson("", "prompted", NO_TOOLS)


def _keys_named(failure: Failure, body: Json) -> list[str]:
    """The optional keys that a complaint names, in its order."""
    # Some validators echo the whole request, which names every key.
    complaint = re.split(r'\\?"input\\?": ', failure.text)[0] if '"loc' in failure.text else failure.text
    words = re.findall(r"""(['"`]?)(\w+)(?=(\\?['"`.]|))""", f"'{failure.details.get('param')}' {complaint}")
    named = (word for opening, word, closing in words if word not in COMMON_WORDS or (opening and closing))
    return [key for key in dict.fromkeys(named) if key in body and key not in ESSENTIAL]
