"""A column's values in SI, and the signs that a column without a unit is not in SI."""

import math
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.headers import spelling
from edgepinn.data.table import Column
from edgepinn.errors import ModelError
from edgepinn.model.units import conversion

LARGEST = 1e100
"""Beyond this a number marks an overflow or a missing value, and is no measurement."""
_SAMPLES = 2000
_BY_QUANTITY = {("g", "m/s**2"): "standard_gravity", ("C", "K"): "degC", ("F", "K"): "degF"}


@dataclass(frozen=True)
class Scale:
    unit: str
    factor: float = 1.0
    offset: float = 0.0

    def to_si(self, values: Floats) -> Floats:
        return values if (self.factor, self.offset) == (1.0, 0.0) else values * self.factor + self.offset


@dataclass(frozen=True)
class Doubt:
    """Why values are probably not in SI, and the unit that they seem to have."""

    reason: str
    unit: str


def scale_of(unit: str, si_unit: str) -> Scale:
    """Raises ModelError if `unit` is unknown or measures something else."""
    if unit == si_unit:
        return Scale(unit)
    spelt = spelling(unit) or unit
    spelt = _BY_QUANTITY.get((spelt, si_unit), spelt)
    try:
        return Scale(spelt, *conversion(spelt, si_unit))
    except ModelError:  # Letter case is all that tells mM from mm, and mS from ms.
        return Scale(unit, *conversion(unit, si_unit))


def header_scale(column: Column, si_unit: str) -> Scale | None:
    """None unless the header gives a unit that converts to `si_unit`."""
    try:
        return scale_of(column.header.unit, si_unit) if column.header.unit else None
    except ModelError:
        return None


def doubt_values(values: Floats, si_unit: str) -> Doubt | None:
    if si_unit not in ("rad", "rad/s", "K"):
        return None
    sample = _finite(values[:: len(values) // _SAMPLES | 1])
    if not len(sample):
        return None
    # Spikes must not count, so the ends of the range are its 5th and 95th percentiles.
    ordered = np.sort(sample)
    low, middle, high = ordered[[len(ordered) // 20, len(ordered) // 2, -1 - len(ordered) // 20]]
    span = f"its values run from about {low:.4g} to {high:.4g}"
    if si_unit == "K":
        return Doubt(f"{span}, which looks like Celsius, not kelvin", "degC") if middle < 200 else None
    if si_unit == "rad/s":
        return Doubt(f"{span}, which looks like degrees a second", "deg/s") if max(-low, high) > 100 else None
    # Heavy noise can spread radians over more than a turn, but then the signal is not smooth.
    wide = high - low > 1.05 * math.tau and _typical_step(values) < (high - low) / 8
    if wide or high - low > 2 * math.tau or abs(middle) > 2 * math.tau:
        return Doubt(f"{span}, which looks like degrees, not radians", "deg")
    gaps = np.diff(ordered)
    gaps = gaps[gaps > 1e-9]
    if len(sample) >= 30 and len(gaps) >= 4 and gaps.min() > 0.0999 and high - low > math.pi:
        steps = gaps / gaps.min()
        if np.abs(steps - np.rint(steps)).max() < 1e-3:
            return Doubt(f"it moves in steps of {gaps.min():.3g}, which looks like degrees", "deg")
    return None


def doubt_times(times: Floats, title: str, slow: bool, framed: bool = False) -> Doubt | None:
    """`slow` processes, such as cooling, are often logged at whole numbers of seconds, or by hand in minutes.

    What is `framed` comes from a camera or a program, and neither counts in minutes.
    """
    sample = _finite(times[:_SAMPLES])
    if len(sample) < 2:
        return None
    first = float(sample[0])
    for unit, per_second in (("ns", 1e9), ("us", 1e6), ("ms", 1e3)):
        if first > 1e8 * per_second:
            return Doubt(f"it starts at {first:.0f}, which looks like {unit} since 1970", unit)
    if 30_000 < first < 60_000:  # A spreadsheet counts days from 1900.
        seconds = _typical_step(sample) * 86400
        # A step of 0.0005 is 43.2 s as a fraction of a day, but far likelier 2 kHz.
        is_round = abs(seconds - round(seconds, 1)) < 1e-3 * seconds and (
            seconds < 2 or round(seconds, 1) % 1 == 0
        )
        in_minutes = any(abs(seconds / (60 * n) - 1) < 1e-3 for n in range(1, 61) if 60 % n == 0)
        if "date" in title.lower() or (seconds < 80 and is_round) or in_minutes:
            return Doubt(f"it starts at {first:.6f}, which looks like a spreadsheet's date", "day")
    if (sample != np.rint(sample)).any():
        return None
    step = _typical_step(sample)
    if (step >= 100 and step % 60) if slow else (step >= 5 and step * len(times) >= 200):
        return Doubt(f"it moves in whole steps of {step:.0f}, which looks like milliseconds", "ms")
    if slow and not framed and title != "t" and np.ptp(_finite(times)) <= 180:
        return Doubt(f"it spans only {np.ptp(_finite(times)):.0f}, which looks like minutes", "min")
    return None


def _finite(values: Floats) -> Floats:
    return values[np.abs(values) <= LARGEST]


def _typical_step(values: Floats) -> float:
    steps = np.abs(np.diff(_finite(values[:_SAMPLES])))
    steps = steps[steps > 0]
    return float(np.median(steps)) if len(steps) else 0.0
