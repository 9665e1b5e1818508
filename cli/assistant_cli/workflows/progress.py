"""Shows a run on standard error."""

import time

from assistant_cli.stdio.streams import warn
from assistant_cli.views.plain import Activity
from assistant_cli.views.view import duration
from assistant_core.events import Event, Working

SHORTEST_PAUSE, LONGEST_PAUSE = 2, 60  # seconds between two lines of progress; it grows with the run


class RunView:
    """Lines rather than a bar: they suit a log, and a question can come between them."""

    def __init__(self, quiet: bool) -> None:
        self._activity, self._quiet = Activity(quiet), quiet
        self._first: Working | None = None
        self._began = self._shown = 0.0

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Working):
            self._activity(event)
        elif not self._quiet:
            self._show(event)

    def _show(self, work: Working) -> None:
        now = time.monotonic()
        if self._first is None or self._first.label != work.label:
            self._first, self._began = work, now
        elif work.done < work.total and now - self._shown < self._pause(now):
            return
        self._shown = now
        gained, left = work.done - self._first.done, work.total - work.done
        estimate = f", about {duration((now - self._began) / gained * left)} left" if gained and left else ""
        warn(f"{work.label}: {work.done:,} of {work.total:,}{estimate}")

    def _pause(self, now: float) -> float:
        return min(max((now - self._began) / 10, SHORTEST_PAUSE), LONGEST_PAUSE)
