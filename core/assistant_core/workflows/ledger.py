"""Gets each row of one step exactly one outcome, whichever processes live or die on the way.

It reads what DBOS has recorded and hands out what is missing, so a first run, a resumed run and a run that loses a
worker all take the same path.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Literal

from dbos import WorkflowStatus

from assistant_core.errors import AssistantError
from assistant_core.events import Notice, Working
from assistant_core.workflows.definition import Step
from assistant_core.workflows.engine import POLL_SECONDS, UNFINISHED, Engine
from assistant_core.workflows.jobs import Batch, Job, Outcome

MOST_OUT = 128  # batches that are queued or running; the rest are not even filled in yet
LARGEST_BATCH = 50

Decide = Callable[[str], Awaitable[Literal["rerun", "skip"]]]  # for a job of unknown outcome; raises to stop the run


class Ledger:
    def __init__(
        self, engine: Engine, run: str, step: Step, blank: Batch, job: Callable[[int], Job], decide: Decide
    ) -> None:
        self._engine, self._run, self._step = engine, run, step
        self._blank, self._job, self._decide = blank, job, decide
        self._prefix = f"{run}/{step.id}/"
        self._count = 0  # of batches ever made for this step
        self._out: set[str] = set()
        self._waiting: deque[int] = deque()
        self._doubtful: dict[int, str] = {}  # rows that began a change, and what is known of how it ended
        self._skipped: set[int] = set()
        self._outcomes: dict[int, Outcome] = {}
        self.failure: Outcome | None = None

    async def settle(self, rows: list[int]) -> dict[int, Outcome]:
        """The outcome of every row, unless one ends in `failure`."""
        await self._read_earlier(rows)
        size = min(max(len(rows) // MOST_OUT, 1), LARGEST_BATCH)
        while self._out or (not self.failure and (self._waiting or self._doubtful)):
            while self._waiting and not self.failure and len(self._out) < MOST_OUT:
                await self._hand_out([self._waiting.popleft() for _ in range(min(size, len(self._waiting)))])
            if self._out:
                await self._collect()
            elif not self.failure:  # only now, so that no worker waits for the user
                await self._ask_about_doubtful()
            if self._step.for_each is not None:
                self._engine.emit(Working(self._step.id, len(self._outcomes), len(rows)))
        return self._outcomes

    async def _read_earlier(self, rows: list[int]) -> None:
        earlier = sorted(await self._engine.batches(prefix=self._prefix), key=lambda batch: batch.workflow_id)
        self._count = len(earlier)
        elsewhere: set[int] = set()
        for batch in earlier:
            if batch.status in UNFINISHED:
                self._out.add(batch.workflow_id)
                elsewhere.update(_rows_of(batch))
            else:
                await self._read(batch)
        self.failure = None  # resuming is the way to try a failed row again
        accounted = elsewhere | self._outcomes.keys() | self._doubtful.keys()
        self._waiting = deque(row for row in rows if row not in accounted)

    async def _hand_out(self, rows: list[int]) -> None:
        id = f"{self._prefix}{self._count:09}"
        self._count += 1
        self._out.add(id)
        jobs = [Job(row=row) if row in self._skipped else self._job(row) for row in rows]
        queue = None if self._step.for_each is None else self._run
        await self._engine.submit(id, self._blank | {"jobs": jobs}, queue)

    async def _collect(self) -> None:
        batches = await self._engine.batches(ids=list(self._out))
        for batch in batches:
            if batch.status == "ERROR":
                raise AssistantError(f"Step {self._step.id} broke off: {batch.error}")
            if batch.status not in UNFINISHED:
                self._out.remove(batch.workflow_id)
                self._waiting.extendleft(reversed(await self._read(batch)))
        running = [batch for batch in batches if batch.status == "PENDING"]
        alive = set(filter(self._engine.database.is_taken, {str(batch.executor_id) for batch in running}))
        orphaned = [batch.workflow_id for batch in running if batch.executor_id not in alive]
        if orphaned and self._step.for_each is not None:
            self._engine.emit(Notice("A process has stopped, so its unfinished rows are handed out again."))
        unwanted = [batch.workflow_id for batch in batches if batch.status == "ENQUEUED" and self.failure]
        await self._engine.cancel(orphaned + unwanted)
        if self._out:
            await asyncio.sleep(POLL_SECONDS * 2)

    async def _read(self, batch: WorkflowStatus) -> list[int]:
        """Take in what an ended batch recorded. Returns the rows that can safely be handed out again."""
        failed: dict[int, Outcome] = {}
        for outcome in await self._engine.outcomes(batch.workflow_id):
            if outcome.get("cut_short") or (outcome.get("is_error") and self._step.on_error == "stop"):
                failed[outcome["row"]] = outcome
                self.failure = self.failure or outcome
            else:
                self._outcomes[outcome["row"]] = outcome
                self._doubtful.pop(outcome["row"], None)
        left = [row for row in _rows_of(batch) if row not in self._outcomes]
        if left and not self._step.repeatable:
            for row in await self._engine.begun(batch.workflow_id) & set(left):
                self._doubtful[row] = f"failed ({failed[row]['content']})" if row in failed else "was interrupted"
        return [row for row in left if row not in self._doubtful]

    async def _ask_about_doubtful(self) -> None:
        for row, how in sorted(self._doubtful.items()):
            job = self._job(row)
            what = f"{self._step.tool} with {job['arguments']}" if "arguments" in job else job.get("prompt", "")
            if await self._decide(f"{place(self._step, row)} {how}, and may have taken effect: {what[:300]}") == "skip":
                self._skipped.add(row)
            self._waiting.append(row)
        self._doubtful.clear()


def place(step: Step, row: int) -> str:
    return f"Step {step.id}" if step.for_each is None else f"Row {row + 1} of step {step.id}"


def _rows_of(batch: WorkflowStatus) -> list[int]:
    return list((batch.attributes or {})["rows"])
