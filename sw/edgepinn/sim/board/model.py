"""The whole board as a fast model, which a test holds equal to the RTL."""

import math

import numpy as np
from numpy.typing import NDArray

from edgepinn.runtime.build import Build
from edgepinn.sensors.samples import MICROSECOND
from edgepinn.sim.board.accelerator import AcceleratorModel, DmaModel
from edgepinn.sim.board.capture import CaptureModel
from edgepinn.sim.board.system import MEMORY_BYTES, System
from edgepinn.sim.board.world import Sensors, World


class Model(System):
    def __init__(
        self, world: World, build: Build | None = None, clock_hz: int = 100_000_000, length_bits: int = 26
    ) -> None:
        super().__init__(build, length_bits)
        self._memory = bytearray(MEMORY_BYTES)
        self._capture = CaptureModel(Sensors(world), clock_hz)
        self._blocks: dict[str, CaptureModel | AcceleratorModel | DmaModel] = {"capture": self._capture}
        if build:
            accelerator = AcceleratorModel(build)
            self._blocks |= {
                "accelerator": accelerator,
                "dma": DmaModel(accelerator, self._memory, length_bits),
            }

    def read(self, block: str, offset: int) -> int:
        return self._blocks[block].read(offset)

    def read_words(self, block: str, offset: int, count: int) -> NDArray[np.uint32]:
        """Only the capture block has memories."""
        return self._capture.read_words(offset, count)

    def write(self, block: str, offset: int, value: int) -> None:
        self._blocks[block].write(offset, value)

    def load(self, address: int, data: bytes) -> None:
        self._memory[address : address + len(data)] = data

    def dump(self, address: int, size: int) -> bytes:
        return bytes(self._memory[address : address + size])

    def sleep(self, seconds: float) -> None:
        self._capture.wait(math.ceil(seconds / MICROSECOND))

    def close(self) -> None:
        """There is nothing to end."""
