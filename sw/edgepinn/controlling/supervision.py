"""Running work against a deadline, so that whatever hangs, the safe command can still be given.

The thread that owns a `Supervisor` only waits: for a worker's answer, for the time, or for a signal. The workers are
daemons, since one that hangs can be neither stopped nor joined.
"""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from edgepinn.errors import ControlError, EdgepinnError

_SIGNALS = {signal.SIGINT: "Ctrl-C", signal.SIGTERM: "SIGTERM", signal.SIGHUP: "a lost terminal (SIGHUP)"}
_Value = TypeVar("_Value")


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    value: Any = None
    error: BaseException | None = None


class Supervisor(ExitStack):
    """Every failure is a `ControlError`. Work that is given to one `lane` is done in order, in one thread."""

    def __enter__(self) -> "Supervisor":
        self._events: SimpleQueue[_Job | str] = SimpleQueue()
        self._lanes: dict[str, SimpleQueue[_Job | None]] = {}
        self.heeds_signals = True
        for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                self.callback(signal.signal, number, signal.signal(number, self._on_signal))
        return self

    def sleep(self, seconds: float) -> None:
        self._wait(None, seconds)

    def post(self, lane: str, work: Callable[[], Any]) -> _Job:
        if lane not in self._lanes:
            jobs = self._lanes.setdefault(lane, SimpleQueue())
            threading.Thread(target=self._serve, args=(jobs,), name=lane, daemon=True).start()
            self.callback(jobs.put, None)
        self._lanes[lane].put(job := _Job(work))
        return job

    def call(self, lane: str, who: str, work: Callable[[], _Value], seconds: float) -> _Value:
        job = self.post(lane, work)
        if not self._wait(job, seconds):
            raise ControlError(f"{who} missed its deadline, with {1e3 * max(seconds, 0):,.0f} ms to answer")
        if isinstance(job.error, EdgepinnError):
            raise ControlError(str(job.error)) from job.error
        if job.error is not None:
            raise ControlError(f"{who} raised {job.error!r}") from job.error
        return job.value

    def _on_signal(self, number: int, _: object) -> None:
        self._events.put(_SIGNALS[signal.Signals(number)])  # SimpleQueue's is safe in a handler.

    def _serve(self, jobs: "SimpleQueue[_Job | None]") -> None:
        while job := jobs.get():
            try:
                job.value = job.work()
            except BaseException as error:
                job.error = error
            self._events.put(job)

    def _wait(self, job: _Job | None, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            try:
                event = self._events.get(timeout=max(deadline - time.monotonic(), 0.0))
            except Empty:
                return False
            if event is job:
                return True
            if isinstance(event, str) and self.heeds_signals:
                raise ControlError(f"it was interrupted by {event}")
