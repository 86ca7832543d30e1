"""What the user says about a video: its scale, which pixels and frames to keep, and how to convert a recording."""

import math
import os
import re
from dataclasses import dataclass
from numbers import Integral

from numpy.typing import ArrayLike

from edgepinn.errors import DataError, ModelError
from edgepinn.model.units import to_si

SMOOTHING_WINDOWS = range(5, 2002)
_PLUS_MINUS = re.compile(r"\+/?-|±")
_SIZE = re.compile(r"\s*([1-9]\d{0,8})\s*[xX*\u00d7]\s*([1-9]\d{0,8})\s*")
_SPAN = r"\s*(\d{0,9})\s*:\s*(\d{0,9})\s*"


@dataclass(frozen=True, eq=False)
class VideoOptions:
    pitch: str | float | None = None
    """A pixel's width on the object: "2.5mm", or with its standard uncertainty "2.5mm+-0.1mm", "2.5mm±4%"."""
    size: str | None = None
    """Columns by rows, as in "32x24"."""
    region: str | None = None
    """ "COL0:COL1,ROW0:ROW1", counted from 0 and without the upper ends. An end may be left out."""
    mask: str | os.PathLike[str] | ArrayLike | None = None
    """A picture that is not zero at the pixels to keep."""
    smooth: int | None = None
    """The window of a Savitzky-Golay filter, in frames."""
    every: int = 1
    """One frame in so many is kept."""
    camera: int | None = None
    """Which of a recording's cameras, from 0."""
    emissivity: float | None = None
    reflected: str | float | None = None
    """These two replace a recording's own. The temperature is in kelvin, or as in "23degC"."""

    def __post_init__(self) -> None:
        if self.pitch is not None:
            read_pitch(self.pitch, "m", "--pitch")
        self.shape()
        self.window()
        if self.smooth and not (isinstance(self.smooth, Integral) and self.smooth in SMOOTHING_WINDOWS):
            raise DataError(
                f"--smooth {self.smooth}: expected a whole number of frames from {SMOOTHING_WINDOWS[0]} to "
                f"{SMOOTHING_WINDOWS[-1]:,}, as in --smooth 101."
            )
        if not isinstance(self.every, Integral) or self.every < 1:
            raise DataError(f"--every {self.every}: expected a whole number from 1, as in --every 10.")

    def shape(self) -> tuple[int, int] | None:
        """Rows and columns."""
        if self.size is None:
            return None
        if not (match := _SIZE.fullmatch(str(self.size))):
            raise DataError(f"--size {self.size}: expected columns by rows, as in --size 32x24.")
        return int(match[2]), int(match[1])

    def window(self) -> tuple[slice, slice]:
        """The region's rows and columns."""
        if self.region is None:
            return slice(None), slice(None)
        if match := re.fullmatch(f"{_SPAN},{_SPAN}", str(self.region)):
            left, right, top, bottom = (int(end) if end else None for end in match.groups())
            if (right is None or right > (left or 0)) and (bottom is None or bottom > (top or 0)):
                return slice(top, bottom), slice(left, right)
        raise DataError(
            f"--region {self.region}: expected COL0:COL1,ROW0:ROW1 in pixels, counted from 0 and each rising. "
            "--region 0:32,5:16 keeps columns 0 to 31 and rows 5 to 15."
        )


def read_length(text: str | float, unit: str, place: str) -> tuple[float, float]:
    """A length in `unit`, and its standard uncertainty. In "2.5+-0.1mm" the two share a unit."""
    value, *rest = (part.strip() for part in _PLUS_MINUS.split(str(text), maxsplit=1))
    spread = rest[0] if rest else "0"
    try:
        if spread.endswith("%"):
            length = to_si(value, unit)
            error = abs(length) * to_si(spread[:-1], "1") / 100
        else:
            length = to_si(value if _unit_of(value) else value + _unit_of(spread), unit)
            error = to_si(spread if _unit_of(spread) else spread + _unit_of(value), unit)
    except ModelError as failure:
        raise DataError(f"{place} {text}: {failure}.") from None
    if not (math.isfinite(length) and 0 <= error < math.inf):
        raise DataError(f"{place} {text}: expected a finite length, as in 2.5mm, 2.5mm+-0.1mm or 2.5mm+-4%.")
    return length, error


def read_pitch(text: str | float, unit: str, place: str) -> tuple[float, float]:
    """The pitch, and its standard uncertainty as a share of it."""
    pitch, error = read_length(text, unit, place)
    if not error < pitch < 1e12 or pitch < 1e-12:
        raise DataError(
            f"{place} {text}: expected a length above zero and above its uncertainty, as in 2.5mm."
        )
    if unit == "m" and pitch >= 0.5 and not any(map(_unit_of, _PLUS_MINUS.split(str(text).rstrip("% ")))):
        raise DataError(
            f"{place} {text}: without a unit that is {pitch:g} m for each pixel. Write {pitch:g}mm, or "
            f"{pitch:g}m if it is so."
        )
    return pitch, error / pitch


def _unit_of(text: str) -> str:
    return re.sub(r"^\s*[-+]?[\d.]+([eE][-+]?\d+)?", "", text).strip()
