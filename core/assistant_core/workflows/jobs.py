"""One job: a step, or one row of a step, with its references filled in. Any process that has an agent can do it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NotRequired, TypedDict, cast

from assistant_core.agent.agent import Agent
from assistant_core.errors import AssistantError
from assistant_core.events import Emit
from assistant_core.messages import Json, Message
from assistant_core.permissions.needs import Need
from assistant_core.permissions.policy import Permissions, Preview
from assistant_core.settings.roles import Role
from assistant_core.tooling.context import Context

BRIEFING = "This is a step of a workflow, and a program reads your reply. Give just what is asked for."


class Job(TypedDict):
    row: int
    arguments: NotRequired[Json]
    prompt: NotRequired[str]  # with neither, the user chose to skip it


class Batch(TypedDict):
    """Some jobs of one step, and all that a worker needs to know about them."""

    tool: str | None
    keep_summary: bool
    schema: Json | None
    roles: list[Json]  # the limits of the run, then of the step
    private: bool
    from_web: bool
    stop_at_error: bool
    jobs: list[Job]


class Outcome(TypedDict):
    row: int
    content: str | None
    is_error: NotRequired[bool]
    cut_short: NotRequired[bool]
    private: NotRequired[bool]
    from_web: NotRequired[bool]


async def do_job(
    agent: Agent, batch: Batch, job: Job, emit: Emit, before_change: Callable[[], Awaitable[None]]
) -> Outcome:
    """`before_change` is awaited once a call that may change something is allowed, and before it runs."""
    outcome = Outcome(row=job["row"], content=None)
    helper = _helper(agent, batch)
    helper.permissions = cast(Permissions, _Announcing(agent.permissions, before_change))
    if batch["tool"] and "arguments" in job:
        result = await helper.call(batch["tool"], job["arguments"], emit=emit)
        summary = result.summary if batch["keep_summary"] and not result.is_error else ""
        outcome |= {"content": summary or result.content, "is_error": result.is_error}
        outcome |= {"private": result.private, "from_web": result.from_web}
    elif "prompt" in job:
        try:
            done = await helper.run(job["prompt"], schema=batch["schema"], emit=emit, typed=False)
            outcome["content"] = done.cut_short or done.answer.strip()
            outcome["is_error"] = outcome["cut_short"] = bool(done.cut_short)
        except AssistantError as error:
            outcome |= {"content": str(error), "is_error": True}
        outcome["private"] = any(message.private for message in helper.conversation.messages)
        outcome["from_web"] = any(message.from_web for message in helper.conversation.messages)
    if content := outcome["content"]:
        outcome["content"] = agent.secrets.mask(content).encode(errors="replace").decode()
    return outcome


def _helper(agent: Agent, batch: Batch) -> Agent:
    """A sub-agent below one that stands for the run so far, since permissions depend on what has been read."""
    helper = agent.spawn()
    helper.conversation.saved = False  # a hundred thousand rows are not a hundred thousand conversations
    helper.conversation.add(Message("user", private=batch["private"], from_web=batch["from_web"]))
    for role in batch["roles"]:
        helper = helper.spawn(Role.model_validate(role))
    helper.instructions = BRIEFING
    return helper


class _Announcing:
    """The agent's own permissions, with a word before each change."""

    def __init__(self, permissions: Permissions, before_change: Callable[[], Awaitable[None]]) -> None:
        self._permissions, self._before_change = permissions, before_change

    def __getattr__(self, name: str) -> Any:
        return getattr(self._permissions, name)

    async def clear(self, context: Context, needs: Sequence[Need], preview: Preview | None = None) -> str:
        allowed_by = await self._permissions.clear(context, needs, preview)
        if not context.tool.changes_nothing:
            await self._before_change()
        return allowed_by
