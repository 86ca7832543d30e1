"""The product of the windows of each variable.

A cell is one window of each axis. A field on a cell is the tensor product of the windows' networks, so a
partial derivative is the product of their Taylor jets. Weights are numbered along one axis, all
fields together, which makes the normal matrix banded.
"""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis

VALUES_AT_ONCE = 1 << 19


def outer(factors: Sequence[np.ndarray], combine: np.ufunc = np.multiply) -> np.ndarray:
    """The Kronecker product of matrices, one for each axis, under any operation."""
    return reduce(
        lambda a, b: combine(a[:, None, :, None], b[None, :, None, :]).reshape(len(a) * len(b), -1), factors
    )


class Network:
    """The layout of the weights of all fields. The weights themselves are one vector, in SI."""

    def __init__(self, axes: Sequence[Axis], orders: Sequence[Sequence[int]], lead: int = 0) -> None:
        """`orders[field][axis]` is the highest derivative that the equations take; `lead` is the band's axis."""
        self.axes = tuple(axes)
        self.orders = tuple(tuple(order) for order in orders)
        self.shape = tuple(len(axis) for axis in axes)
        self.windows = np.indices(self.shape).reshape(len(axes), -1)
        """(axes, cells): the window that each cell has on each axis."""
        self.gains: list[Floats] = []
        numbers, positions, tensors = [], [], []
        fields: list[int] = []
        for field, order in enumerate(self.orders):
            along, gains, places = zip(*map(Axis.numbering, axes, order), strict=True)
            sizes = [int(n.max()) + 1 for n in along]
            strides = np.cumprod([1, *sizes[:0:-1]])[::-1]
            numbers.append(outer([n * s for n, s in zip(along, strides, strict=True)], np.add) + len(fields))
            self.gains.append(outer(gains))
            position = np.empty(sizes[lead])
            position[along[lead]] = places[lead]
            tensors.append(len(fields) + np.arange(np.prod(sizes)).reshape(sizes))
            positions.append(position[np.indices(sizes)[lead].ravel()])
            fields += [field] * len(positions[-1])
        ranking = np.argsort(np.hstack(positions), kind="stable")
        rank = np.argsort(ranking)
        self.numbers: list[Ints] = [rank[n] for n in numbers]
        """For each field, (cells, weights of a cell)."""
        self.tensors: list[Ints] = [rank[tensor] for tensor in tensors]
        """For each field, the numbers of its weights, with one dimension for each axis."""
        self.field_of: Ints = np.array(fields)[ranking]
        self.size = len(fields)

    def local(self, weights: Floats, field: int) -> Floats:
        """(..., cells, weights of a cell)."""
        return weights[..., self.numbers[field]] * self.gains[field]

    def features(self, field: int, nodes: Sequence[Floats], derivative: Sequence[int]) -> Floats:
        """On the grid of local `nodes`, which every cell shares: (nodes, weights of a cell)."""
        each = zip(self.axes, self.orders[field], nodes, derivative, strict=True)
        return outer([window.shared_features(axis.points, order, tuple(s), d) for axis, order, s, d in each])

    def features_at(self, field: int, local: Sequence[Floats], derivative: Sequence[int]) -> Floats:
        """At points, each with its own local coordinates: (..., weights of a cell)."""
        basis = np.ones((*local[0].shape, 1))
        for axis, order, s, d in zip(self.axes, self.orders[field], local, derivative, strict=True):
            basis = (basis[..., None] * window.features(axis.points, order, s, d)[..., None, :]).reshape(
                *s.shape, -1
            )
        return basis

    def on_grid(
        self, weights: Floats, field: int, derivative: Sequence[int], grid: Sequence[Floats]
    ) -> Floats:
        """On the product of each variable's values, with one dimension for each."""
        result = weights[self.tensors[field]]
        for axis, order, values, d in zip(self.axes, self.orders[field], grid, derivative, strict=True):
            result = np.tensordot(result, axis.basis(order, values, d), (0, 1))
        return result

    def by_cell(self, on_grid: Floats) -> Floats:
        """Values on the product of each axis's `place(s).ravel()`, as (cells, nodes)."""
        count = len(self.axes)
        split = on_grid.reshape(
            np.column_stack([self.shape, np.floor_divide(on_grid.shape, self.shape)]).ravel()
        )
        return split.transpose(*range(0, 2 * count, 2), *range(1, 2 * count, 2)).reshape(
            self.windows.shape[1], -1
        )

    def stretch(self, derivative: Sequence[int]) -> Floats:
        """(cells, 1): turns a derivative in local coordinates into one in the variables."""
        return outer([axis.half[:, None] ** -d for axis, d in zip(self.axes, derivative, strict=True)])

    def coordinates(self, nodes: Sequence[Floats]) -> list[Floats]:
        """Each variable on the grid of local `nodes`: (cells, nodes)."""
        places = [axis.place(s) for axis, s in zip(self.axes, nodes, strict=True)]
        return [outer([p if p is own else np.ones_like(p) for p in places]) for own in places]

    def evaluate(
        self, weights: Floats, field: int, derivative: Sequence[int], at: Sequence[Floats], record: int = 0
    ) -> Floats:
        """One derivative of one field at scattered points, for any stack of weight vectors."""
        result = np.empty((*weights.shape[:-1], len(at[0])))
        stretch = self.stretch(derivative)
        batch = max(VALUES_AT_ONCE // (weights[..., 0].size * self.numbers[field].shape[1]), 1)
        for first in range(0, len(at[0]), batch):
            rows = slice(first, first + batch)
            each = enumerate(zip(self.axes, at, strict=True))
            windows, local = zip(
                *(axis.locate(v[rows], 0 if i else record) for i, (axis, v) in each), strict=True
            )
            cell, basis = (
                np.ravel_multi_index(windows, self.shape),
                self.features_at(field, local, derivative),
            )
            basis *= self.gains[field][cell] * stretch[cell]
            result[..., rows] = np.einsum("...pl,pl->...p", weights[..., self.numbers[field][cell]], basis)
        return result

    @cached_property
    def nodes(self) -> list[Floats]:
        """Local nodes that suffice to pin down any field."""
        highest = np.max(self.orders, axis=0)
        return [window.lobatto(axis.points + k + 1) for axis, k in zip(self.axes, highest, strict=True)]

    def through(self, values: Sequence[Floats]) -> Floats:
        """The weights that pass closest to each field's values at `nodes`, given as (cells, nodes)."""
        total, shares = np.zeros(self.size), np.zeros(self.size)
        for field, value in enumerate(values):
            each = zip(self.axes, self.orders[field], self.nodes, strict=True)
            inverse = outer([window.inverse_features(axis.points, k, tuple(s)) for axis, k, s in each])
            numbers = self.numbers[field].ravel()
            total += np.bincount(numbers, (value @ inverse.T / self.gains[field]).ravel(), self.size)
            shares += np.bincount(numbers, minlength=self.size)
        return total / shares

    def tails(self, weights: Floats, field: int, axis: int = 0) -> Floats:
        """For each cell, the size of the finest detail along one axis: an upper gauge of the error."""
        sizes = [
            window.tail_sizes(a.points, k) if i == axis else _peaks(a.points, k)
            for i, (a, k) in enumerate(zip(self.axes, self.orders[field], strict=True))
        ]
        return np.abs(self.local(weights, field) * outer([size[None] for size in sizes])).max(axis=1)


def _peaks(points: int, order: int) -> Floats:
    return np.abs(window.features(points, order, window.lobatto(4 * points))).max(axis=0)
