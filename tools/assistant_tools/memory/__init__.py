"""What the model cannot hold in its window: long-term memories, and the rest of long texts."""

from typing import Annotated

from pydantic import Field

from assistant_core import Context, Result, ToolError, tool
from assistant_core.permissions.needs import Need

MOST_RECALLED = 8
MOST_LISTED = 30


@tool(
    effect="write",
    private=False,
    needs=lambda text: [Need("memory", text)],
    preview=lambda text: text,
    examples=[
        ("Remember that I am allergic to peanuts.", {"text": "The user is allergic to peanuts."}),
        ("记住我住在杭州", {"text": "用户住在杭州。"}),
    ],
)
def remember(text: str, context: Context) -> Result:
    """Save one lasting fact about the user for later conversations."""
    from assistant_core.storage.memories import Memories

    agent = context.agent
    if not (agent.conversation.saved or agent.conversation.root.saved):
        raise ToolError("Nothing was remembered: this conversation is not saved (--no-save). Tell the user so.")
    number = Memories(agent.store).add(agent.secrets.mask(text))
    return Result(f"Remembered: {text}", f"Saved as memory {number}")


@tool(
    effect="read",
    private=False,  # only a result that holds memories is
    examples=[
        ("What did I tell you about my allergies?", {"query": "allergies"}),
        ("你还记得我住在哪吗？", {"query": "住"}),
    ],
)
async def recall(context: Context, query: str = "") -> Result:
    """Search the facts saved about the user; with no query, list the latest."""
    from assistant_core.memory.ranking import relevant, terms_of
    from assistant_core.storage.memories import Memories

    if terms_of(query):
        found = await relevant(context.agent, query, MOST_RECALLED, context.emit)
        if not found:
            return Result("No memory matches. Try other words, or no query to list them.", "No memory matches")
        lines = [f"- {memory.text}" for memory in found]
    else:
        found = Memories(context.agent.store).all()[::-1]
        lines = [f"- {memory.text}" for memory in found[:MOST_LISTED]]
        if len(found) > MOST_LISTED:
            lines.append(f"({len(found) - MOST_LISTED} older ones are not listed. Give a query to find them.)")
    return Result("\n".join(lines) or "Nothing has been remembered yet.", private=bool(found))


@tool(
    effect="read",
    private=False,  # a page has the marks of its text
    offered=lambda agent: bool(agent.conversation.asides),
    examples=[('Find the errors in the part left out (id="t3f09a1c2").', {"id": "t3f09a1c2", "search": "error"})],
)
def read_more(
    context: Context,
    id: str,
    offset: Annotated[int, Field(description="in characters")] = 0,
    search: Annotated[str, Field(description="plain text, or a|b")] = "",
) -> Result:
    """Read or search the part left out of a long result or attachment."""
    from assistant_tools.memory.paging import read

    return read(context, id, offset, search)


TOOLS = [remember, recall, read_more]
