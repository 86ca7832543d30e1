"""Fields on a box as sums of orthonormal products: Legendre polynomials, or waves along a periodic variable."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
from numpy.polynomial import legendre

from edgepinn.arrays import Floats, Ints
from edgepinn.model.definition import Variable

OVERSAMPLING = 1.5
"""Nodes for each term, at which a quadratic term is integrated exactly."""
TERMS = {1: 48, 2: 24, 3: 9}
"""Along each variable, by how many there are."""

Face = tuple[int, int]
"""A variable of space, and -1 or 1 for its lower or its upper end."""


@dataclass(frozen=True)
class Line:
    """One variable, scaled to [-1, 1]."""

    terms: int
    nodes: int
    periodic: bool

    @property
    def places(self) -> Floats:
        return _quadrature(self)[0]

    @property
    def weights(self) -> Floats:
        """They add up to one."""
        return _quadrature(self)[1]


@cache
def _quadrature(line: Line) -> tuple[Floats, Floats]:
    if line.periodic:
        return (2 * np.arange(line.nodes) + 1) / line.nodes - 1, np.full(line.nodes, 1 / line.nodes)
    places, weights = legendre.leggauss(line.nodes)
    return places, weights / 2


@cache
def _table(line: Line, order: int, end: float | None = None) -> Floats:
    """(nodes, terms): a derivative of each term, at the nodes or else at one place, such as an end."""
    places, k = line.places if end is None else np.array([float(end)]), np.arange(line.terms)
    if line.periodic:
        waves = np.pi * ((k + 1) // 2)
        return (
            np.sqrt(2 - (k == 0))
            * waves**order
            * np.cos(np.outer(places, waves) + (order - k % 2) * np.pi / 2)
        )
    return legendre.legval(places, legendre.legder(np.diag(np.sqrt(2 * k + 1)), order)).T


@dataclass(frozen=True)
class Spectral:
    """Coefficients and values are flat along their last axis. A face has one node along its own variable."""

    space: tuple[Variable, ...]
    lines: tuple[Line, ...]

    @classmethod
    def over(cls, space: Sequence[Variable], oversampling: float = OVERSAMPLING) -> "Spectral":
        terms = TERMS[len(space)]
        lines = (
            Line(terms + v.periodic * (1 - terms % 2), int(oversampling * terms), v.periodic) for v in space
        )
        return cls(tuple(space), tuple(lines))

    @property
    def size(self) -> int:
        return int(np.prod([line.terms for line in self.lines]))

    @property
    def degrees(self) -> Ints:
        """(variables, size): each term's place in the order along each variable."""
        return np.indices([line.terms for line in self.lines], np.int64).reshape(len(self.lines), -1)

    @property
    def weights(self) -> Floats:
        return reduce(np.kron, [line.weights for line in self.lines])

    def scaled_points(self, face: Face | None = None) -> Floats:
        """(nodes, variables)."""
        each = zip(self.lines, self._ends(face), strict=True)
        grids = np.meshgrid(*(line.places if end is None else [end] for line, end in each), indexing="ij")
        return np.column_stack([grid.ravel() for grid in grids])

    def points(self, face: Face | None = None) -> Floats:
        """The same in SI."""
        lower, upper = np.array([(variable.lower, variable.upper) for variable in self.space]).T
        return lower + (upper - lower) * (self.scaled_points(face) + 1) / 2

    def values(self, coefficients: Floats, orders: Sequence[int] = (), face: Face | None = None) -> Floats:
        """At the nodes, of the field or of one of its derivatives."""
        each = zip(self.lines, self.space, orders or [0] * len(self.lines), self._ends(face), strict=True)
        tables = [
            _table(line, order, end) * (2 / (v.upper - v.lower)) ** order for line, v, order, end in each
        ]
        return _along_each(tables, coefficients)

    def terms_at(self, point: Sequence[float]) -> Floats:
        """The value of each term at one point, in SI."""
        each = zip(self.lines, self.space, point, strict=True)
        scaled = [(line, 2 * (x - v.lower) / (v.upper - v.lower) - 1) for line, v, x in each]
        return reduce(np.kron, [_table(line, 0, x)[0] for line, x in scaled])

    def on_face(self, coefficients: Floats, face: Face | None) -> Floats:
        """The values that `coefficients(values, face)` stands for."""
        each = zip(self.lines, self._ends(face), strict=True)
        return _along_each(
            [_table(line, 0) if end is None else np.eye(1) for line, end in each], coefficients
        )

    def coefficients(self, values: Floats, face: Face | None = None) -> Floats:
        """By least squares. On a face they are those of its own variables."""
        each = zip(self.lines, self._ends(face), strict=True)
        tables = [_table(line, 0).T * line.weights if end is None else np.eye(1) for line, end in each]
        return _along_each(tables, values)

    def _ends(self, face: Face | None) -> list[int | None]:
        return [face[1] if face and face[0] == axis else None for axis in range(len(self.lines))]


def _along_each(tables: Sequence[Floats], flat: Floats) -> Floats:
    """The Kronecker product of `tables`, applied to the last axis one factor at a time."""
    array = flat.reshape(-1, *(table.shape[1] for table in tables))
    for table in tables:
        array = np.tensordot(array, table, axes=(1, 1))
    return array.reshape(*flat.shape[:-1], -1)
