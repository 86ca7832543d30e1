"""A record's measured inputs as functions of time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from edgepinn.arrays import Floats
from edgepinn.data.measurements import Record, Series
from edgepinn.errors import FitError
from edgepinn.fitting import window
from edgepinn.model.definition import Model

MOST_OVERSAMPLING = 256


def is_stepped(series: Series) -> bool:
    """Whether an input mostly repeats its value, and else jumps, as a command does; it is then held."""
    changes = np.diff(series.values)
    # Squared second differences sum to twice the first ones for jumps, and to far less for a smooth pulse.
    jumps = np.sum(np.diff(changes, prepend=0, append=0) ** 2) >= np.sum(changes**2)
    return bool(len(changes) and np.mean(changes == 0) >= 0.5 and jumps)


@dataclass(frozen=True)
class Drive:
    """Beyond its samples, an input keeps its first or its last value."""

    start: float
    inputs: tuple[Series, ...] = ()
    stepped: tuple[bool, ...] = ()

    def given(self, times: Any) -> list[Any]:
        """The variable, its start and the inputs, as kernels take them."""
        values = [
            series.values[np.maximum(np.searchsorted(series.times, times, side="right") - 1, 0)]
            if stepped
            else np.interp(times, series.times, series.values)
            for series, stepped in zip(self.inputs, self.stepped, strict=True)
        ]
        return [times, self.start, *values]

    def renewed(self, inputs: tuple[Series, ...]) -> "Drive":
        """With other samples. Where the fit overruled what an input's values suggested, its choice stands."""
        each = zip(self.inputs, self.stepped, inputs, strict=True)
        stepped = tuple(is_stepped(new) if held == is_stepped(old) else held for old, held, new in each)
        return Drive(self.start, inputs, stepped)

    def collocated(self, left: Floats, half: Floats, points: int) -> list[Floats]:
        """Each input at the windows' Gauss points, projected so that every sample between them counts."""
        if not self.inputs:
            return []
        count = int(np.clip(4 * half.max() / self.spacing, 2 * points, MOST_OVERSAMPLING))
        fine, weights = window.gauss(count)
        analysis = legendre.legvander(fine, points - 1) * weights[:, None] * (np.arange(points) + 0.5)
        projection = analysis @ legendre.legvander(window.gauss(points)[0], points - 1).T
        return [values @ projection for values in self.given(left[:, None] + half[:, None] * (fine + 1))[2:]]

    @cached_property
    def jumps(self) -> Floats:
        """When a held input changes."""
        each = zip(self.inputs, self.stepped, strict=True)
        return np.unique(np.hstack([[], *(s.times[1:][np.diff(s.values) != 0] for s, held in each if held)]))

    @cached_property
    def spacing(self) -> float:
        """A time step short enough to miss no change of an input."""
        each = zip(self.inputs, self.stepped, strict=True)
        steps = [np.median(np.diff(s.times)) for s, held in each if not held and len(s.times) > 1]
        return float(min([*steps, np.diff(self.jumps).min(initial=np.inf)]))


def drive_of(model: Model, record: Record, start: float) -> Drive:
    if missing := [quantity.name for quantity in model.inputs if quantity.name not in record.inputs]:
        raise FitError(f"{model.name} is driven by {', '.join(missing)}; give a log that holds it")
    inputs = tuple(record.inputs[quantity.name] for quantity in model.inputs)
    return Drive(start, inputs, tuple(map(is_stepped, inputs)))
