"""A recording's channels. Messages are ROS 2's CDR, which standard tools decode.

Each layout is fixed and lists its widest fields first, so it has no padding, and a run of whole MCAP records is a
NumPy array.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgepinn.errors import DataError
from edgepinn.sensors import mcap
from edgepinn.sensors.bno055 import REGISTERS, by_name
from edgepinn.sensors.samples import CaptureSet, ImuSamples, Subpages
from edgepinn.sensors.setup import Setup

SETUP, SETS, IMU, FIRST_CAMERA = 1, 2, 3, 4
NO_SKEW = -1
_CDR = b"\0\1\0\0"  # little-endian
_FRAMING = [*mcap.MESSAGE_FIELDS, ("encoding", "V4")]
_KEY = 11  # a record's opcode, length and channel
_STRING = np.dtype(_FRAMING).itemsize + 4

Message = tuple[int, int, bytes]
"""Its stamp, its channel and its MCAP record."""


@dataclass(frozen=True, eq=False)
class Block:
    """The samples of a stretch of time."""

    subpages: tuple[Subpages, ...]  # of each camera
    sets: np.ndarray  # with the fields stamp, sequence, lost, skew and faults
    imu: ImuSamples

    def between(self, first: int, last: int) -> "Block":
        def inside(stamps: np.ndarray) -> np.ndarray:
            return (first <= stamps) & (stamps <= last)

        subpages = tuple(own[inside(own.stamps)] for own in self.subpages)
        return Block(subpages, self.sets[inside(self.sets["stamp"])], self.imu[inside(self.imu.stamps)])


@dataclass
class _Channel:
    number: int
    topic: str
    name: str
    fields: list[Any]
    dtype: np.dtype = field(init=False)
    framing: tuple[Any, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.dtype = np.dtype(_FRAMING + self.fields)
        self.framing = mcap.MESSAGE, self.dtype.itemsize - mcap.RECORD.size, self.number

    def declaration(self) -> bytes:
        lines = (f"{np.dtype(kind).name}{list(*size) or ''} {name}\n" for name, kind, *size in self.fields)
        return mcap.schema(self.number, self.name, "".join(lines)) + mcap.channel(self.number, self.topic)

    def encode(self, stamp: int, *values: Any) -> Message:
        time = nanoseconds(stamp)
        record = np.array((*self.framing, 0, time, time, _CDR, stamp, *values), self.dtype)
        return stamp, self.number, record.tobytes()


def nanoseconds(stamp: int) -> int:
    return max(int(stamp), 0) * 1000


class Channels:
    """Turns samples into MCAP records and back."""

    def __init__(self, setup: Setup) -> None:
        stamp, flags = ("stamp", "<i8"), ("flags", "<u2")
        # A message cannot hold an array of no elements.
        buses = max(len(setup.cameras), 1)
        sets = [stamp, ("sequence", "<u4"), ("lost", "<u4"), ("skew", "<i4"), ("faults", "<u2", (buses,))]
        subpage = [stamp, ("uncertainty", "<u4"), flags, ("number", "<u2"), ("control", "<u2")]
        self._sets = _Channel(SETS, "/sets", "edgepinn/msg/Set", sets)
        self._imu = _Channel(IMU, "/imu", "edgepinn/msg/Bno055", [stamp, flags, *REGISTERS.descr])
        self._cameras = [
            _Channel(
                FIRST_CAMERA + index,
                f"/camera{index}",
                f"edgepinn/msg/{camera.kind.title()}",
                [*subpage, ("words", "<u2", (camera.words,))],
            )
            for index, camera in enumerate(setup.cameras)
        ]
        self._all = [self._sets, self._imu, *self._cameras]
        self.numbers = [SETUP, *(channel.number for channel in self._all)]

    def declarations(self) -> bytes:
        setup = mcap.schema(SETUP, "std_msgs/msg/String", "string data\n") + mcap.channel(SETUP, "/setup")
        return setup + b"".join(channel.declaration() for channel in self._all)

    def encode(self, items: Iterable[CaptureSet | ImuSamples]) -> list[Message]:
        messages = []
        for item in items:
            if isinstance(item, ImuSamples):
                rows = zip(item.stamps.tolist(), item.flags.tolist(), by_name(item).tolist(), strict=True)
                messages += [self._imu.encode(stamp, flags, *values) for stamp, flags, values in rows]
                continue
            for one in item.subpages:
                values = one.uncertainty, one.flags, one.number, one.control, one.words
                messages.append(self._cameras[one.camera].encode(one.stamp, *values))
            skew = NO_SKEW if (span := item.skew) is None else min(span, 2**31 - 1)
            faults = item.faults or (0,)
            messages.append(self._sets.encode(item.stamp, item.sequence % 2**32, item.lost, skew, faults))
        return messages

    def decode(self, records: bytes) -> Block:
        found: dict[bytes, tuple[int, list[memoryview]]] = {
            struct.pack("<BQH", *channel.framing): (channel.dtype.itemsize, []) for channel in self._all
        }
        view, position = memoryview(records), 0
        while position < len(records):
            size, parts = found.get(records[position : position + _KEY], (0, []))
            if not size or position + size > len(records):
                raise DataError(
                    "it holds a message that edgepinn did not write; use the recording as it was made"
                )
            parts.append(view[position : position + size])
            position += size
        sets, imu, *cameras = (
            np.frombuffer(b"".join(parts), channel.dtype)
            for channel, (_, parts) in zip(self._all, found.values(), strict=True)
        )
        columns = ("stamp", "uncertainty", "flags", "number", "control", "words")
        registers = imu.view(np.uint8).reshape(-1, imu.itemsize)[:, -REGISTERS.itemsize :]
        return Block(
            tuple(Subpages(*(rows[name].copy() for name in columns)) for rows in cameras),
            sets[["stamp", "sequence", "lost", "skew", "faults"]],
            ImuSamples(imu["stamp"].copy(), imu["flags"].copy(), registers.copy()),
        )


def encode_setup(setup: Setup) -> bytes:
    text = mcap.prefixed(setup.to_json().encode() + b"\0")
    return mcap.message(SETUP, nanoseconds(setup.origin), _CDR + text)


def decode_setup(records: bytes) -> Setup:
    """The first message of the first chunk, after the declarations."""
    position = 0
    while position + _STRING < len(records):
        opcode, length = mcap.RECORD.unpack_from(records, position)
        end = position + mcap.RECORD.size + length
        if opcode == mcap.MESSAGE:
            return Setup.from_json(records[position + _STRING : end - 1])
        position = end
    raise DataError("it has no /setup message")
