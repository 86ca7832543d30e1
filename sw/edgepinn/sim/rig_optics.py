"""What one simulated camera makes of the block, by tracing rays.

Nothing here is taken from `edgepinn.thermal`, whose model is simpler on purpose: this lens is a polynomial in
the angle and is off centre, its blur has a halo, and the paint follows Fresnel's equations.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.spatial.transform import Rotation
from scipy.special import ndtr

from edgepinn.arrays import Floats

ROWS, COLUMNS = 24, 32
_MARGIN = 4  # pixels beyond the picture, from which light is blurred into it
_PARTS = 2  # of a pixel's side, which are blurred
_RAYS = 4  # along each part's side


@dataclass(frozen=True)
class Optics:
    position: Floats
    """In m. The block's face is z = 0, and the cameras are at negative z: x is to the right and y down."""
    target: Floats
    roll: float
    mirrored: bool
    steps: tuple[float, float]
    """The angle of the middle pixel, across and down."""
    cubic: float
    """A ray's angle is s + cubic s**3, where s is that of even steps."""
    centre: tuple[float, float]
    blur: float
    """The standard deviation of the lens's own blur, in pixels."""
    halo: float
    halo_width: float
    """That share of the light is scattered over so many pixels."""

    def project(self, points: Floats) -> Floats:
        """Points (n, 2) of the face to their columns and rows, counted from the picture's corner."""
        local = (np.column_stack([points, np.zeros(len(points))]) - self.position) @ self._axes()
        off_axis = np.hypot(local[:, 0], local[:, 1])
        even = np.linspace(0, 1.6, 400)
        radius = np.interp(np.arctan2(off_axis, local[:, 2]), even + self.cubic * even**3, even)
        return local[:, :2] * (radius / off_axis)[:, None] / self.steps + self.centre

    def render(self, block: Floats, surround: Floats, cell: float, thickness: float, index: float) -> Floats:
        """Radiances above the room's, (times, 24, 32), from the block's (times, rows, columns).

        `surround` is that of the table around it, and `index` is the paint's refractive index.
        """
        times, rows, columns = block.shape
        rays, part = self._rays()
        with np.errstate(divide="ignore"):
            faces = (np.array([[0, 0, 0], [columns * cell, rows * cell, thickness]]) - self.position)[
                :, None
            ] / rays
        entries = faces.min(axis=0)
        hit = (entries.max(axis=1) <= faces.max(axis=0).min(axis=1)) & (entries.max(axis=1) > 0)
        rays, part, entries = rays[hit], part[hit], entries[hit]
        x, y, _ = ((self.position + rays * entries.max(axis=1)[:, None]) / cell).astype(np.int64).T
        cells = np.clip(y, 0, rows - 1) * columns + np.clip(x, 0, columns - 1)
        cosines = np.abs(rays[np.arange(len(rays)), entries.argmax(axis=1)])
        shares = _emissivity(cosines, index) / _emissivity(np.ones(1), index) / _RAYS**2
        down, across = self._blurring(ROWS), self._blurring(COLUMNS)
        parts = down.shape[2] * across.shape[2]
        seen = scipy.sparse.csr_array((shares, (part, cells)), (parts, rows * columns))
        missed = 1 - np.bincount(part, minlength=parts) / _RAYS**2
        sharp = (seen @ block.reshape(times, -1).T).T + surround[:, None] * missed
        sharp = sharp.reshape(times, down.shape[2], -1)
        core, halo = (d @ sharp @ a.T for d, a in zip(down, across, strict=True))
        return (1 - self.halo) * core + self.halo * halo

    def _axes(self) -> Floats:
        """Columns: the picture's right, its down, and the line of sight."""
        sight = (self.target - self.position) / np.linalg.norm(self.target - self.position)
        right = np.cross([0, 1, 0], sight) / np.hypot(sight[0], sight[2])
        axes = np.column_stack([right, np.cross(sight, right), sight])
        return axes @ Rotation.from_euler("z", self.roll).as_matrix() * [-1 if self.mirrored else 1, 1, 1]

    def _rays(self) -> tuple[Floats, np.ndarray]:
        """Unit vectors, and the part of a pixel that each belongs to."""
        fine = _PARTS * _RAYS
        row, column = np.indices(((ROWS + 2 * _MARGIN) * fine, (COLUMNS + 2 * _MARGIN) * fine)).reshape(2, -1)
        even = ((np.column_stack([column, row]) + 0.5) / fine - _MARGIN - self.centre) * self.steps
        radius = np.hypot(*even.T)
        angle = radius + self.cubic * radius**3
        local = np.column_stack([even * (np.sin(angle) / radius)[:, None], np.cos(angle)])
        return local @ self._axes().T, row // _RAYS * (COLUMNS + 2 * _MARGIN) * _PARTS + column // _RAYS

    def _blurring(self, pixels: int) -> Floats:
        """(2, pixels, parts): the share of each part's light that falls on each pixel, in the core and the halo."""
        parts = (np.arange((pixels + 2 * _MARGIN) * _PARTS) + 0.5) / _PARTS - _MARGIN
        widths = np.array([self.blur, self.halo_width])[:, None, None]
        shares = np.diff(ndtr((np.arange(pixels + 1)[:, None] - parts) / widths), axis=1)
        return shares / shares.sum(axis=2, keepdims=True)


def _emissivity(cosines: Floats, index: float) -> Floats:
    inner = np.sqrt(1 - (1 - cosines**2) / index**2)
    across = (cosines - index * inner) / (cosines + index * inner)
    along = (index * cosines - inner) / (index * cosines + inner)
    return 1 - (across**2 + along**2) / 2
