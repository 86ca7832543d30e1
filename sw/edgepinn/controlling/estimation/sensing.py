"""What an estimator needs of a run beside its predictor: the sensors, and how far to trust each side."""

import math
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import DataError
from edgepinn.runtime import Trunk
from edgepinn.runtime.files import read_document, write_document

SENSING_FILE = "sensing.json"


@dataclass(frozen=True)
class Sensor:
    """It reads `row @ states + offset`. An operator has one for each field, with no row."""

    name: str
    unit: str
    noise: float
    row: tuple[float, ...] = ()
    offset: float = 0.0
    wanders: bool = False
    """Its zero differs between records, so the estimator finds it anew."""

    def __post_init__(self) -> None:
        if not (0 < self.noise < math.inf and all(map(math.isfinite, (*self.row, self.offset)))):
            raise ValueError(f"the sensor {self.name} needs finite values, and a noise above zero")


@dataclass(frozen=True, eq=False)
class Channels:
    """The readings of one sample: `matrix @ states + offset`, with independent noise."""

    matrix: Floats
    offset: Floats
    noise: Floats
    wanders: Mask

    @staticmethod
    def of(sensors: Sequence[Sensor]) -> "Channels":
        noise, rows, offsets, wanders = zip(*(astuple(sensor)[2:] for sensor in sensors), strict=True)
        return Channels(np.array(rows), np.array(offsets), np.array(noise), np.array(wanders, dtype=np.bool_))

    @staticmethod
    def join(parts: Sequence["Channels"]) -> "Channels":
        return Channels(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


@dataclass(frozen=True)
class Sensing:
    sensors: tuple[Sensor, ...]
    """Those that are linear in the state."""
    disturbance: tuple[float, ...]
    """For each state, the error of its rate as white noise: a standard deviation over root time."""
    equations: tuple[tuple[int, ...], ...]
    """For each equation that is watched, the states whose rates it gives."""
    period: float
    """Of the fastest motion, in seconds."""
    timed: bool = False
    """The last state is the time itself."""

    def __post_init__(self) -> None:
        count = len(self.disturbance)
        if not (0 < self.period < math.inf and all(0 <= level < math.inf for level in self.disturbance)):
            raise ValueError("the period is above zero, and no disturbance is negative")
        if any(len(sensor.row) not in (0, count) for sensor in self.sensors):
            raise ValueError("a sensor needs a coefficient for each state")
        if not all(states and 0 <= min(states) <= max(states) < count for states in self.equations):
            raise ValueError("an equation names a state that does not exist")

    def sensor(self, name: str) -> Sensor:
        for sensor in self.sensors:
            if sensor.name == name:
                return sensor
        names = ", ".join(sensor.name for sensor in self.sensors) or "none"
        raise DataError(f"{name} is no sensor that is linear in the state; this run's are: {names}")

    def probes(self, trunk: Trunk, points: Floats, field: str) -> Channels:
        """An operator's field, read at `points` (points, variables)."""
        matrix, offset = trunk.linear(points, field)
        noise = np.full(len(offset), self.sensor(field).noise)
        return Channels(matrix, offset, noise, np.zeros(len(offset), dtype=np.bool_))


def save_sensing(sensing: Sensing, folder: Path | str) -> None:
    write_document(Path(folder) / SENSING_FILE, asdict(sensing))


def load_sensing(folder: Path | str) -> Sensing:
    return read_document(Path(folder) / SENSING_FILE, _parse)


def _parse(content: Any) -> Sensing:
    return Sensing(
        tuple(map(_parse_sensor, content["sensors"])),
        tuple(map(float, content["disturbance"])),
        tuple(tuple(map(int, states)) for states in content["equations"]),
        float(content["period"]),
        bool(content["timed"]),
    )


def _parse_sensor(each: Any) -> Sensor:
    reading = tuple(map(float, each["row"])), float(each["offset"]), bool(each["wanders"])
    return Sensor(str(each["name"]), str(each["unit"]), float(each["noise"]), *reading)
