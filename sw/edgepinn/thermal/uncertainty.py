"""The standard uncertainty of each fused value, on the calibration's own scale."""

import numpy as np
from scipy.optimize import nnls

from edgepinn.arrays import Floats
from edgepinn.thermal.fusion import Fusion
from edgepinn.thermal.imaging import steepness, temperature

_LEAST_SHIFT = 0.02  # pixels: the lens's model is no better, whatever the alignment's statistics say


class Uncertainty:
    """Noise, what the model leaves unexplained near a cell, and the slope there times the alignment's error."""

    def __init__(self, fusion: Fusion, scale_error: float) -> None:
        self._grid, self._scale_error = fusion.grid, scale_error
        witnesses, excess = fusion.witnesses, fusion.excess(fusion.witnesses)
        shares = np.vstack([each.design for each in witnesses.values()]).T ** 2
        nearby = shares @ np.vstack(list(excess.values())) / (1e-30 + shares.sum(axis=1, keepdims=True))
        field = fusion.solve({number: fusion.survey.pictures[number] for number in witnesses})
        # Errors of offset stay as they are, and errors of gain and of blur grow with the heat.
        fits = [
            nnls(np.column_stack([np.ones_like(u), u**2]), squares)[0]
            for u, squares in zip(field, nearby, strict=True)
        ]
        self._fixed, self._growing = np.transpose(fits)[:, :, None] / max(len(witnesses) - 1, 1)
        cameras = [each.camera for each in witnesses.values()]
        self._shift = min(np.hypot(c.error, _LEAST_SHIFT) * c.view.pitch(fusion.grid.block) for c in cameras)

    @property
    def stretch(self) -> float:
        """That of the field's lengths, as a share of them: two opposite edges are each off by the alignment's error."""
        return float(np.sqrt(2) * self._shift / self._grid.block.size.min())

    def of(self, radiances: Floats, noise_variance: Floats) -> Floats:
        """In K. Both arguments are (cells, ticks)."""
        grid = self._grid
        # The steepest slope is usually the step from the rim down to the room.
        framed = np.pad(radiances.reshape(grid.rows, grid.columns, -1), ((1, 1), (1, 1), (0, 0)))
        slopes = np.gradient(framed, *grid.cell[::-1], axis=(0, 1))
        moved = np.hypot(*slopes)[1:-1, 1:-1].reshape(radiances.shape) * self._shift
        variance = noise_variance + self._fixed + self._growing * radiances**2 + moved**2
        return np.hypot(
            np.sqrt(variance) / steepness(np.maximum(temperature(radiances), 1)), self._scale_error
        )
