"""Gives a task to a sub-agent, which runs the same loop under the same permissions and cost limit."""

from itertools import takewhile

from assistant_core import Context, Result, ToolError
from assistant_core.events import Nested
from assistant_core.settings.roles import role_named

MOST_TASKS = 12  # in one turn
MOST_SUBTASKS = 3  # of a sub-agent's own
BRIEFING = (
    "Another assistant gave you this task, and nobody can answer questions. Do it, then reply with what you found or "
    "did. Your reply is all that the other assistant sees."
)


async def delegate(task: str, role_name: str, context: Context) -> Result:
    agent = context.agent
    if not task.strip():
        raise ToolError("The task is empty. Describe it in full: the sub-agent sees nothing else.")
    if _tasks_before(context) >= (most := MOST_SUBTASKS if agent.parent else MOST_TASKS):
        raise ToolError(f"One turn can delegate {most} tasks, and no more. Do this one yourself.")
    unnamed = role_name.strip().lower() in ("", "none", "default") and role_name not in agent.settings.roles
    child = agent.spawn(None if unnamed else role_named(role_name, agent.settings.roles))
    child.instructions = BRIEFING
    done = await child.run(task, typed=False, emit=lambda event: context.emit(Nested(context.call.id, event)))
    messages = child.conversation.messages
    unfinished = f"The sub-agent did not finish. {done.cut_short}" if done.cut_short else ""
    return Result(
        "\n\n".join(filter(None, [unfinished, done.answer])) or "The sub-agent gave no answer.",
        is_error=not done.answer,
        private=any(message.private for message in messages),
        from_web=any(message.from_web for message in messages),
    )


def _tasks_before(context: Context) -> int:
    turn = takewhile(lambda message: message.role != "user", reversed(context.agent.conversation.context))
    latest_first = [call for message in turn for call in reversed(message.calls) if call.name == context.call.name]
    later = latest_first.index(context.call) + 1 if context.call in latest_first else 0
    return len(latest_first) - later
