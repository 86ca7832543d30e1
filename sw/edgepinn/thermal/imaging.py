"""What each pixel sees of a field on the face. Calibration and fusion both invert this one model.

Light adds up as radiance, not as temperature. A pixel takes a Gaussian patch of the face and a faint, wider one,
dimmed where the view is slanted; the rest of its light comes from the background, whose level each camera has for
itself.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtr

from edgepinn.arrays import Floats, Ints
from edgepinn.thermal.geometry import Block, View

ROOM = 295.0  # K
_REACH = 5.0  # pixels beyond the outline that are used; within a narrower ring a halo passes for background
_BACKGROUND_SPREAD = 30.0  # K about ROOM, which matters only where no pixel sees the background
_ORDER = 3  # of the differences that measure roughness


def radiance(kelvin: Floats) -> Floats:
    """Above the room's, and scaled so that near the room's temperature one unit is one kelvin."""
    return (np.square(np.square(kelvin / ROOM)) - 1) * (ROOM / 4)


def temperature(radiances: Floats) -> Floats:
    return ROOM * np.sqrt(np.sqrt(np.maximum(1 + radiances * (4 / ROOM), 0)))


def steepness(kelvin: Floats) -> Floats:
    """Of `radiance`."""
    return (kelvin / ROOM) ** 3


@dataclass(frozen=True)
class Camera:
    view: View
    position: Floats
    """Its x, y and height above the face."""
    gain: float = 1.0
    offset: float = 0.0
    """The temperature is gain * reading + offset, in K."""
    blur: float = 0.6
    """The standard deviation of a pixel's patch, in pixels."""
    spill: float = 0.0
    """The share of the rim's warmth that shows beyond the rim: 0 for a sharp outline, and 1 for none."""
    grazing: float = 0.0
    """The emissivity falls as 1 - grazing (1 - cos(angle))**4, which follows a paint's to about 70 degrees."""
    thickness: float = 0.0
    """The block's, as its sides appear from here."""
    halo: float = 0.0
    halo_width: float = 2.0
    """The lens scatters that share of the light over a patch with this standard deviation, in pixels."""
    error: float = 0.0
    """The standard uncertainty of the alignment, in pixels."""

    @property
    def sees_outline(self) -> bool:
        return self.spill < 0.3

    def near(self, centres: Floats, noise: Floats) -> Ints:
        """Which pixels to use. Where the block has no outline, nothing is known of what lies around it."""
        return np.flatnonzero((self.view.outside(centres) < _REACH * self.sees_outline) & np.isfinite(noise))

    def corrected(self, readings: Floats) -> Floats:
        return self.gain * readings + self.offset


@dataclass(frozen=True)
class Grid:
    """A field is the cubic spline through its values at the centres of these cells, taken row after row."""

    block: Block
    columns: int
    rows: int

    @classmethod
    def spaced(cls, block: Block, cell: float, most: int) -> "Grid":
        cell = max(cell, math.sqrt(block.width * block.height / most))
        return cls(block, *(max(round(side / cell), _ORDER + 1) for side in (block.width, block.height)))

    @property
    def cell(self) -> Floats:
        return self.block.size / (self.columns, self.rows)

    @property
    def centres(self) -> tuple[Floats, Floats]:
        return (np.arange(self.columns) + 0.5) * self.cell[0], (np.arange(self.rows) + 0.5) * self.cell[1]

    @cached_property
    def splines(self) -> list[CubicSpline]:
        """For x and for y: from shares of the side to the weight of each column or row."""
        return [CubicSpline((np.arange(n) + 0.5) / n, np.eye(n)) for n in (self.columns, self.rows)]

    @cached_property
    def roughness(self) -> Floats:
        """The quadratic form that sums the squares of all third differences."""
        across, down = (
            [np.diff(np.eye(n), k, axis=0) for k in range(_ORDER + 1)] for n in (self.columns, self.rows)
        )
        pairs = enumerate(zip(down, across[::-1], strict=True))
        return np.sum([math.comb(_ORDER, k) * np.kron(y.T @ y, x.T @ x) for k, (y, x) in pairs], axis=0)


class Response:
    """Of some of a camera's pixels."""

    def __init__(self, camera: Camera, grid: Grid, pixels: Floats) -> None:
        size, (*foot, height) = grid.block.size, camera.position
        centres, reaches = camera.view.footprints(pixels)
        growths, skews = camera.view.deformations(pixels)
        # Seen from beyond an edge, the side below it extends the face towards the camera.
        lean, foot = camera.thickness / (height + abs(camera.thickness)), np.array(foot) / size
        starts, ends = lean * np.minimum(foot, 0), 1 + lean * np.maximum(foot - 1, 0)
        cosines = height / np.hypot(np.hypot(*((np.clip(centres, 0, 1) - foot) * size).T), height)
        emissivity = 1 - camera.grazing * (1 - cosines) ** 4
        core, halo = (
            map(_along, grid.splines, centres.T, width * reaches.T, growths.T, starts, ends)
            for width in (camera.blur, camera.halo_width)
        )
        across, down = map(np.hstack, zip(core, halo, strict=True))
        # A skewed Gaussian is a square one plus the skew times the product of first moments (Mehler's formula).
        shares = np.kron(
            np.outer([1 - camera.halo, camera.halo], [1 - camera.spill, camera.spill]).ravel(),
            np.column_stack([emissivity, emissivity * skews]),
        )
        self._down, self._across = down * shares[:, :, None], across
        self.seen = np.sum(self._down.sum(axis=2) * self._across.sum(axis=2), axis=1)
        """The share of each pixel's light that comes from the block."""

    def matrix(self) -> Floats:
        """(pixels, cells)."""
        return (self._down.transpose(0, 2, 1) @ self._across).reshape(len(self.seen), -1)

    def whiten(self, values: Floats, noise: Floats) -> Floats:
        """(pixels, any), in units of each pixel's noise and without what a level of the background would explain."""
        values, background = values / noise[:, None], ((1 - self.seen) / noise)[:, None]
        strength = np.sum(background**2) + 1e-30
        share = 1 - 1 / np.sqrt(1 + strength * _BACKGROUND_SPREAD**2)
        return values - background * (background.T @ values) * (share / strength)


def _along(
    spline: CubicSpline, centres: Floats, widths: Floats, growths: Floats, start: float, end: float
) -> Floats:
    """(pixels, 4, cells): Gaussian patches along one axis and their first moments, to the outline and without end.

    Beyond an edge the field keeps its value there. Within, three points match the truncated Gaussian's moments.
    The patches are Gaussian in the picture, so a distance is measured by the width halfway along it.
    """
    distances = np.array([[start], [0], [1], [end]]) - centres
    bounds = distances / widths * np.exp(-np.clip(growths * distances / 2, -1, 1))
    below, density = ndtr(bounds), np.exp(-(bounds**2) / 2) / math.sqrt(2 * math.pi)
    (_, low, high, _), mass = bounds, np.maximum(below[2] - below[1], 1e-9)
    at_low, at_high = density[1:3] / mass
    mean = at_low - at_high
    spread = np.sqrt(3 * np.clip(1 + low * at_low - high * at_high - mean**2, 0, 1))
    nodes = mean + np.outer([-1, 0, 1], spread)
    steps = widths * nodes
    points = np.clip(centres + steps * np.exp(np.clip(growths * steps / 2, -1, 1)), -0.05, 1.05)
    weights = np.outer([1 / 6, 2 / 3, 1 / 6], mass)
    within = np.array([weights, weights * nodes]).transpose(2, 0, 1) @ spline(points.T)
    integrals = np.array([below, -density]).T
    sides = (integrals[:, [1, 3]] - integrals[:, [0, 2]]).transpose(0, 2, 1)
    beyond = np.stack([integrals[:, 1], [1, 0] - integrals[:, 2]], axis=2)
    return np.hstack([within + each @ spline([0.0, 1.0]) for each in (sides, beyond)])
