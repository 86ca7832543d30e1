"""What the user may ask of `quantize`."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from edgepinn.errors import QuantizeError
from edgepinn.quantization.likeness import Likeness
from edgepinn.runtime.tables import TABLES

# A DSP48E1 multiplies 18 bits by 25. A 20-bit phase already needs a table of 262,144 entries.
LIMITS = {"width": (1, 128), "weight_bits": (2, 18), "activation_bits": (2, 22), "phase_bits": (4, 20)}


@dataclass(frozen=True)
class QuantizeOptions:
    """Whatever is None is chosen automatically."""

    tolerance: float = 1e-3
    """Each output's RMS error against the solution, as a fraction of half that output's span."""
    width: int | None = None
    """The neurons in each hidden layer."""
    weight_bits: int | None = None
    activation_bits: int | None = None
    """Of the inputs and of the tables' values."""
    phase_bits: int | None = None
    max_dt: float | None = None
    """A predictor's longest step, in seconds. By default, a tenth of the fastest period."""
    seed: int = 0
    activation: str | None = None
    """The tables' function, "sine" or "tanh". By default it is chosen by the task."""
    like: Likeness | None = None
    """Fixes the shape, the activation and the bit widths."""
    prune: float = 0.0
    """Each network is also reached by removing this share of a wider one's neurons, and the better is kept."""
    best_effort: bool = False
    """Where nothing meets the limits, give the closest design in place of an error, as a sweep needs."""

    def __post_init__(self) -> None:
        if not _within(self.tolerance, Real, 0, 1):
            raise QuantizeError(f"tolerance is {self.tolerance!r}; give a fraction between 0 and 1, as 1e-3")
        if self.max_dt is not None and not _within(self.max_dt, Real, 0, math.inf):
            raise QuantizeError(
                f"max_dt is {self.max_dt!r}; give a positive time in seconds, or leave it out"
            )
        if not _within(self.seed, Integral, -1, math.inf):
            raise QuantizeError(f"seed is {self.seed!r}; give a whole number, 0 or more")
        if self.prune != 0 and not _within(self.prune, Real, 0, 1):
            raise QuantizeError(
                f"prune is {self.prune!r}; give a share of the neurons below 1, as 0.3, or leave it out"
            )
        if self.like and self.prune:
            raise QuantizeError("a refit is not pruned; leave out either prune or --like")
        if self.activation not in (None, *TABLES):
            raise QuantizeError(
                f"activation is {self.activation!r}; give {' or '.join(TABLES)}, or leave it out"
            )
        if self.like and (
            given := [name for name in (*LIMITS, "activation") if getattr(self, name) is not None]
        ):
            raise QuantizeError(f"{given[0]} is set by {self.like.source}; leave out either it or --like")
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if value is not None and not _within(value, Integral, least - 1, most + 1):
                raise QuantizeError(
                    f"{name} is {value!r}; give a whole number from {least} to {most}, or leave it out"
                )


def _within(value: float, kind: type, above: float, below: float) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and above < value < below
