"""Takes a run through its steps. What is recorded already is read back, not done again."""

from typing import Any

from assistant_core.errors import AssistantError, UsageError
from assistant_core.events import Notice
from assistant_core.messages import Json
from assistant_core.settings.roles import Role, role_named
from assistant_core.workflows.arguments import fill_arguments
from assistant_core.workflows.check import checked_inputs
from assistant_core.workflows.conditions import Condition
from assistant_core.workflows.definition import MOST_ROWS, Step, Workflow
from assistant_core.workflows.engine import Engine
from assistant_core.workflows.errors import CutShort
from assistant_core.workflows.jobs import Batch, Job, Outcome
from assistant_core.workflows.ledger import Decide, Ledger, place
from assistant_core.workflows.references import as_text, fill, fill_text, structured


async def begin(engine: Engine, id: str, workflow: Workflow, inputs: Json, private: bool) -> None:
    """Store the workflow with the run, so that editing its file changes no run that has begun."""
    agent = engine.agent
    is_narrowed = agent.tools.only is not None or not agent.tools.web
    tools = list(agent.tools.usable(agent)) if is_narrowed else None
    limits = [*agent.roles, Role(name="the run", tools=tools, deny=agent.settings.deny)]  # these bind workers too
    record = {"workflow": workflow.as_json(), "inputs": inputs, "private": private}
    await engine.add_run(id, workflow.name, record | {"roles": [role.model_dump(exclude={"model"}) for role in limits]})


async def carry_on(engine: Engine, id: str, decide: Decide) -> Any:
    """Returns the workflow's output."""
    runner = _Runner(engine, id, await engine.record_of(id), decide)
    if not engine.database.take(id):
        raise UsageError(f"The run {id} is still going in another process.")
    name = runner.workflow.name
    await engine.set_state(id, name, "running")
    await engine.open_queue(id)
    try:
        output = await runner.run()
    except AssistantError:
        await engine.set_state(id, name, "failed")
        raise
    finally:
        await engine.close_queue(id)
    await engine.set_state(id, name, "done")
    return output


class _Runner:
    def __init__(self, engine: Engine, id: str, record: Json, decide: Decide) -> None:
        self._engine, self._agent, self._id, self._decide = engine, engine.agent, id, decide
        self.workflow = Workflow.model_validate(record["workflow"])
        self._scope: Json = {"inputs": checked_inputs(self.workflow, record["inputs"], self._agent), "steps": {}}
        self._roles: list[Json] = record["roles"]
        self._private, self._from_web = bool(record["private"]), False

    async def run(self) -> Any:
        last = None
        for step in self.workflow.steps:
            value = self._scope["steps"][step.id] = await self._do(step)
            last = last if value is None else value
        return last if self.workflow.output is None else fill(self.workflow.output, self._scope)

    async def _do(self, step: Step) -> Any:
        items = [None] if step.for_each is None else self._items(step)
        conditions = [Condition.parse(text) for text in step.conditions]
        tool = self._agent.tools.usable(self._agent).get(step.tool or "")

        def scope(row: int) -> Json:
            return self._scope | {"item": items[row], "index": row}

        def job(row: int) -> Job:
            if tool:
                return Job(row=row, arguments=fill_arguments(tool, step.arguments, scope(row)))
            return Job(row=row, prompt=fill_text(step.prompt or "", scope(row), as_text))

        rows = []
        for row in range(len(items)):
            try:
                if all(condition.holds(scope(row)) for condition in conditions):
                    job(row)  # so that a fault in the last row shows before the first one runs
                    rows.append(row)
            except UsageError as error:
                raise AssistantError(f"{place(step, row)}: {error}") from None

        ledger = Ledger(self._engine, self._id, step, self._blank_batch(step), job, self._decide)
        outcomes = await ledger.settle(rows)
        if failure := ledger.failure:
            kind = CutShort if failure.get("cut_short") else AssistantError
            raise kind(f"{place(step, failure['row'])} failed: {failure['content']}")
        if errors := sum(outcome.get("is_error", False) for outcome in outcomes.values()):
            self._engine.emit(Notice(f"Step {step.id} failed in {errors:,} of {len(rows):,} tries. The run goes on."))
        self._private |= any(outcome.get("private") for outcome in outcomes.values())
        self._from_web |= any(outcome.get("from_web") for outcome in outcomes.values())
        if step.for_each is not None:
            return [{"item": items[row]} | _row_value(outcomes[row]) for row in rows]
        if not rows:
            return None
        return {"error": outcomes[0]["content"]} if outcomes[0].get("is_error") else outcomes[0]["content"]

    def _items(self, step: Step) -> list[Any]:
        """A list as it is, and a text by its lines."""
        try:
            items = structured(fill(step.for_each, self._scope))
        except UsageError as error:
            raise AssistantError(f"Step {step.id}: {error}") from None
        if isinstance(items, str | None):
            items = [line.strip() for line in (items or "").splitlines() if line.strip()]
        if not isinstance(items, list):
            raise AssistantError(f"Step {step.id}: `for_each` needs a list, and got {as_text(items)[:100]}")
        if len(items) > MOST_ROWS:
            raise AssistantError(f"Step {step.id} has {len(items):,} rows. Split them into runs of {MOST_ROWS:,}.")
        return items

    def _blank_batch(self, step: Step) -> Batch:
        roles = [role_named(step.role, self._agent.settings.roles)] if step.role else []
        if step.prompt and (step.tools is not None or not step.role):
            roles.insert(0, Role(name=f"step {step.id}", tools=step.tools or []))
        return Batch(
            tool=step.tool,
            keep_summary=step.keep == "summary",
            schema=step.answer_schema,
            roles=self._roles + [role.model_dump() for role in roles],
            private=self._private,
            from_web=self._from_web,
            stop_at_error=step.on_error == "stop",
            jobs=[],
        )


def _row_value(outcome: Outcome) -> Json:
    if outcome.get("is_error"):
        return {"result": None, "error": outcome["content"]}
    return {"result": structured(outcome["content"]), "error": None}
