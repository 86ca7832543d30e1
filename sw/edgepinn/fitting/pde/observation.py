"""Samples as terms of the loss, in units of their noise.

A stack is a product of times and sites, and so is the network. Within a cell the samples are (T x S) v, where
v holds the reading at the cell's nodes and T and S interpolate in time and in space. With T = Qt Rt and
S = Qs Rs, the misfit of all the samples is |(Rt x Rs) v - Qt' Y Qs|^2 plus a constant: millions of samples
become one row for each node, with no loss.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse

from edgepinn.arrays import Floats, Ints
from edgepinn.data.measurements import Cloud, Stack
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.pde.lattice import Lattice
from edgepinn.fitting.problem import ScatteredSites, Sites, Term


@dataclass(frozen=True)
class Side:
    """Times, or sites, placed in their cells."""

    interpolation: scipy.sparse.csr_array
    """(points, cells x nodes)."""
    projection: scipy.sparse.csr_array
    """The weighted Q, as (points, cells x rows)."""
    triangle: Floats
    """(cells, rows, nodes)."""


def _located(axes: list[Axis], orders: list[int], points: Floats) -> tuple[Ints, Floats]:
    """Each point's cell, and its interpolation from that cell's nodes by the network's own features."""
    windows, basis = [], np.ones((len(points), 1))
    for axis, order, values in zip(axes, orders, points.T, strict=True):
        index, s = axis.locate(values)
        nodes = tuple(window.lobatto(axis.points + order))
        along = window.features(axis.points, order, s) @ window.inverse_features(axis.points, order, nodes)
        basis = (basis[:, :, None] * along[:, None, :]).reshape(len(s), -1)
        windows.append(index)
    return np.ravel_multi_index(windows, [len(axis) for axis in axes]), basis


def _spread(cell: Ints, entries: Floats, cells: int) -> scipy.sparse.csr_array:
    count, width = entries.shape
    columns = cell[:, None] * width + np.arange(width)
    return scipy.sparse.csr_array(
        (entries.ravel(), columns.ravel(), width * np.arange(count + 1)), (count, cells * width)
    )


def _side(axes: list[Axis], orders: list[int], points: Floats, weights: Floats) -> Side:
    cell, basis = _located(axes, orders, points)
    cells = int(np.prod([len(axis) for axis in axes]))
    rows = min(int(np.bincount(cell).max()), basis.shape[1])
    q, triangle = np.zeros((len(points), rows)), np.zeros((cells, rows, basis.shape[1]))
    order = np.argsort(cell, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(cell[order])) + 1):
        left, values, right = np.linalg.svd(basis[members] * weights[members, None], full_matrices=False)
        # Directions that the points do not span would hold only noise.
        rank = np.count_nonzero(values > 1e-9 * values[0])
        q[members, :rank], triangle[cell[members[0]], :rank] = (
            left[:, :rank],
            (values[:, None] * right)[:rank],
        )
    return Side(_spread(cell, basis, cells), _spread(cell, q * weights[:, None], cells), triangle)


class StackObservation:
    def __init__(self, lattice: Lattice, stack: Stack) -> None:
        self.lattice, self.stack, self.name = lattice, stack, stack.name
        self.samples = float(stack.counts.sum() * len(stack.positions))
        pde, (time, *space) = lattice.task.pde, lattice.axes
        self._nodes = [
            window.lobatto(axis.points + k) for axis, k in zip(lattice.axes, pde.highest, strict=True)
        ]
        self._time = _side([time], pde.highest[:1], stack.times[:, None], np.sqrt(stack.counts / stack.hold))
        self._space = _side(space, pde.highest[1:], stack.positions, 1 / stack.noise)
        formula = pde.reading(stack.name, offsets=True, flicker=True)
        plain = lattice.term(formula, Sites(lattice.network, formula.jets, self._nodes))
        self.term = replace(plain, mix=self._mix, target=self.projected(stack.values))

    def _mix(self, values: Floats) -> Floats:
        time, space = self._time.triangle, self._space.triangle
        values = space[None, :, None] @ values.reshape(
            len(time), len(space), time.shape[2], space.shape[2], -1
        )
        mixed = time[:, None] @ values.reshape(*values.shape[:3], -1)
        return mixed.reshape(len(time) * len(space), 1, -1, values.shape[-1])

    def projected(self, values: Floats) -> Floats:
        """From (bins, sites) to the term's rows."""
        (windows, time_rows, _), (cells, space_rows, _) = (
            self._time.triangle.shape,
            self._space.triangle.shape,
        )
        grid = (self._time.projection.T @ values @ self._space.projection).reshape(
            windows, time_rows, cells, space_rows
        )
        return grid.transpose(0, 2, 1, 3).reshape(windows * cells, 1, -1)

    @cached_property
    def _physical(self) -> Term:
        formula = self.lattice.task.pde.reading(self.name)
        return self.lattice.term(formula, Sites(self.lattice.network, formula.jets, self._nodes))

    def predicted(self, weights: Floats, unknowns: Floats, positions: Floats | None = None) -> Floats:
        """(bins, sites): what a sensor with no offsets would read; at other positions, if given."""
        (windows, _, time_nodes), (cells, _, space_nodes) = (
            self._time.triangle.shape,
            self._space.triangle.shape,
        )
        space = self._space.interpolation
        if positions is not None:
            space = _spread(
                *_located(list(self.lattice.axes[1:]), self.lattice.task.pde.highest[1:], positions), cells
            )
        nodes = self._physical.values(weights, self.lattice.per_cell(unknowns))
        grid = nodes.reshape(windows, cells, time_nodes, space_nodes).transpose(0, 2, 1, 3)
        return self._time.interpolation @ (grid.reshape(windows * time_nodes, -1) @ space.T)

    def prior(self, field: int, static: bool) -> Term:
        """A nuisance field at the sites, or at the frames, weighted as the samples are."""
        lattice, count = self.lattice, len(self._space.triangle)
        side, centre = self._space if static else self._time, np.zeros(1)
        nodes = [centre, *self._nodes[1:]] if static else [self._nodes[0], *[centre] * (len(self._nodes) - 1)]
        cells = np.arange(count) if static else count * np.arange(len(side.triangle))
        jet = field, (0,) * len(nodes)
        term = lattice.term(lattice.task.pde.of_jet(jet), Sites(lattice.network, [jet], nodes, cells))
        return replace(term, mix=side.triangle[:, None].__matmul__)


class CloudObservation:
    def __init__(self, lattice: Lattice, cloud: Cloud) -> None:
        self.lattice, self.cloud, self.name, self.samples = (
            lattice,
            cloud,
            cloud.name,
            float(len(cloud.values)),
        )
        formula = lattice.task.pde.reading(cloud.name)
        self.sites = ScatteredSites(lattice.network, formula.jets, cloud.coordinates.T)
        self.kept = np.ones(len(cloud.values), dtype=bool)
        real = (self.sites.rows >= 0)[:, None] * 1.0
        self.term = replace(
            lattice.term(formula, self.sites), weight=real, target=cloud.values[self.sites.rows][:, None]
        )

    def listen(self, weights: Floats, unknowns: Floats) -> None:
        """Leave the spikes out of the term."""
        self.kept = self.lattice.task.screens[self.name].kept(self.residuals(weights, unknowns))
        counts = (self.sites.rows >= 0) & self.kept[self.sites.rows]
        self.term = replace(self.term, weight=counts[:, None] * 1.0)

    def residuals(self, weights: Floats, unknowns: Floats) -> Floats:
        """The model less each sample, spikes too."""
        rows = (self.term.values(weights, self.lattice.per_cell(unknowns)) - self.term.target)[:, 0]
        result = np.empty(len(self.cloud.values))
        result[self.sites.rows[self.sites.rows >= 0]] = rows[self.sites.rows >= 0]
        return result
