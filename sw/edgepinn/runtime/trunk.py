"""An operator's trunk: a network of position whose outputs are the shapes that a field is made of.

    field(position) = mean(position) + the sum over the modes of state[mode] * shape[mode](position)

The branch, which the accelerator runs, takes the states from one step to the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import DataError
from edgepinn.runtime.ports import InputPort

SLACK = 1e-6
"""Of a variable's range, that a point may lie outside it."""
LEAST_NOISE = 1e-4
"""Of half a field's span: no reading is trusted further."""
NOISE_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Trunk:
    variables: tuple[InputPort, ...]
    fields: tuple[tuple[str, str], ...]
    """The name and the unit of each."""
    sizes: Floats
    """Half the span of each field."""
    hidden: Floats
    """(sines, variables + 1): [weights | bias], from the position scaled to [-1, 1] to a phase in turns."""
    output: Floats
    """(fields, modes + 1, sines): from the sines to each mode's shape and then the mean, in SI."""
    spreads: Floats
    """(modes,): the RMS of each state, which decides what too few readings leave open."""

    def __post_init__(self) -> None:
        arrays = self.sizes, self.hidden, self.output, self.spreads
        fields, sines, modes = len(self.fields), len(self.hidden), len(self.spreads)
        shapes = [(fields,), (sines, len(self.variables) + 1), (fields, modes + 1, sines), (modes,)]
        if [array.shape for array in arrays] != shapes:
            raise ValueError("the trunk's layers do not match its ports")
        if not all(np.isfinite(array).all() for array in arrays) or min(*self.sizes, *self.spreads) <= 0:
            raise ValueError("the trunk holds a value that is not finite, or a size that is not positive")

    def linear(self, points: Floats, field: str) -> tuple[Floats, Floats]:
        """The field at `points` (points, variables) is `states @ matrix.T + offset`. Returns those two."""
        shapes = sines(self.hidden, self._scaled(points)) @ self.output[self._place(field)].T
        return shapes[:, :-1], shapes[:, -1]

    def values(self, states: Floats, points: Floats, field: str) -> Floats:
        """(..., modes) to (..., points)."""
        matrix, offset = self.linear(points, field)
        return states @ matrix.T + offset

    def project(self, points: Floats, values: Mapping[str, Floats]) -> Floats:
        """The likeliest states, given some fields' values at `points`. A NaN is no reading.

        The readings' noise is taken from what the modes leave unexplained.
        """
        parts = []
        for field, readings in values.items():
            matrix, offset = self.linear(points, field)
            part = (
                np.column_stack([matrix * self.spreads, readings - offset]) / self.sizes[self._place(field)]
            )
            parts.append(part[np.isfinite(part[:, -1])])
        if not sum(map(len, parts)):
            raise DataError(f"the frame holds no value of {' or '.join(name for name, _ in self.fields)}")
        matrix, wanted = np.hsplit(np.vstack(parts), [-1])
        variance = LEAST_NOISE**2
        for _ in range(NOISE_ROUNDS):
            normal = matrix.T @ matrix + variance * np.eye(len(self.spreads))
            scaled = np.linalg.solve(normal, matrix.T @ wanted)
            spare = max(len(matrix) - len(self.spreads), 1)
            variance = max(float(((matrix @ scaled - wanted) ** 2).sum()) / spare, LEAST_NOISE**2)
        return scaled[:, 0] * self.spreads

    def _place(self, field: str) -> int:
        names = [name for name, _ in self.fields]
        if field not in names:
            raise DataError(f"the operator has no field {field}; choose from {', '.join(names)}")
        return names.index(field)

    def _scaled(self, points: Floats) -> Floats:
        points = np.asarray(points, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != len(self.variables):
            names = ", ".join(port.name for port in self.variables)
            raise DataError(f"a point is a row of {names}, but the points' shape is {points.shape}")
        lower, upper = np.array([(port.lower, port.upper) for port in self.variables]).T
        scaled = (2 * points - lower - upper) / (upper - lower)
        for row, column in np.argwhere(~(np.abs(scaled) <= 1 + SLACK))[:1]:
            port = self.variables[column]
            raise DataError(
                f"a point has {port.name} = {points[row, column]:g}, but the operator's field reaches from "
                f"{port.lower:g} to {port.upper:g} {port.unit} only; check its unit, or leave it out"
            )
        return scaled


def sines(hidden: Floats, scaled: Floats) -> Floats:
    return np.sin(2 * np.pi * (scaled @ hidden[:, :-1].T + hidden[:, -1]))
