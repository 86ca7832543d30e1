"""A model's domain: a box, or shapes in the first two variables of space, with holes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.model.definition import Disc, Model, Polygon, Region

Points = Sequence[Floats] | Floats
"""Each variable's values."""

NUDGE = 1e-9
"""How far from an outline a point is moved to tell its sides apart, as a share of the domain."""


@dataclass(frozen=True)
class Outline:
    """Points on the domain's boundary in the plane."""

    points: Floats
    normals: Floats
    """(2, points), outward."""
    regions: np.ndarray
    """The name of the region that each point belongs to."""


@dataclass(frozen=True, eq=False)
class Domain:
    model: Model
    bounds: Floats
    """(variables, 2)."""

    @property
    def plane(self) -> slice:
        """The two variables that shapes are drawn in."""
        return slice(int(self.model.has_time), int(self.model.has_time) + 2)

    @property
    def lengths(self) -> Floats:
        return self.bounds[:, 1] - self.bounds[:, 0]

    @property
    def nudge(self) -> float:
        return NUDGE * float(self.lengths[self.plane].max())

    @property
    def is_cut(self) -> bool:
        """Whether an outline runs through cells, rather than along their edges."""
        return any(
            isinstance(region.shape, Disc) or np.diff(_ring(region.shape), axis=0).all(axis=1).any()
            for region in self.model.regions
        )

    def marks(self, axis: int) -> Floats:
        """Where windows must have edges: at the ends, and along the shapes' straight sides."""
        marks, own = [self.bounds[axis]], axis - self.plane.start
        for region in self.model.regions if own in (0, 1) else ():
            if isinstance(region.shape, Polygon):
                ring = _ring(region.shape)[:, own]
                marks.append(ring[1:][np.diff(ring) == 0])
        return np.unique(np.hstack(marks).clip(*self.bounds[axis]))

    def inside(self, at: Points) -> Mask:
        """`at` holds each variable. A point on the boundary counts as inside."""
        slack = NUDGE * self.lengths
        each = zip(at, self.bounds, slack, strict=True)
        within = np.all([(v >= low - s) & (v <= high + s) for v, (low, high), s in each], axis=0)
        if not self.model.regions:
            return within
        (x, y), step = at[self.plane], 10 * self.nudge
        return within & np.any(
            [self._covers(x + a, y + b) for a in (-step, step) for b in (-step, step)], axis=0
        )

    def _covers(self, x: Floats, y: Floats) -> Mask:
        box = _contains(self._box, x, y)
        solids, holes = (
            [_contains(r.shape, x, y) for r in self.model.regions if r.hole == h] for h in (False, True)
        )
        return box & np.any(solids or [box], axis=0) & ~np.any([np.zeros_like(box), *holes], axis=0)

    @property
    def _box(self) -> Polygon:
        (left, right), (bottom, top) = self.bounds[self.plane]
        return Polygon(((left, bottom), (right, bottom), (right, top), (left, top)))

    def outline(self, axes: Sequence[Axis]) -> Outline:
        """Gauss points on each piece that the windows' edges cut from each side and circle."""
        x_axis, y_axis = axes[self.plane]
        nodes = (window.gauss(x_axis.points + 3)[0] + 1) / 2
        parts = []
        for region in (*self.model.regions, Region("", self._box)):
            for points, normals in _traced(region.shape, (x_axis.edges, y_axis.edges), nodes):
                normals = -normals if region.hole else normals
                inner, beyond = (self._covers(*(points + side * self.nudge * normals)) for side in (-1, 1))
                real = inner & ~beyond
                if not region.name and any(not r.hole for r in self.model.regions):
                    # The box counts only where it cuts a solid short.
                    outside = points + self.nudge * normals
                    real &= np.any(
                        [_contains(r.shape, *outside) for r in self.model.regions if not r.hole], axis=0
                    )
                parts.append(
                    (points[:, real], normals[:, real], np.full(real.sum(), region.name, dtype=object))
                )
        return Outline(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))


def _ring(polygon: Polygon) -> Floats:
    return np.array([*polygon.corners, polygon.corners[0]])


def _contains(shape: Disc | Polygon, x: Floats, y: Floats) -> Mask:
    if isinstance(shape, Disc):
        return np.hypot(x - shape.centre[0], y - shape.centre[1]) < shape.radius
    odd, ring = np.zeros(np.shape(x), dtype=bool), _ring(shape)
    for (x0, y0), (x1, y1) in pairwise(ring):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return odd


def _traced(shape: Disc | Polygon, edges: Sequence[Floats], nodes: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Points and the shape's own outward normals, each (2, points)."""
    if isinstance(shape, Disc):
        across, up = ((e - c) / shape.radius for e, c in zip(edges, shape.centre, strict=True))
        a, b = np.arccos(across[np.abs(across) < 1]), np.arcsin(up[np.abs(up) < 1])
        cuts = np.r_[a, -a, b, np.pi - b, np.arange(8) * np.pi / 4] % (2 * np.pi) / (2 * np.pi)
        angles = 2 * np.pi * _between(cuts, nodes)
        normals = np.array([np.cos(angles), np.sin(angles)])
        yield np.array(shape.centre)[:, None] + shape.radius * normals, normals
        return
    ring = _ring(shape)
    for start, side in zip(ring[:-1], np.diff(ring, axis=0), strict=True):
        along = _between(np.hstack([(edges[i] - start[i]) / side[i] for i in range(2) if side[i]]), nodes)
        normal = np.array([side[1], -side[0]]) / np.hypot(*side)
        yield start[:, None] + np.outer(side, along), np.outer(normal, np.ones(len(along)))


def _between(cuts: Floats, nodes: Floats) -> Floats:
    """`nodes` within each piece of 0 to 1."""
    cuts = np.unique(np.r_[0, cuts, 1].clip(0, 1).round(12))
    return (cuts[:-1, None] + np.diff(cuts)[:, None] * nodes).ravel()
