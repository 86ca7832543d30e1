"""The columns that tracking gives: each quantity now and ahead, with its 95% band."""

from collections.abc import Collection, Sequence

import numpy as np

from edgepinn.arrays import NORMAL_95, Floats
from edgepinn.controlling.estimation import Estimate, Forecast
from edgepinn.runtime import Deployment

CELLS = 1600
"""In which a field is looked at."""
_BAND = ("", "_low", "_high")


class Table:
    """The quantities are the states, or for an operator each field's mean, and its value where it is greatest."""

    def __init__(self, deployment: Deployment, unknown: Collection[str]) -> None:
        self._fields: list[tuple[Floats, Floats]] = []
        self.quantities = [(port.name, port.unit) for port in deployment.states]
        if trunk := deployment.trunk:
            side = round(CELLS ** (1 / len(trunk.variables)))
            shares = (np.arange(side) + 0.5) / side
            grid = np.meshgrid(*(port.lower + shares * (port.upper - port.lower) for port in trunk.variables))
            points = np.column_stack([axis.ravel() for axis in grid])
            self._fields = [trunk.linear(points, name) for name, _ in trunk.fields]
            self.quantities = [(f"{name}_{x}", unit) for name, unit in trunk.fields for x in ("mean", "max")]
        self._estimated = [k for k, port in enumerate(deployment.controls) if port.name in unknown]
        banded = [
            (name + when + end, unit)
            for when in ("", "_ahead")
            for name, unit in self.quantities
            for end in _BAND
        ]
        inputs = [(deployment.controls[k].name, deployment.controls[k].unit) for k in self._estimated]
        self.columns = [("t", "s"), *banded, *inputs, ("alarm", "1")]
        """Names and units."""

    def rows(self, estimates: Sequence[Estimate], forecast: Forecast, alarms: Sequence[bool]) -> Floats:
        states, covariances, inputs = (
            np.array([getattr(each, name) for each in estimates])
            for name in ("state", "covariance", "inputs")
        )
        bands = self._bands(states, covariances), self._bands(forecast.states, forecast.covariances)
        return np.column_stack(
            [[each.time for each in estimates], *bands, inputs[:, self._estimated], alarms]
        )

    def _bands(self, states: Floats, covariances: Floats) -> Floats:
        readings = [(row, 0.0) for row in np.eye(states.shape[1]) if not self._fields]
        for matrix, offset in self._fields:
            greatest = (states @ matrix.T + offset).argmax(axis=1)
            readings += [(matrix.mean(axis=0), offset.mean()), (matrix[greatest], offset[greatest])]
        columns = []
        for row, constant in readings:
            value = (states * row).sum(axis=1) + constant
            variance = np.einsum("...i,...ij,...j->...", row, covariances, row)
            margin = NORMAL_95 * np.sqrt(np.abs(variance))
            columns += [value, value - margin, value + margin]
        return np.column_stack(columns)
