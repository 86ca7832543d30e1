"""What the capture hardware delivers, still raw. Stamps are microseconds on the board's one time base."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Ints

Words = NDArray[np.uint16]
Kelvin = NDArray[np.float32]

MICROSECOND = 1e-6
ZERO_CELSIUS = 273.15


class Fault(enum.IntFlag):
    """What went wrong with a sample, or on a bus. Recordings store these values, so they never change."""

    NONE = 0
    TORN = 1  # the sensor overwrote the subpage during its read
    LOOSE_STAMP = 2  # the stamp may be more than 100 microseconds off
    MISSED = 4  # a subpage or sample went unread, or found no room
    NACK = 8
    STUCK_SDA = 16
    STUCK_SCL = 32
    TIMEOUT = 64
    BLOCKED_WRITE = 128  # the guard stopped a forbidden write
    SILENT = 256  # the sensor answers but has no new data
    LOST_ARBITRATION = 512
    UNTRIGGERED = 1024  # the camera ignored the trigger, and runs at its own phase
    RESTARTED = 2048  # the sensor had lost its settings, and was given them again

    @property
    def names(self) -> list[str]:
        return [name.lower().replace("_", " ") for name, bit in Fault.__members__.items() if bit & self]


SPOILED = Fault.TORN | Fault.NACK | Fault.STUCK_SDA | Fault.STUCK_SCL | Fault.TIMEOUT | Fault.LOST_ARBITRATION
"""A sample with one of these flags is recorded, but its words are not converted."""


@dataclass(frozen=True, eq=False)
class Subpage:
    """One read of a camera.

    An MLX90640 gives 832 words, laid out as its RAM from 0x0400; words that were not read may hold anything.
    An AMG8833 gives its 64 pixels and then its thermistor, with `number` and `control` zero.
    """

    camera: int
    stamp: int
    uncertainty: int  # microseconds, either way
    flags: Fault
    number: int  # 0 or 1, from the status register
    control: int
    words: Words


@dataclass(frozen=True, eq=False)
class CaptureSet:
    """One bank of the double buffer: what all cameras gave in one nominal image period, or in part of a long one."""

    sequence: int
    stamp: int  # of the swap
    lost: int  # whole sets lost since the one before
    faults: tuple[Fault, ...]  # on each camera's bus, during this set
    subpages: tuple[Subpage, ...]
    earlier: tuple[Subpage, ...] = ()  # what earlier sets held of the image period that ends with this one

    @property
    def skew(self) -> int | None:
        """The shortest span, in microseconds, with a subpage from every camera that has one; None below two."""
        subpages = self.earlier + self.subpages
        cameras = len({subpage.camera for subpage in subpages})
        latest, spans = {}, []
        for stamp, camera in sorted((subpage.stamp, subpage.camera) for subpage in subpages):
            latest[camera] = stamp
            if len(latest) == cameras > 1:
                spans.append(stamp - min(latest.values()))
        return min(spans, default=None)


class _Rows:
    """A dataclass of arrays with a row for each sample. Indexing it picks samples."""

    stamps: Ints

    def __len__(self) -> int:
        return len(self.stamps)

    def __getitem__(self, rows: Any) -> Any:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Subpages(_Rows):
    """The fields of one camera's consecutive `Subpage`s, a row each."""

    stamps: Ints
    uncertainties: NDArray[np.uint32]
    flags: Words
    numbers: Words
    controls: Words
    words: Words

    @classmethod
    def stack(cls, subpages: "list[Subpage]") -> "Subpages":
        return cls(
            np.array([subpage.stamp for subpage in subpages], np.int64),
            np.array([subpage.uncertainty for subpage in subpages], np.uint32),
            np.array([subpage.flags for subpage in subpages], np.uint16),
            np.array([subpage.number for subpage in subpages], np.uint16),
            np.array([subpage.control for subpage in subpages], np.uint16),
            np.array([subpage.words for subpage in subpages], np.uint16),
        )


@dataclass(frozen=True, eq=False)
class ImuSamples(_Rows):
    """Consecutive reads of a BNO055 in its default units, a row each."""

    stamps: Ints
    flags: Words
    registers: NDArray[np.uint8]  # 46 a row: 0x08 to 0x35

    @classmethod
    def join(cls, parts: "Iterable[ImuSamples]") -> "ImuSamples":
        parts = [cls(np.empty(0, np.int64), np.empty(0, np.uint16), np.empty((0, 46), np.uint8)), *parts]
        return cls(
            np.concatenate([part.stamps for part in parts]),
            np.concatenate([part.flags for part in parts]),
            np.concatenate([part.registers for part in parts]),
        )
