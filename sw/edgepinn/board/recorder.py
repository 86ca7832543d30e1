"""From a running capture to a file. A thread does the encoding, so that it costs no sets."""

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from edgepinn.board.receiver import Item, Receiver
from edgepinn.board.selftest import SelfTest
from edgepinn.progress import Progress
from edgepinn.sensors.samples import MICROSECOND, SPOILED, Fault
from edgepinn.sensors.setup import Setup, advice
from edgepinn.sensors.survey import Survey
from edgepinn.sensors.writer import RecordingWriter

BATCH = 0.25  # s
BACKLOG = 8
"""Batches that may wait for the writer, which holds 30 s more. Beyond that the hardware drops and counts sets."""
_HARMFUL = SPOILED | Fault.MISSED | Fault.SILENT
_SILENCE = 0.25  # s


@dataclass(frozen=True)
class Recorded:
    path: Path
    self_test: SelfTest
    survey: Survey

    @property
    def warnings(self) -> list[str]:
        setup, survey = self.survey.setup, self.survey
        found = [*self.self_test.warnings, *advice(setup.emissivity)]
        if survey.lost:
            found.append(f"{survey.lost:,} sets were lost, as the processor or the disk fell behind")
        for bus, tally in zip(self.self_test.buses, (*survey.cameras, survey.imu), strict=True):
            if bus.dead:
                continue
            if faults := [name for name in _HARMFUL.names if tally.faults[name]]:
                found.append(f"{bus.name} had faults: {', '.join(faults)}")
            if (survey.span[1] - tally.last) * MICROSECOND > _SILENCE + 3 / bus.rate:
                found.append(
                    f"{bus.name} gave nothing after {(tally.last - setup.origin) * MICROSECOND:.1f} s"
                )
        if setup.emissivity is None and any(tally.count for tally in survey.cameras):
            found.append("no emissivity is recorded, so `convert`, `view` and `fuse` will need --emissivity")
        return found

    def lines(self) -> list[str]:
        first, *rest = self.survey.lines()
        return [f"Wrote {self.path}: {first}", *rest]

    def __str__(self) -> str:
        return "\n".join([*self.lines(), *(f"warning: {warning}" for warning in self.warnings)])


class Spool:
    """A `RecordingWriter` on a thread of its own. Its errors surface in a later `put`, or at the end."""

    def __init__(self, path: Path, setup: Setup) -> None:
        self.survey = Survey(setup)
        self._thread = ThreadPoolExecutor(1)
        self._writer = self._thread.submit(RecordingWriter, path, setup)
        self._pending: deque[Future[RecordingWriter]] = deque([self._writer])

    def put(self, items: list[Item]) -> None:
        self._pending.append(self._thread.submit(self._write, self._pending[-1], items))
        while len(self._pending) > 1 and (self._pending[0].done() or len(self._pending) > BACKLOG):
            self._pending.popleft().result()

    def close(self) -> None:
        self._thread.shutdown()
        with self._writer.result():
            self._pending[-1].result()

    def _write(self, before: Future[RecordingWriter], items: list[Item]) -> RecordingWriter:
        """Each write hands the writer to the next, so none follows one that failed."""
        writer = before.result()
        writer.write(*items)
        for item in items:
            self.survey.add_live(item)
        return writer


def record(receiver: Receiver, spool: Spool, seconds: float | None, paced: bool, progress: Progress) -> None:
    """Until `seconds` are in the file, or until Ctrl-C. Whatever ends it, all that was taken is written."""
    # One more, since the programs drop their first image.
    camera = receiver.camera
    images = math.inf if seconds is None else math.ceil(round(seconds / MICROSECOND / camera.period, 6)) + 1
    flushed = 0.0
    try:
        while receiver.periods * camera.set_period < images * camera.period:
            receiver.poll()
            if paced:
                receiver.keep_to_real_time()
            if receiver.seconds - flushed >= BATCH:
                flushed = receiver.seconds
                spool.put(receiver.drain())
                progress(f"recorded {flushed:.0f} s, {spool.survey.lost} sets lost; Ctrl-C ends it")
    except KeyboardInterrupt:
        pass
    finally:
        try:
            spool.put(receiver.drain())
        finally:
            spool.close()
