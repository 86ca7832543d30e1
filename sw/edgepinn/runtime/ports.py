"""A deployed network's inputs and outputs, in SI."""

import math
from dataclasses import dataclass

import numpy as np

_LARGEST_SINGLE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class InputPort:
    name: str
    unit: str
    lower: float
    upper: float
    origin: float = 0.0
    """Taken off in float64, before anything else: float32 holds seconds since 1970 only to two minutes."""
    periodic: bool = False
    """The range is one turn of an angle, which wraps instead of saturating."""
    fitted: float | None = None
    """The fit's value, if this is a parameter of the model."""

    def __post_init__(self) -> None:
        lower, upper = self.lower - self.origin, self.upper - self.origin
        held = -_LARGEST_SINGLE < lower < upper - 2 / _LARGEST_SINGLE < _LARGEST_SINGLE
        if not held or np.float32(lower) == np.float32(upper):
            raise ValueError(f"float32 cannot hold the range of {self.name}, {self.lower} to {self.upper}")
        if self.fitted is not None and not math.isfinite(self.fitted):
            raise ValueError(f"the fitted {self.name} is not finite")


@dataclass(frozen=True)
class OutputPort:
    name: str
    unit: str
    scale: float
    """SI for one count of the accumulator; for a predictor, per second."""
    offset: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.scale < _LARGEST_SINGLE and abs(self.offset) < _LARGEST_SINGLE):
            raise ValueError(f"float32 cannot hold the scale and the offset of {self.name}")
