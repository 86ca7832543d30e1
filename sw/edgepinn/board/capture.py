"""The capture block's driver: it loads and starts the programs, and takes what they capture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from edgepinn.board import platform, records
from edgepinn.board.programs import Program
from edgepinn.board.registers import capture as reg
from edgepinn.errors import BoardError
from edgepinn.sensors.samples import CaptureSet, Fault, ImuSamples

# A poll takes Python over a microsecond. A transfer ends, or times out, within 60 ms.
_STOP_POLLS = 200_000


class Window(platform.Window, Protocol):
    """Registers by their offsets in bytes, and as an array of words: what `pynq.MMIO` offers."""

    array: Any


@dataclass(frozen=True)
class CoreWindow:
    """The registers of one bus's AXI IIC."""

    window: Window
    base: int

    def read(self, offset: int) -> int:
        return self.window.read(self.base + offset)

    def write(self, offset: int, value: int) -> None:
        self.window.write(self.base + offset, value)


class Capture:
    """Cameras are buses 0 to `cameras - 1`, and the IMU is bus `cameras`."""

    def __init__(self, window: Window) -> None:
        self._window = window
        if (found := self._read(reg.ID)) != reg.HARDWARE_ID:
            raise BoardError(
                f"the capture hardware's ID is {found:#010x}, not {reg.HARDWARE_ID:#010x}: "
                "the overlay is stale or another design; build it again with `make overlay`"
            )
        self.cameras = self._read(reg.CAMERA_COUNT)
        self.clock_hz = self._read(reg.CLOCK)
        self.read_times: dict[int, int] = {}
        """By bus, the microseconds that the read of its latest record took."""
        self._kind = ""
        self._sequence = -1
        self._imu_stamp: int | None = None

    def now(self) -> int:
        """Microseconds since the hardware's reset."""
        return self._whole_time(reg.TIME)

    def start(self, camera: Program, imu: Program | None = None) -> None:
        """Start every bus in the same cycle, with nothing left of an earlier capture."""
        programs = [camera] * self.cameras + ([imu] if imu else [])
        self.stop()
        for bus, program in enumerate(programs):
            for index, word in enumerate(program.words):
                self._window.write(reg.PROGRAM.at(bus) + 4 * index, word)
        for bus in range(self.cameras + 1):
            self.faults(bus)
        self._write(reg.SET, 0)
        self._write(reg.IMU_TAIL, self._read(reg.IMU_HEAD))
        self._write(reg.PERIOD, camera.set_period)
        self._write(reg.RUN, (1 << len(programs)) - 1)
        self._kind, self._sequence, self._imu_stamp, self.read_times = camera.kind, -1, None, {}

    def stop(self, buses: Iterable[int] | None = None) -> None:
        """Let the programs end their transfers. With all buses, the sets end too."""
        if buses is None:
            buses = range(self.cameras + 1)
            self._write(reg.PERIOD, 0)
        running = set(buses)
        self._write(reg.RUN, self._read(reg.RUN) & ~sum(1 << bus for bus in running))
        for _ in range(_STOP_POLLS):
            running = {bus for bus in running if reg.BUS["running"].of(self._read(reg.BUS, bus))}
            if not running:
                return
        raise platform.stalled(f"the program of bus {min(running)} does not stop")

    def core(self, bus: int) -> CoreWindow:
        """Take a bus over, for `iic.Controller`, while the others go on. `resume` gives it back."""
        self.stop([bus])
        return CoreWindow(self._window, reg.CORE.at(bus))

    def resume(self, bus: int) -> None:
        """Run the bus's program from its beginning."""
        self._write(reg.RUN, self._read(reg.RUN) | 1 << bus)

    def faults(self, bus: int) -> Fault:
        """What went wrong on the bus since this was last asked."""
        faults = reg.BUS["faults"].of(self._read(reg.BUS, bus))
        self._window.write(reg.BUS.at(bus), reg.BUS.word(faults=faults))
        return Fault(faults)

    def take(self) -> CaptureSet | None:
        """The set that is ready, if one is. The bank is held only while its words are copied."""
        self._write(reg.SET, reg.SET.word(held=1))
        if not reg.SET["held"].of(self._read(reg.SET)):
            return None
        try:
            sequence, stamp = self._read(reg.SEQUENCE), self._whole_time(reg.SWAPPED)
            copies = [
                (
                    camera,
                    self._copy(reg.BANK.at(camera) + 4 * slot * reg.SLOT_WORDS, records.WORDS[self._kind]),
                )
                for camera in range(self.cameras)
                for slot in range(reg.BUS["subpages"].of(self._read(reg.BUS, camera)))
            ]
        finally:
            self._write(reg.SET, 0)
        lost, self._sequence = (sequence - self._sequence - 1) % 2**32, sequence
        self.read_times |= {camera: records.read_time(record) for camera, record in copies}
        subpages = tuple(records.decode_subpage(self._kind, camera, record) for camera, record in copies)
        return CaptureSet(sequence, stamp, lost, tuple(map(self.faults, range(self.cameras))), subpages)

    def imu_samples(self) -> ImuSamples:
        """Empty the FIFO."""
        tail, head = self._read(reg.IMU_TAIL), self._read(reg.IMU_HEAD)
        spans = [(tail, head)] if tail <= head else [(tail, reg.IMU_RECORDS), (0, head)]
        words = [self._copy(reg.IMU.at(first), (end - first) * reg.IMU_RECORD_WORDS) for first, end in spans]
        self._write(reg.IMU_TAIL, head)
        rows = np.concatenate(words).reshape(-1, reg.IMU_RECORD_WORDS)
        samples = records.decode_imu(rows, self._imu_stamp)
        if len(samples):
            self._imu_stamp = int(samples.stamps[-1])
            self.read_times[self.cameras] = records.read_time(rows[-1])
        return samples

    def _whole_time(self, register: reg.Register) -> int:
        return int(records.whole_time(self._read(reg.EPOCH), self._read(register)))

    def _copy(self, offset: int, words: int) -> records.Record:
        return np.array(self._window.array[offset // 4 : offset // 4 + words], np.uint32)

    def _read(self, register: reg.Register, index: int = 0) -> int:
        return int(self._window.read(register.at(index)))

    def _write(self, register: reg.Register, value: int) -> None:
        self._window.write(register.at(), value)
