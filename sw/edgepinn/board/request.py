"""Checks on what a user asks of a capture, all of which can be made before the board is touched."""

import math
import os

from edgepinn.errors import DataError
from edgepinn.sensors.mlx90640 import control_word

RATE, PATTERN = 32, "chess"
PATTERNS = ("chess", "interleaved")


def control_for(rate: float, pattern: str) -> int:
    if pattern not in PATTERNS:
        raise DataError(f"an MLX90640 has no pattern {pattern!r}; choose {' or '.join(PATTERNS)}")
    return control_word(rate, pattern == "chess")


def check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise DataError(f"{seconds} seconds is no length of time; give a positive number")


def check_new(path: str | os.PathLike[str]) -> None:
    if os.path.lexists(path):
        raise DataError(f"{path} exists, and a recording is never overwritten; choose another name")
