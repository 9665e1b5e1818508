"""Separates the answer from reasoning that a server left in the text, between tags."""

from collections.abc import Iterable, Iterator

from assistant_core.events import Drafting, Reasoning, Text

TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
LONE_CLOSER = "</think>"  # from a template that opens the tag in the prompt


def partial_marker(text: str, markers: Iterable[str]) -> int:
    """Where the end of a text might be the start of a marker; its length if nowhere."""
    for marker in markers:
        at = text.rfind(marker[0], -len(marker))
        if at >= 0 and marker.startswith(text[at:]):
            return at
    return len(text)


def is_in_code(before: str) -> bool:
    """Whether what follows this text is inside a Markdown code block, code span or quotation."""
    line = before.rpartition("\n")[2]
    is_fenced = before.count("```") % 2 or before.count("~~~") % 2
    return bool(is_fenced or line.replace("```", "").count("`") % 2 or line.startswith("> "))


def _is_quoted(before: str) -> bool:
    return is_in_code(before) or "<think>" in before


class Thinking:
    def __init__(self, thinks_first: bool = False) -> None:
        self._held = ""
        self._at_start = True
        self._closer = ""  # set while inside the tags
        self._thinks_first = thinks_first
        self._tagged = False
        self._answer: list[str] = []
        self._thoughts: list[str] = []
        self.saw_lone_closer = False
        self.has_spoken = False

    @property
    def answer(self) -> str:
        return "".join(self._answer)

    @property
    def thoughts(self) -> str:
        return "".join(self._thoughts).strip()

    def feed(self, text: str) -> Iterator[Text | Reasoning | Drafting]:
        self._held += text
        if self._at_start and not self._leave_start():
            return
        closer = self._closer or ("" if self._tagged else LONE_CLOSER)
        before, found, after = self._held.partition(closer) if closer else ("", "", "")
        if found and (self._closer or not _is_quoted(self.answer + before)):
            if not self._closer:  # what came before it was reasoning after all
                self._thoughts, self._answer, self._closer, self.saw_lone_closer = self._answer, [], closer, True
                if self.has_spoken:
                    yield Drafting()
            yield from self._release(len(before))
            self._held, self._closer, self._tagged, self._at_start = "", "", True, True
            yield from self.feed(after)
        elif found:
            yield from self._release(len(before + found))
            yield from self.feed("")
        else:
            yield from self._release(partial_marker(self._held, [closer] if closer else []))

    def close(self) -> Iterator[Text | Reasoning]:
        if self._closer and not self._tagged:  # it did not think after all
            self._held, self._thoughts, self._closer = self.thoughts + self._held, [], ""
        if self._held.strip() or not self._at_start:
            yield from self._release(len(self._held))

    def _leave_start(self) -> bool:
        """Drop blank lines, and honour an opening tag. False while it is too early to tell."""
        start = self._held.lstrip()
        openers = [] if self._tagged else list(TAGS)
        if not start or any(opener.startswith(start) and opener != start for opener in openers):
            return False
        if opener := next((opener for opener in openers if start.startswith(opener)), ""):
            self._held, self._closer, self._tagged = start.removeprefix(opener), TAGS[opener], True
        else:
            indent = self._held[: -len(start)].rpartition("\n")[2]
            self._held = start if indent == " " else indent + start
            self._closer = LONE_CLOSER if self._thinks_first and not self._tagged else ""
        self._at_start = False
        return True

    def _release(self, length: int) -> Iterator[Text | Reasoning]:
        text, self._held = self._held[:length], self._held[length:]
        if text and self._closer:
            self._thoughts.append(text)
            yield Reasoning(text)
        elif text:
            self._answer.append(text)
            self.has_spoken = True
            yield Text(text)
