"""Pages and searches a text that was set aside."""

import re

from assistant_core import Context, Result, ToolError
from assistant_core.conversation.asides import GAP_ID
from assistant_core.messages import estimate_tokens

PAGE_SHARE = 0.3  # of the room in the window
LONGEST_LINE = 400  # characters shown of a line that matches


def read(context: Context, id: str, offset: int, search: str) -> Result:
    conversation = context.agent.conversation
    aside = conversation.asides.get(id.strip(" \"'"))
    if aside is None:
        known = dict.fromkeys(re.findall(GAP_ID, "\n".join(message.text for message in conversation.context)))
        raise ToolError(f"No text has the id {id!r}. Copy it from the note in the shortened text: {', '.join(known)}.")
    text = aside.text
    if offset >= len(text):
        raise ToolError(f"The text has only {len(text):,} characters. Give a smaller offset.")
    offset = max(len(text) + offset, 0) if offset < 0 else offset
    tokens = max(int(conversation.gauge.room * PAGE_SHARE), 100)
    longest = context.settings.max_result - 300  # with its heading, a page must not be set aside itself
    content, summary = (
        _matches(text, search, offset, tokens, longest) if search else _page(text, offset, tokens, longest)
    )
    return Result(content, summary, private=aside.private, from_web=aside.from_web)


def _page(text: str, offset: int, tokens: int, longest: int) -> tuple[str, str]:
    page = text[offset : offset + min(3 * tokens, longest)]
    page = page[: len(page) * tokens // max(estimate_tokens(page) - 1, tokens)]
    if offset + len(page) < len(text) and (line_end := page.rfind("\n")) > len(page) // 2:
        page = page[: line_end + 1]
    end = offset + len(page)
    summary = f"Characters {offset:,} to {end:,} of {len(text):,}"
    return f"{summary}. {f'Go on with offset={end}.' if end < len(text) else 'This is the end.'}\n{page}", summary


def _matches(text: str, search: str, offset: int, tokens: int, longest: int) -> tuple[str, str]:
    """Every matching line is counted, and as many are shown as fit. A very long line counts once for each piece."""
    choices = [search, *filter(None, map(str.strip, search.split("|")))]
    pattern = re.compile("|".join(map(re.escape, dict.fromkeys(choices))), re.IGNORECASE)
    shown: list[str] = []
    count, line_number, counted_to, at, resume = 0, 1, 0, offset, None
    while found := pattern.search(text, at):
        earliest, furthest = max(found.start() - LONGEST_LINE // 2, 0), found.end() + LONGEST_LINE
        start = text.rfind("\n", earliest, found.start()) + 1 or earliest
        at = end if (end := text.find("\n", found.end(), furthest)) >= 0 else min(furthest, len(text))
        count += 1
        if resume is None:
            line_number, counted_to = line_number + text.count("\n", counted_to, found.start()), found.start()
            line = f"line {line_number}, offset {start}: {text[start:at]}"
            tokens, longest = tokens - estimate_tokens(line), longest - len(line) - 1
            if shown and min(tokens, longest) < 0:
                resume = found.start()
            else:
                shown.append(line)
    summary = f"{count:,} {'line holds' if count == 1 else 'lines hold'} {search!r}" + (
        " from there on" if offset else ""
    )
    more = "" if resume is None else f" The first {len(shown)} follow; search with offset={resume} for more."
    return "\n".join([f"{summary}.{more}", *shown]), summary
