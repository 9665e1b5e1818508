"""Calls a function that may be sync or async without ever blocking the event loop."""

import asyncio
import inspect
import threading
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any

from assistant_core.messages import Json
from assistant_core.tooling.tool import Function


async def invoke(function: Function, arguments: Json) -> Any:
    if inspect.iscoroutinefunction(function):
        return await function(**arguments)
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function(**arguments))
        except StopIteration as error:  # a future cannot carry this one
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    # A daemon thread, not a pool: a function that hangs must hold up neither other calls nor the exit.
    threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
    value = await asyncio.wrap_future(outcome)
    return await value if inspect.isawaitable(value) else value


async def invoke_with_named(function: Function, available: Json) -> Any:
    """Call a function with those of the available values that it names."""
    return await invoke(function, {name: available[name] for name in inspect.signature(function).parameters})
