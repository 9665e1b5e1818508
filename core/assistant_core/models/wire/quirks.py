"""What a server's refusal teaches about it. A quirk is a name that the code which writes requests looks for."""

import re
from typing import NamedTuple

from assistant_core.messages import Json
from assistant_core.models.wire.failures import Failure


class Lesson(NamedTuple):
    complaint: str  # a pattern
    quirk: str
    notice: str = ""  # for a change that the user would want to know of


NO_TOOLS = "This server takes no tools for this model, so they are described in the prompt."
_REFUSED = r"unsupported|not supported|extra_forbidden|not permitted|not allowed|unknown|unrecognized|unexpected"

# The first lesson that matches and is not yet known applies, so a repeated complaint leads on to the next one.
LESSONS = [
    Lesson(r"tools with reasoning_effort|/v1/responses|responses api|not a chat model", "responses"),
    Lesson(
        r"tools with reasoning_effort", "no_effort", "This server takes tools only with reasoning off, so it is off."
    ),
    Lesson(
        r"not support (tools|function)|tool.(use|call\w*|choice).{0,40}(not support|requires)|--jinja",
        "prompted",
        NO_TOOLS,
    ),
    Lesson(r"must be passed back|reasoning_content\W* is missing", "needs_reasoning"),
    Lesson(r"must be passed back|reasoning_content\W* is missing", "needs_reasoning_text"),
    Lesson(r"missing a .?thought.signature", "needs_signature"),
    Lesson(r"length of 9|tool.call.id.{0,60}(too long|pattern|must be)", "short_ids"),
    Lesson(rf"^(?=.*({_REFUSED})).*(\breasoning(_content|_details)?\b|extra_content|encrypted)", "no_reasoning"),
    Lesson(r"content.{0,60}(null|NoneType|must be a string|valid string|is required)", "no_null_content"),
    Lesson(r"system (role|prompt|message)s?.{0,20}not supported|developer instruction is not enabled", "no_system"),
    Lesson(rf"^(?=.*({_REFUSED}|not support|multimodal)).*(image|multimodal)", "no_images"),
    Lesson(r"max_(completion_)?tokens", "other_cap_name"),
]
ESSENTIAL = {"model", "messages", "input", "instructions", "tools"}


def lesson_from(failure: Failure, body: Json, known: set[str]) -> Lesson | None:
    if failure.status not in (200, 400, 404, 405, 422, 500, 501):
        return None
    if "input" in body and failure.status in (404, 405, 501) and "no_responses" not in known:
        return Lesson("", "no_responses")
    for lesson in LESSONS:
        if lesson.quirk not in known and failure.says(lesson.complaint):
            return lesson
    # Some validators echo the whole request, which names every key.
    complaint = re.split(r'\\?"input\\?": ', failure.text)[0] if '"loc' in failure.text else failure.text
    for key in sorted(body.keys() - ESSENTIAL, key=len, reverse=True):
        common_word = key in ("stream", "store", "text", "include", "reasoning")
        if re.search(rf"['\"`]{key}\b" if common_word else rf"\b{key}\b", complaint):
            users_own = key in ("temperature", "reasoning_effort", "reasoning") or key.startswith("max_")
            return Lesson("", f"drop:{key}", f"This server refuses {key}, so it is left out." if users_own else "")
    if (
        "tools" in body
        and "prompted" not in known
        and failure.says(rf"^(?=.*({_REFUSED}))(?!.*schema).*\btools\b(?![.\[])")
    ):
        return Lesson("", "prompted", NO_TOOLS)
    return None
