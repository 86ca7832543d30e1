"""Between a camera's picture and the block's face.

Pixels count from the picture's top-left corner, so the first pixel's centre is (0.5, 0.5). The face runs from
(0, 0) to (width, height), in metres.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy  # Both load their parts on first use, and `plan` uses none.
import skimage

from edgepinn.arrays import Floats

SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
SIDES = 1e-4, 5.0  # m: the shortest and the longest of a block
_FAR = 1e3  # block sides, for what lies beyond the horizon


@dataclass(frozen=True)
class Block:
    width: float
    height: float
    thickness: float | None = None
    """A slanted camera also sees the sides, which widen the outline."""

    @property
    def size(self) -> Floats:
        return np.array([self.width, self.height])


@dataclass(frozen=True)
class Viewpoint:
    position: Floats
    """The camera's x, y and height above the face."""
    doubt: float
    """A chi-square: how unlike an ordinary camera's picture of this block the view is."""


@dataclass(frozen=True)
class View:
    """A homography from the unit square, seen through a lens with Fitzgibbon's division model of distortion.

    With q in half widths from the lens's axis, the undistorted point is q / (1 - kx qx**2 - ky qy**2).
    """

    size: Floats
    """The picture's columns and rows."""
    corners: Floats
    """(4, 2): where it shows the corners of `SQUARE`."""
    distortion: Floats
    axis: Floats = field(default_factory=lambda: np.zeros(2))
    """Where the lens's axis meets the picture, in half widths from its centre."""

    def to_face(self, pixels: Floats) -> Floats:
        """In shares of the width and the height."""
        points = self._undistorted(pixels) @ self._inverse.T
        ahead = points[..., 2:] > 1e-9
        return np.where(ahead, points[..., :2] / np.where(ahead, points[..., 2:], 1), _FAR)

    def to_picture(self, shares: Floats) -> Floats:
        points = np.concatenate([shares, np.ones_like(shares[..., :1])], axis=-1) @ self._homography.T
        straight = points[..., :2] / points[..., 2:]
        shrink = 2 / (1 + np.sqrt(np.maximum(1 + 4 * straight**2 @ self.distortion, 0)))
        return ((straight * shrink[..., None] + self.axis) * self.size[0] + self.size) / 2

    def footprints(self, pixels: Floats) -> tuple[Floats, Floats]:
        """Where pixels lie on the face, and how far a pixel reaches along each of its axes; all in shares."""
        steps = np.array([[0, 0], [0.25, 0], [-0.25, 0], [0, 0.25], [0, -0.25]])
        centre, right, left, down, up = self.to_face(pixels + steps[:, None])
        return centre, np.maximum(2 * np.hypot(right - left, down - up), 1e-9)

    def deformations(self, pixels: Floats) -> tuple[Floats, Floats]:
        """How perspective and the lens deform those footprints.

        First, for each axis, how fast the logarithm of the reach grows with the share. Then the cosine of the
        angle between the two axes' gradients in the picture.
        """
        steps = 0.25 * np.array([[[across, down] for down in (-1, 0, 1)] for across in (-1, 0, 1)])
        around = self.to_face(pixels + steps[:, :, None])
        value, slope, curve = [0, 1, 0], [-2, 0, 2], [16, -32, 16]
        across, down, twice_across, mixed, twice_down = (
            np.tensordot(np.outer(*stencils), around)
            for stencils in ((slope, value), (value, slope), (curve, value), (slope, slope), (value, curve))
        )
        reach = np.maximum(np.hypot(across, down), 1e-9)
        across, down = across / reach, down / reach
        growth = (across**2 * twice_across + 2 * across * down * mixed + down**2 * twice_down) / reach**2
        return growth, across.prod(axis=1) + down.prod(axis=1)

    def outside(self, pixels: Floats) -> Floats:
        """How many pixels beyond the face's outline; negative within it."""
        centre, reach = self.footprints(pixels)
        return np.where(np.abs(centre - 0.5) < 2, (np.abs(centre - 0.5) - 0.5) / reach, np.inf).max(axis=1)

    def pitch(self, block: Block) -> float:
        """The side of a square that is as large as the average pixel on the face."""
        (ax, ay), (bx, by) = self.corners[2:] - self.corners[:2]
        return float(np.sqrt(block.width * block.height / (abs(ax * by - ay * bx) / 2)))

    def scaled(self, factor: float) -> "View":
        return replace(self, size=self.size * factor, corners=self.corners * factor)

    @property
    def is_convex(self) -> bool:
        sides = np.roll(self.corners, -1, axis=0) - self.corners
        turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
        return bool(
            ((turns > 1).all() or (turns < -1).all()) and (self._undistorted(self.corners)[:, 2] > 0).all()
        )

    @property
    def mounting(self) -> tuple[bool, float]:
        """Whether the picture is mirrored, and how far it is turned clockwise once that is undone."""
        across = (self.corners[[1, 2]] - self.corners[[0, 3]]).sum(axis=0)
        down = (self.corners[[3, 2]] - self.corners[[0, 1]]).sum(axis=0)
        mirrored = bool(across[0] * down[1] < across[1] * down[0])
        flip = np.array([-1 if mirrored else 1, 1])
        (ax, ay), (dx, dy) = across * flip / np.hypot(*across), down * flip / np.hypot(*down)
        return mirrored, float(np.arctan2(ay - dx, ax + dy))

    def viewpoint(self, block: Block) -> Viewpoint:
        """The focal length and the pixels' shape are those that make the face's axes square and equally long."""
        metric = self._homography / [block.width, block.height, 1]
        # The logarithm of a likely focal length, in half widths. A fisheye's distortion is 1 / (3 f**2).
        usual = -np.log(0.15 + 2.5 * max(self.distortion.mean(), 0)) / 2

        def pose(lens: Floats) -> Floats:
            columns = metric / np.exp([lens[0], lens[0] + lens[1], 0])[:, None]
            return columns / np.sqrt(np.prod(np.linalg.norm(columns[:, :2], axis=0)))

        def oddities(lens: Floats) -> list[float]:
            x, y, _ = pose(lens).T
            return [x @ y / 0.02, np.log(x @ x) / 0.02, (lens[0] - usual) / 0.5, lens[1] / 0.1]

        best = scipy.optimize.least_squares(oddities, [usual, 0.0], method="lm")
        x, y, origin = pose(best.x).T
        position = -np.linalg.solve(np.column_stack([x, y, np.cross(x, y)]), origin)
        return Viewpoint(np.r_[position[:2], abs(position[2])], 2 * best.cost)

    def _undistorted(self, pixels: Floats) -> Floats:
        """In homogeneous coordinates."""
        centred = (2 * pixels - self.size) / self.size[0] - self.axis
        return np.concatenate([centred, 1 - (centred**2 @ self.distortion)[..., None]], axis=-1)

    @cached_property
    def _homography(self) -> Floats:
        corners = self._undistorted(self.corners)
        return skimage.transform.ProjectiveTransform.from_estimate(
            SQUARE, corners[:, :2] / corners[:, 2:]
        ).params

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.inv(self._homography)


def lattice(columns: int, rows: int) -> Floats:
    """(rows * columns, 2): the centres of that many equal cells of the unit square, row after row."""
    row, column = np.indices((rows, columns)).reshape(2, -1)
    return np.column_stack([(column + 0.5) / columns, (row + 0.5) / rows])
