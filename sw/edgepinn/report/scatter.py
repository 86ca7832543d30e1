"""Where things go in a scatter plot, in the pixels of its SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from edgepinn.report.notation import figure

WIDTH, HEIGHT = 480, 300
LEFT, RIGHT, TOP, BOTTOM = 76, 468, 10, 256
MOST_TICKS = 7
_LOGARITHMIC = 8
"""An axis is so if its values differ by this factor."""


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    series: int
    label: str


@dataclass(frozen=True)
class Scatter:
    across: str
    up: str
    dots: list[Dot]
    columns: list[tuple[float, str]]
    levels: list[tuple[float, str]]
    """These two are ticks: a place, and its text."""
    front: str
    """The path of the least y that any x so far has reached."""
    box: tuple[int, ...] = (WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM)


def scatter_of(across: str, up: str, dots: Sequence[Dot], with_front: bool) -> Scatter:
    dots = sorted(dots, key=lambda dot: (dot.x, dot.y))
    xs, columns = _axis([dot.x for dot in dots], LEFT, RIGHT)
    ys, levels = _axis([dot.y for dot in dots], BOTTOM, TOP)
    steps = "".join(f"H{x}V{y}" for x, y in zip(xs, accumulate(ys, max), strict=True))
    placed = [Dot(x, y, dot.series, dot.label) for x, y, dot in zip(xs, ys, dots, strict=True)]
    return Scatter(across, up, placed, columns, levels, f"M{xs[0]} {ys[0]}{steps}H{RIGHT}" * with_front)


def _axis(values: list[float], start: int, end: int) -> tuple[list[float], list[tuple[float, str]]]:
    """The places of values that are not negative, and the ticks."""
    low, high = min(values), max(values)
    if logarithmic := 0 < _LOGARITHMIC * low < high:
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [
            factor * 10.0**decade for decade in decades for factor in (1, 2, 5)[: 1 + 2 * (len(decades) < 5)]
        ]
        margin = (high / low) ** 0.06
        low, high = low / margin, high * margin
    else:
        low, high = -0.04 * (high or 1), 1.06 * (high or 1)
        power = 10.0 ** math.floor(math.log10(high / MOST_TICKS))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * MOST_TICKS > high)
        ticks = [step * count for count in range(MOST_TICKS)]
    scale = math.log if logarithmic else float

    def place(value: float) -> float:
        return round(start + (end - start) * (scale(value) - scale(low)) / (scale(high) - scale(low)), 1)

    ticks = [tick for tick in ticks if low <= tick <= high]
    kept = ticks[:: 1 + (len(ticks) - 1) // MOST_TICKS]
    return list(map(place, values)), [(place(tick), figure(f"{tick:g}")) for tick in kept]
