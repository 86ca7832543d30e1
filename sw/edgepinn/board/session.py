"""An open board, real or simulated, and what can be done with it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from edgepinn.board import programs, recorder
from edgepinn.board.accelerator import KNOWN_VECTORS, Accelerator
from edgepinn.board.capture import Capture
from edgepinn.board.discovery import discover
from edgepinn.board.platform import Sleep
from edgepinn.board.receiver import Item, Receiver
from edgepinn.board.recorder import Recorded, Spool
from edgepinn.board.request import PATTERN, RATE, check_new, check_seconds, control_for
from edgepinn.board.selftest import SelfTest, examine
from edgepinn.errors import BoardError
from edgepinn.progress import Progress, silent
from edgepinn.sensors.samples import ImuSamples
from edgepinn.sensors.setup import Setup, check_surface, read_temperature
from edgepinn.sensors.swing import Swing, find_swing


@dataclass(frozen=True)
class Stream:
    """A running capture. It yields each `CaptureSet` and each batch of `ImuSamples` as it comes, for ever."""

    setup: Setup
    self_test: SelfTest
    receiver: Receiver

    def __iter__(self) -> Iterator[Item]:
        while True:
            yield from self.receiver.drain()
            self.receiver.poll()
            if self.setup.simulated:
                self.receiver.keep_to_real_time()


class Board:
    """`rate` counts an MLX90640's subpages a second, two to an image, in the `pattern` chess or interleaved."""

    def __init__(
        self,
        capture: Capture,
        accelerator: Accelerator | None,
        sleep: Sleep,
        release: Callable[[], None],
        simulated: bool,
    ) -> None:
        self.capture, self.simulated = capture, simulated
        self._accelerator, self._sleep, self._release = accelerator, sleep, release

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave the board to other programs, or end its simulation."""
        self._release()

    @property
    def has_accelerator(self) -> bool:
        return self._accelerator is not None

    @property
    def accelerator(self) -> Accelerator:
        if self._accelerator is None:
            remedy = (
                "name a compiled run"
                if self.simulated
                else "build one with `make overlay OVERLAY=accelerator`"
            )
            raise BoardError(f"this board has no accelerator; {remedy}")
        return self._accelerator

    @contextmanager
    def stream(
        self,
        *,
        emissivity: float | None = None,
        reflected: float | str | None = None,
        rate: float = RATE,
        pattern: str = PATTERN,
    ) -> Iterator[Stream]:
        """Run the self-test, and capture until the block is left, whatever the test found."""
        reflected = read_temperature(reflected)
        check_surface(emissivity, reflected)
        camera = programs.mlx90640(control_for(rate, pattern), self.capture.clock_hz)
        settings: dict[str, object] = {"rate": rate, "pattern": pattern}
        accelerator = self._check_accelerator()
        try:
            sensors = discover(self.capture, self._sleep)
            if sensors.cameras[0].kind == "amg8833":
                camera, settings = programs.amg8833(self.capture.clock_hz), {}
            receiver = Receiver(self.capture, self._sleep, camera, sensors.imu)
            started = datetime.now().astimezone().isoformat()
            *cameras, imu = examine(receiver, sensors)
            test = SelfTest(tuple(cameras), imu, accelerator, self.simulated)
            settings["self_test"] = test.lines()
            setup = Setup(
                sensors.cameras,
                imu.rate > 0,
                self.simulated,
                emissivity,
                reflected,
                receiver.origin,
                started,
                settings,
            )
            yield Stream(setup, test, receiver)
        finally:
            self.capture.stop()

    def selftest(self, *, rate: float = RATE, pattern: str = PATTERN) -> SelfTest:
        """Run known vectors through the accelerator, measure each bus, and name every dead sensor."""
        with self.stream(rate=rate, pattern=pattern) as stream:
            return stream.self_test

    def record(
        self,
        path: str | os.PathLike[str],
        seconds: float | None = None,
        *,
        emissivity: float | None = None,
        reflected: float | str | None = None,
        rate: float = RATE,
        pattern: str = PATTERN,
        progress: Progress = silent,
        tested: Callable[[SelfTest], None] = lambda test: None,
    ) -> Recorded:
        """Record raw words to a new file for `seconds`, or until Ctrl-C. `tested` is shown the self-test first."""
        check_new(path)
        check_seconds(seconds)
        progress("testing the board")
        with self.stream(emissivity=emissivity, reflected=reflected, rate=rate, pattern=pattern) as stream:
            tested(stream.self_test)
            if failures := stream.self_test.failures:
                raise BoardError(f"nothing was recorded, since the self-test failed: {failures[0]}")
            spool = Spool(Path(path), stream.setup)
            recorder.record(stream.receiver, spool, seconds, self.simulated and seconds is None, progress)
        return Recorded(Path(path), stream.self_test, spool.survey)

    def swing(self, seconds: float = 5.0) -> Swing:
        """Watch the IMU: the axis of its swing and the angles about it, however it is mounted, and its calibration."""
        check_seconds(seconds)
        with self.stream() as stream:
            if stream.self_test.imu.dead:
                raise BoardError(stream.self_test.imu.line())
            receiver = stream.receiver
            batches: list[ImuSamples] = []
            while receiver.seconds < seconds:
                receiver.poll()
                batches += [item for item in receiver.drain() if isinstance(item, ImuSamples)]
        return find_swing(ImuSamples.join(batches))

    def _check_accelerator(self) -> str | None:
        if not self._accelerator:
            return None
        self._accelerator.check()
        return f"{self._accelerator.deployment.name} is right on {KNOWN_VECTORS} known vectors"
