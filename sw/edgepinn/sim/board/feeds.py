"""The records that each of the bundled programs commits, and when, worked out without running it."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.board import iic, programs, records
from edgepinn.board.programs import IMU_ADDRESSES, Program
from edgepinn.board.records import READY_BIT, Place, Record
from edgepinn.board.registers.capture import EPOCH_SHIFT, IMU_RECORD_WORDS, SLOT_WORDS
from edgepinn.sensors.mlx90640 import RATES, control_word
from edgepinn.sensors.samples import MICROSECOND
from edgepinn.sim.board.world import Sensors

Feed = Iterator[tuple[float, Record]]
"""Each record with the time of its commit. All times here are in microseconds."""

RISE = 0.12  # of the buses' wires
_LAG_CYCLES = 2  # that the guard adds to each period of SCL
_SETTLING = 1000  # after the core's reset, and again before the trigger
_POLL, _CLEAR = 57, 47  # SCL clocks
_STRETCH = 4.0  # the BNO055's mean stretching of a byte, as its model at the pins has it
_BATCH = 32


@dataclass(frozen=True)
class Start:
    """Of a program on a bus."""

    sensors: Sensors
    bus: int
    time: int
    clock_hz: int

    def scl_period(self, rate_hz: int) -> float:
        return (1 / rate_hz + _LAG_CYCLES / self.clock_hz) / MICROSECOND + RISE


@cache
def known_programs(clock_hz: int) -> list[tuple[Program, Callable[[Program, Start], Feed | None]]]:
    """Each with what gives its feed, or None if the sensor that it looks for is not there."""
    controls = [control_word(rate, chess) for rate in RATES for chess in (True, False)]
    return [
        *((programs.mlx90640(control, clock_hz), partial(_mlx90640, control)) for control in controls),
        *(
            (programs.bno055(clock_hz, address=address), partial(_bno055, address))
            for address in IMU_ADDRESSES
        ),
        (programs.mlx90640_eeprom(clock_hz), _eeprom),
        (programs.amg8833(clock_hz), _amg8833),
    ]


def _mlx90640(control: int, program: Program, start: Start) -> Feed | None:
    sensors, clock = start.sensors, start.scl_period(iic.FAST_PLUS)
    poll, read = _POLL * clock, program.read_clocks * clock
    busy = _CLEAR * clock + read + 3 * poll
    period = program.period / 2 / sensors.speeds[start.bus]
    trigger = start.time + 2 * _SETTLING

    def batch(reads: Floats) -> Feed:
        # The first two subpages are dropped. A read that outlasts the period is followed by the next at once.
        seen = trigger + 3 * period + reads * max(period, busy)
        counts = np.floor((seen - trigger) / period + 1e-6).astype(np.int64) - 1
        ready = trigger + (counts + 1) * period
        torn = seen + busy > ready + period
        latest = seen + poll * sensors.rng.uniform(0.3, 1.3, len(reads))
        began = latest + _CLEAR * clock
        words = sensors.mlx90640(start.bus, (ready - start.time) * MICROSECOND, counts % 2, control)
        times = {Place.EARLIEST: latest - 2 * poll, Place.LATEST: latest}
        status = {
            Place.STATUS: counts % 2 | READY_BIT,
            Place.STATUS_AFTER: (counts + torn) % 2 | READY_BIT * torn,
        }
        return _records(began, read, 2 * poll, words, times, status | {Place.CONTROL: control})

    return _batches(batch, period) if sensors.world.camera_kind == "mlx90640" else None


def _eeprom(program: Program, start: Start) -> Feed | None:
    if start.sensors.world.camera_kind != "mlx90640":
        return None
    clock, words = start.scl_period(iic.FAST), start.sensors.cameras[start.bus].eeprom[None]
    return _records(
        np.array([start.time + _SETTLING], np.float64), program.read_clocks * clock, _POLL * clock, words
    )


def _amg8833(program: Program, start: Start) -> Feed | None:
    clock = start.scl_period(iic.FAST)

    def batch(reads: Floats) -> Feed:
        began = start.time + _SETTLING + (reads + 1.5) * program.period
        words = start.sensors.amg8833(start.bus, (began - program.period / 2 - start.time) * MICROSECOND)
        return _records(began, program.read_clocks * clock, _POLL * clock, words.byteswap())

    return _batches(batch, program.period) if start.sensors.world.camera_kind == "amg8833" else None


def _bno055(address: int, program: Program, start: Start) -> Feed | None:
    clock = start.scl_period(iic.FAST) + _STRETCH / 9

    def batch(reads: Floats) -> Feed:
        began = start.time + _SETTLING + 2 * _POLL * clock + reads * records.BNO055_PERIOD
        words = start.sensors.bno055((began - start.time) * MICROSECOND).view(">u2")
        return _records(began, program.read_clocks * clock, _POLL * clock, words, imu=True)

    return _batches(batch, program.period) if start.sensors.world.imu_address == address else None


def _batches(batch: Callable[[Floats], Feed], period: float) -> Feed:
    """The world is never asked about more than a second or two ahead."""
    size = min(max(int(1 / MICROSECOND / period), 1), _BATCH)
    for first in itertools.count(0, size):
        yield from batch(np.arange(first, first + size, dtype=np.float64))


def _records(
    began: Floats,
    read: float,
    tail: float,
    words: np.ndarray,
    times: dict[Place, Any] | None = None,
    halves: dict[Place, Any] | None = None,
    imu: bool = False,
) -> Feed:
    rows = np.zeros((len(began), IMU_RECORD_WORDS if imu else SLOT_WORDS), np.uint32)
    committed = began + read + tail
    for place, values in ({Place.BEGAN: began, Place.ENDED: began + read} | (times or {})).items():
        rows[:, place // 2] = values.astype(np.int64).astype(np.uint32)
    rows[:, Place.EPOCH // 2] = committed.astype(np.int64) >> EPOCH_SHIFT
    for place, values in (halves or {}).items():
        rows.view(np.uint16)[:, place] = values
    data = Place.IMU_DATA if imu else Place.DATA
    rows.view(np.uint16)[:, data : data + words.shape[1]] = words
    return zip(committed.tolist(), rows, strict=True)
