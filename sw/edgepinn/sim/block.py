"""A thin block with a heater, solved by a method that shares nothing with `fit`.

The face obeys T_t = alpha (T_xx + T_yy) - LOSS (T - air) + source, and each edge -T_n = EDGE_LOSS (T - air).
Finite volumes turn that into a linear system, whose two axes separate. It is integrated exactly in time
through the eigenvectors of each axis. A flux into an edge is a source in the cells along it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from edgepinn.arrays import Floats

LOSS = 2e-3  # 1/s: 11 W/(m**2 K) from both faces of 3 mm of steel
EDGE_LOSS = 0.2  # 1/m: the same, over the conductivity


@dataclass(frozen=True)
class HeatedBlock:
    columns: int
    rows: int
    cell: float
    """The side of a finite volume, in m."""
    alpha: float
    power: float
    """In K/s, over the rectangle of the two spans."""
    x_span: tuple[float, float]
    y_span: tuple[float, float]

    def rises(self, ages: Floats, group: int = 1) -> Floats:
        """(ages, rows, columns): how far above the air, so long after the heater came on.

        Each value is the mean of `group` by `group` cells.
        """
        (x_rates, x_modes), (y_rates, y_modes) = self._modes(self.columns), self._modes(self.rows)
        x_share, y_share = self._covered(self.x_span, self.columns), self._covered(self.y_span, self.rows)
        rates = self.alpha * (y_rates[:, None] + x_rates) + LOSS
        final = self.power * np.outer(y_share @ y_modes, x_share @ x_modes) / rates
        across, down = (modes.reshape(-1, group, len(modes)).mean(axis=1) for modes in (x_modes, y_modes))
        return np.array([down @ (final * -np.expm1(-rates * age)) @ across.T for age in np.maximum(ages, 0)])

    def _modes(self, cells: int) -> tuple[Floats, Floats]:
        """The eigenvalues and eigenvectors of -d2/dx2 on a row of cells that loses heat at both ends."""
        width = self.cell
        diagonal = np.full(cells, 2 / width**2)
        diagonal[[0, -1]] = 1 / width**2 + EDGE_LOSS / (1 + EDGE_LOSS * width / 2) / width
        return eigh_tridiagonal(diagonal, np.full(cells - 1, -1 / width**2))

    def _covered(self, span: tuple[float, float], cells: int) -> Floats:
        """The share of each cell that lies in `span`."""
        return np.diff(np.clip(self.cell * np.arange(cells + 1), *span)) / self.cell
