"""DBOS, as one process sees it. A batch of jobs is a DBOS workflow, and each job in it is a recorded step."""

import asyncio
import logging
import os
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Self

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowAttributes, SetWorkflowID, WorkflowStatus
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from assistant_core.agent.agent import Agent
from assistant_core.errors import AssistantError, UsageError
from assistant_core.events import Emit, Event, Notice
from assistant_core.messages import Json
from assistant_core.workflows.database import open_database
from assistant_core.workflows.errors import DatabaseLost
from assistant_core.workflows.jobs import Batch, Outcome, do_job

VERSION = "1"  # of what is stored; by default DBOS takes a hash of the code, which would strand runs at each upgrade
POLL_SECONDS = 0.1
UNFINISHED = ["ENQUEUED", "PENDING"]


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    state: str  # running, done, failed or interrupted
    started: datetime


class Engine:
    """DBOS is global, so a process has one of these at a time. It takes batches from `runs`, or from all if None."""

    def __init__(self, agent: Agent, emit: Emit, runs: list[str] | None) -> None:
        self.agent, self.emit, self._runs = agent, emit, runs
        self.id = f"process-{os.urandom(6).hex()}"
        self.jobs_done = 0
        self._working: set[asyncio.Task[Any]] = set()
        self._closing = self._halted = False
        self._told: set[str] = set()
        self._watching: asyncio.Task[None] | None = None
        self._loss = ""  # how the database was lost, if it was

    async def __aenter__(self) -> Self:
        self.database = open_database(self.agent.settings.workflows)
        self.database.take(self.id)
        DBOS(
            config={
                "name": "assistant",
                "system_database_url": self.database.url,
                "application_version": VERSION,
                "executor_id": self.id,
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 5,
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": POLL_SECONDS,
                "log_level": "CRITICAL",
            }
        )
        logging.getLogger("dbos").propagate = False
        self._define_workflows()
        if self._runs is not None:
            DBOS.listen_queues(self._runs)
        try:
            DBOS.launch()
        except (dbos_errors.DBOSException, SQLAlchemyError) as error:
            await self.__aexit__()
            raise AssistantError(f"Cannot set up the workflows' database: {str(error).splitlines()[0]}") from None
        self._watching = asyncio.create_task(self._watch(asyncio.current_task()))
        return self

    async def __aexit__(self, _kind: object = None, error: BaseException | None = None, _trace: object = None) -> None:
        self._closing = True
        for task in filter(None, [*self._working, self._watching]):
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        DBOS.destroy(destroy_registry=True)
        self.database.close()
        if isinstance(error, SQLAlchemyError):
            self._loss = f"The workflows' database failed: {str(error).splitlines()[0]}."
        if self._loss:
            raise DatabaseLost(f"{self._loss} What was finished is kept.")

    async def _watch(self, owner: asyncio.Task[Any] | None) -> None:
        """DBOS would wait for a lost database for ever, and without its lock this process counts as dead anyway."""
        while not self._loss:
            await asyncio.sleep(1)
            try:
                self._loss = "" if self.database.is_taken(self.id) else "This process has lost its lock."
            except AssistantError as error:
                self._loss = str(error)
        if owner:
            owner.cancel()

    def _define_workflows(self) -> None:
        @DBOS.workflow(name="run")
        async def keep_run(_record: Json) -> None:
            """Its input is what `resume` starts from, and its attributes are what `list` shows."""

        @DBOS.workflow(name="batch")
        async def do_batch(batch: Batch, is_rows: bool) -> None:
            if self._closing or not (task := asyncio.current_task()):
                raise asyncio.CancelledError
            self._working.add(task)
            try:
                await self._do_jobs(batch, self._notices_once if is_rows else self.emit)
            finally:
                self._working.remove(task)

        self._keep_run, self._do_batch = keep_run, do_batch

    async def _do_jobs(self, batch: Batch, emit: Emit) -> None:
        for job in batch["jobs"]:
            if self._halted:
                return
            mark = partial(DBOS.set_event_async, str(job["row"]), "begun")
            outcome = await DBOS.run_step_async({"name": "job"}, do_job, self.agent, batch, job, emit, mark)
            self.jobs_done += 1
            if outcome.get("cut_short") or (outcome.get("is_error") and batch["stop_at_error"]):
                self._halted = self._runs is not None  # a worker goes on, since it serves other runs too
                return

    def _notices_once(self, event: Event) -> None:
        if isinstance(event, Notice) and event.message not in self._told:
            self._told.add(event.message)
            self.emit(event)

    async def add_run(self, id: str, name: str, record: Json) -> None:
        with SetWorkflowID(id), SetWorkflowAttributes({"name": name, "state": "running"}):
            await self._keep_run(record)

    async def record_of(self, id: str) -> Json:
        found = await DBOS.list_workflows_async(workflow_ids=[id], name="run")
        if not found or not found[0].input:
            raise UsageError(f"There is no run {id}. `assistant workflow list` shows them.")
        return dict(found[0].input["args"][0])

    async def set_state(self, id: str, name: str, state: str) -> None:
        await DBOS.update_workflow_attributes_async(id, {"name": name, "state": state})

    async def runs(self, limit: int) -> list[Run]:
        """The latest first."""
        runs = []
        for found in await DBOS.list_workflows_async(name="run", limit=limit, sort_desc=True, load_input=False):
            name, state = ((found.attributes or {})[key] for key in ("name", "state"))
            if state == "running" and not self.database.is_taken(found.workflow_id):
                state = "interrupted"
            runs.append(Run(found.workflow_id, name, state, datetime.fromtimestamp((found.created_at or 0) / 1000)))
        return runs

    async def open_queue(self, run: str) -> None:
        """Each run has its own, so that no run's process does another's jobs with its own permissions."""
        at_once = self.agent.settings.workflows.concurrency
        await DBOS.register_queue_async(run, worker_concurrency=at_once, polling_interval_sec=POLL_SECONDS)

    async def close_queue(self, run: str) -> None:
        if self._loss:
            return
        waiting = await DBOS.list_workflows_async(queue_name=run, status="ENQUEUED", load_input=False)
        await self.cancel([batch.workflow_id for batch in waiting])
        await DBOS.delete_queue_async(run)

    async def submit(self, id: str, batch: Batch, queue: str | None) -> None:
        """With no queue, this process does the batch, and has done so on return."""
        with SetWorkflowID(id), SetWorkflowAttributes({"rows": [job["row"] for job in batch["jobs"]]}):
            if queue:
                await DBOS.enqueue_workflow_async(queue, self._do_batch, batch, True)
            else:
                await self._do_batch(batch, False)

    async def batches(self, *, prefix: str | None = None, ids: list[str] | None = None) -> list[WorkflowStatus]:
        return await DBOS.list_workflows_async(workflow_id_prefix=prefix, workflow_ids=ids, load_input=False)

    async def cancel(self, ids: list[str]) -> None:
        """From then on these batches can record nothing, so they can begin no change either."""
        if ids:
            await DBOS.cancel_workflows_async(ids)

    async def outcomes(self, id: str) -> list[Outcome]:
        return [step["output"] for step in await DBOS.list_workflow_steps_async(id) if step["output"]]

    async def begun(self, id: str) -> set[int]:
        """The rows of a batch that got as far as a call that may change something."""
        return set(map(int, await DBOS.get_all_events_async(id)))
