"""The imaging model, worked out once for an operator's modes, so that the board needs none of the geometry."""

import numpy as np

from edgepinn.controlling.estimation import Channels
from edgepinn.controlling.tracking.cameras import Sight
from edgepinn.errors import CalibrationError
from edgepinn.runtime import Trunk
from edgepinn.thermal.calibration import Calibration
from edgepinn.thermal.fusion import default_grid
from edgepinn.thermal.geometry import lattice
from edgepinn.thermal.imaging import ROOM, Response

WHOLLY = 0.97
"""The least share of a pixel's light that comes from the field. So near 1, temperatures mix as radiances do."""
PIXEL_ERROR = 0.5
"""K: the MLX90640's non-uniformity, which no averaging removes."""


def sights_of(calibration: Calibration, trunk: Trunk, noise: float) -> dict[int, Sight]:
    """By the camera's number. `noise` is that of the fitted field, in K."""
    if [port.unit for port in trunk.variables] != ["m", "m"] or trunk.fields[0][1] != "K":
        raise CalibrationError(
            "cameras see a temperature on a plate, and this operator has none; replay a log"
        )
    grid = default_grid(calibration.cameras, calibration.block)
    cells = lattice(grid.columns, grid.rows) * grid.block.size
    lower, upper = np.array([(port.lower, port.upper) for port in trunk.variables]).T
    if (lower < -grid.cell).any() or (upper > grid.block.size + grid.cell).any():
        raise CalibrationError(
            "the run's plate is larger than the calibration's block; give the calibration that its field was fused with"
        )
    covered = (np.abs(cells - cells.clip(lower, upper)) < grid.cell).all(axis=1)
    shapes, mean = trunk.linear(cells.clip(lower, upper), trunk.fields[0][0])
    sights = {}
    for number, camera in calibration.cameras.items():
        columns, rows = (round(side) for side in camera.view.size)
        centres = lattice(columns, rows) * camera.view.size
        pixels = np.flatnonzero(camera.view.outside(centres) < -2 * camera.blur)
        weights = Response(camera, grid, centres[pixels]).matrix() * covered
        whole = np.abs(weights.sum(axis=1) - 1) < 1 - WHOLLY
        pixels, weights = pixels[whole], weights[whole]
        if len(pixels):
            offset = (ROOM + weights @ (mean - ROOM) - camera.offset) / camera.gain
            errors = np.full(len(pixels), np.hypot(noise, PIXEL_ERROR) / camera.gain)
            channels = Channels(
                weights @ shapes / camera.gain, offset, errors, np.zeros(len(pixels), np.bool_)
            )
            sights[number] = Sight((rows, columns), pixels, channels, calibration.emissivity)
    if not sights:
        raise CalibrationError("no camera has a pixel that lies wholly on the run's plate; move them closer")
    return sights
