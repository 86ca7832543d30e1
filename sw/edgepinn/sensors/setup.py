"""What a recording says of itself before its first sample."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from edgepinn.errors import DataError
from edgepinn.sensors import amg8833, eeprom
from edgepinn.sensors.samples import ZERO_CELSIUS, Words

VERSION = 1
MOST_CAMERAS = 64
_KINDS = {"mlx90640": (eeprom.SHAPE, eeprom.WORDS), "amg8833": (amg8833.SHAPE, amg8833.WORDS)}


@dataclass(frozen=True, eq=False)
class Camera:
    kind: str = "mlx90640"
    eeprom: Words | None = None  # an MLX90640 without one did not answer

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise DataError(f"{self.kind!r} is no known camera; choose {' or '.join(_KINDS)}")

    @property
    def absent(self) -> bool:
        return self.kind == "mlx90640" and self.eeprom is None

    @property
    def shape(self) -> tuple[int, int]:
        return _KINDS[self.kind][0]

    @property
    def words(self) -> int:
        return _KINDS[self.kind][1]


@dataclass(frozen=True, eq=False)
class Setup:
    cameras: tuple[Camera, ...]
    imu: bool
    simulated: bool
    emissivity: float | None = None
    reflected: float | None = None  # K; without it, each camera's own estimate of the room
    origin: int = 0  # the stamp that counts as time zero
    started: str = ""  # by the wall clock, in ISO 8601
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_surface(self.emissivity, self.reflected)
        if len(self.cameras) > MOST_CAMERAS:
            raise DataError(f"a recording holds at most {MOST_CAMERAS} cameras, not {len(self.cameras)}")

    def to_json(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)}, default=lambda array: array.tolist())

    @classmethod
    def from_json(cls, text: bytes) -> "Setup":
        try:
            stored = json.loads(text)
            if stored["version"] > VERSION:
                raise DataError(
                    f"it is in format {stored['version']}, and this edgepinn reads up to {VERSION}; upgrade edgepinn"
                )
            cameras = tuple(
                Camera(one["kind"], None if one["eeprom"] is None else np.array(one["eeprom"], np.uint16))
                for one in stored["cameras"]
            )
            return cls(
                cameras,
                bool(stored["imu"]),
                bool(stored["simulated"]),
                stored["emissivity"],
                stored["reflected"],
                int(np.int64(stored["origin"])),
                str(stored["started"]),
                dict(stored["settings"]),
            )
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise DataError(f"its /setup message is not as edgepinn writes it ({error!r})") from None


def check_surface(emissivity: float | None, reflected: float | None) -> None:
    if emissivity is not None and not 0 < emissivity <= 1:
        raise DataError(
            f"an emissivity lies above 0 and at most at 1, and {emissivity} does not; matt paint has 0.95"
        )
    if reflected is not None and not 150 <= reflected <= 2000:
        raise DataError(
            f"a reflected temperature of {reflected} K is outside 150 to 2000 K; write a room's as 23degC or 296K"
        )


def read_temperature(value: float | str | None) -> float | None:
    """Kelvin, from a number of them or a text such as "23degC". The board has no Pint."""
    if not isinstance(value, str):
        return value
    if not (match := re.fullmatch(r"\s*([-+]?\d+\.?\d*)\s*(K|(?:deg|°)?C)?\s*", value)):
        raise DataError(f"{value!r} is no temperature; write it as 23degC or 296K")
    return float(match[1]) + ZERO_CELSIUS * (match[2] not in (None, "K"))


def advice(emissivity: float | None) -> list[str]:
    if emissivity is None or emissivity >= 0.3:
        return []
    return [
        f"At an emissivity of {emissivity:g} the cameras see mostly reflections, and noise grows "
        f"{1 / emissivity:.3g} times. Paint the surface matt black, or tape it, and use 0.95."
    ]
