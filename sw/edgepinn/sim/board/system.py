"""A simulated board as the processor sees it, in the shapes that pynq gives the drivers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgepinn.board.accelerator import Accelerator
from edgepinn.board.capture import Capture
from edgepinn.board.dma import Dma
from edgepinn.board.session import Board
from edgepinn.runtime.build import Build

MEMORY_BYTES = 1 << 22
"""Room for the driver's buffers, each of which doubles up to a megabyte."""


class Buffer(np.ndarray):
    """Like a cached one on a board: the DMA sees it after `flush`, and it shows the DMA's bytes after `invalidate`."""

    system: "System"
    physical_address: int

    def flush(self) -> None:
        self.system.load(self.physical_address, self.tobytes())

    def invalidate(self) -> None:
        self[:] = np.frombuffer(self.system.dump(self.physical_address, self.nbytes), np.uint8)


class System(ABC):
    """Blocks go by their names in the block design, and offsets are in bytes."""

    def __init__(self, build: Build | None, length_bits: int) -> None:
        self.build, self.length_bits = build, length_bits
        self._allocated = 0

    @abstractmethod
    def read(self, block: str, offset: int) -> int: ...

    @abstractmethod
    def read_words(self, block: str, offset: int, count: int) -> NDArray[np.uint32]: ...

    @abstractmethod
    def write(self, block: str, offset: int, value: int) -> None: ...

    @abstractmethod
    def load(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def dump(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def allocate(self, size: int) -> Buffer:
        buffer = np.zeros(size, np.uint8).view(Buffer)
        buffer.system, buffer.physical_address = self, self._allocated
        self._allocated += -(-size // 128) * 128  # aligned for the widest stream
        return buffer

    def board(self) -> Board:
        """With the drivers that a real board has."""
        capture, accelerator = Capture(Window(self, "capture")), None
        if self.build:
            dma = Dma(Window(self, "dma"), self.length_bits, self.allocate, self.sleep)
            accelerator = Accelerator(
                Window(self, "accelerator"), dma, self.build, capture.clock_hz, self.sleep
            )
        return Board(capture, accelerator, self.sleep, self.close, simulated=True)


@dataclass
class Window:
    """A block's registers. It is its own `array` of words, for slices."""

    system: System
    block: str

    def __post_init__(self) -> None:
        self.array = self

    def read(self, offset: int) -> int:
        return self.system.read(self.block, offset)

    def write(self, offset: int, value: int) -> None:
        if type(value) is not int:
            raise ValueError(f"pynq's MMIO takes a plain int, and no {type(value).__name__}")
        self.system.write(self.block, offset, value)

    def __getitem__(self, words: slice) -> NDArray[np.uint32]:
        return self.system.read_words(self.block, 4 * words.start, words.stop - words.start)
