"""The records that the capture programs write, and their decoding.

A record is an array of 32-bit words. Each 16-bit word from a sensor fills half of one, the low half first.
"""

import enum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgepinn.arrays import Ints
from edgepinn.board.registers.capture import EPOCH_SHIFT
from edgepinn.sensors.samples import Fault, ImuSamples, Subpage

Record = NDArray[np.uint32]

STAMP_LIMIT = 100  # microseconds
MLX90640_WORDS = 832
AMG8833_WORDS = 65
BNO055_WORDS = 23
AMG8833_PERIOD = 100_000  # microseconds
BNO055_PERIOD = 10_000
SUBPAGE_BIT, READY_BIT = 0x0001, 0x0008  # of an MLX90640's status register


class Place(enum.IntEnum):
    """Positions in half-words. A time takes two."""

    EPOCH = 0
    BEGAN = 2  # the read of the data
    ENDED = 4
    CONTROL = 6  # the sensor's settings, read back after the data
    STATUS = 7  # from the poll that found the ready flag
    IMU_DATA = 8
    EARLIEST = 8  # the start of the last poll without the flag
    LATEST = 10  # the end of the first poll with it
    STATUS_AFTER = 12
    DATA = 14


WORDS = {
    "mlx90640": (Place.DATA + MLX90640_WORDS) // 2,
    "eeprom": (Place.DATA + MLX90640_WORDS) // 2,
    "amg8833": (Place.DATA + AMG8833_WORDS + 1) // 2,
}
"""The length of a camera's record, by its kind."""


def whole_time(epoch: ArrayLike, low: ArrayLike) -> Ints:
    """Microseconds since reset, from a stamp's low 32 bits and an `EPOCH` read within 35 minutes of it."""
    near = np.asarray(epoch, np.int64) << EPOCH_SHIFT
    return near + (np.asarray(low, np.int64) - near).astype(np.int32)


def read_time(record: Record) -> int:
    """How many microseconds the read of the record's data took."""
    return int(_time(record, Place.ENDED) - _time(record, Place.BEGAN))


def decode_subpage(kind: str, camera: int, record: Record) -> Subpage:
    halves = record.view(np.uint16)
    began = int(_time(record, Place.BEGAN))
    if kind == "amg8833":
        # It has no ready flag: the image is from some time in the period before the read.
        words = halves[Place.DATA : Place.DATA + AMG8833_WORDS].byteswap()
        return Subpage(
            camera, began - AMG8833_PERIOD // 2, AMG8833_PERIOD // 2, Fault.LOOSE_STAMP, 0, 0, words
        )
    words, control = halves[Place.DATA : Place.DATA + MLX90640_WORDS], int(halves[Place.CONTROL])
    if kind == "eeprom":
        return Subpage(camera, began, 0, Fault.NONE, 0, control, words)

    earliest, latest = int(_time(record, Place.EARLIEST)), int(_time(record, Place.LATEST))
    if began - latest > 2 * STAMP_LIMIT:
        # The bus stalled before the flag was cleared, which may have hidden newer data.
        latest = began
    # Stamps are rounded down, so the truth may lie up to a microsecond after `latest`.
    uncertainty = (latest - earliest) // 2 + 1
    status, after = int(halves[Place.STATUS]), int(halves[Place.STATUS_AFTER])
    flags = Fault.LOOSE_STAMP if uncertainty > STAMP_LIMIT else Fault.NONE
    if after & READY_BIT or (after ^ status) & SUBPAGE_BIT:
        flags |= Fault.TORN
    stamp = (earliest + latest + 1) // 2
    return Subpage(camera, stamp, uncertainty, flags, status & SUBPAGE_BIT, control, words)


def decode_imu(records: Record, previous: int | None = None) -> ImuSamples:
    """`records` has a row each. `previous` is the stamp of the sample before them, if there was one."""
    stamps = _time(records, Place.BEGAN)
    gaps = np.diff(stamps, prepend=stamps[:1] if previous is None else np.int64(previous))
    flags = np.where(gaps > 1.5 * BNO055_PERIOD, Fault.MISSED.value, 0).astype(np.uint16)
    words = records.view(np.uint16)[:, Place.IMU_DATA : Place.IMU_DATA + BNO055_WORDS]
    return ImuSamples(stamps, flags, np.ascontiguousarray(words).byteswap().view(np.uint8))


def _time(records: Record, place: Place) -> Ints:
    return whole_time(records[..., Place.EPOCH // 2], records[..., place // 2])
