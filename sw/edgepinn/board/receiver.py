"""Takes every set and IMU sample from a running capture, waking once a set.

The swaps are regular, so it sleeps until the next. That needs neither the interrupt nor an event loop.
"""

import time
from collections import deque
from dataclasses import replace

from edgepinn.board.capture import Capture
from edgepinn.board.platform import Sleep, stalled
from edgepinn.board.programs import Program
from edgepinn.sensors.samples import MICROSECOND, CaptureSet, ImuSamples, Subpage

Item = CaptureSet | ImuSamples

_SHORTEST_SLEEP = 200  # microseconds
_LONGEST_SLEEP = 200_000  # well inside the 1.27 s that the IMU's FIFO holds
_SPARE_POLLS = 100


class Receiver:
    def __init__(self, capture: Capture, sleep: Sleep, camera: Program, imu: Program | None) -> None:
        """Starts the programs."""
        self.capture, self.camera, self.imu = capture, camera, imu
        self._sleep = sleep
        capture.start(camera, imu)
        self.origin = self.now = capture.now()
        self._began = time.monotonic()
        self._due = self.origin + camera.set_period
        self._empty_polls = 0
        self._earlier: deque[tuple[Subpage, ...]] = deque(maxlen=camera.period // camera.set_period - 1)
        self.periods = 0
        """Of sets, up to the latest, whether or not those before it were lost."""
        self.items: list[Item] = []
        """What has come since the last `drain`."""

    @property
    def seconds(self) -> float:
        """Since the start, by the hardware's clock."""
        return (self.now - self.origin) * MICROSECOND

    def poll(self) -> None:
        """Wait for the next set, but no more than a fraction of a second, and take what there is."""
        pause = min(max(self._due - self.capture.now(), 0) + _SHORTEST_SLEEP, _LONGEST_SLEEP)
        self._sleep(pause * MICROSECOND)
        if taken := self.capture.take():
            self.items.append(replace(taken, earlier=sum(self._earlier, ())))
            self._earlier.append(taken.subpages)
            self.periods += taken.lost + 1
            self._due, self._empty_polls = taken.stamp + self.camera.set_period, 0
        elif self._empty_polls > _SPARE_POLLS:
            raise stalled("the capture hardware has stopped giving sets")
        else:
            self._empty_polls += 1
        if self.imu and len(samples := self.capture.imu_samples()):
            self.items.append(samples)
        self.now = self.capture.now()

    def drain(self) -> list[Item]:
        items, self.items = self.items, []
        return items

    def keep_to_real_time(self) -> None:
        """For a simulation that would run ahead."""
        time.sleep(min(max(self._began + self.seconds - time.monotonic(), 0), _LONGEST_SLEEP * MICROSECOND))
