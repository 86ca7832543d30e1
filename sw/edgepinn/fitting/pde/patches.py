"""Solving for one patch from its laws, and fitting its windows to the tolerance.

The laws can all hold at once, so the rows only need to be scaled alike, and Levenberg-Marquardt converges as
Newton's method does. Windows are halved, and their collocation points with them, where their finest detail or
their residual exceeds the tolerance.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting import window
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.magnitudes import Magnitudes
from edgepinn.fitting.network import Network, outer
from edgepinn.fitting.normal import CellTangent
from edgepinn.fitting.pde.forcing import Forcing
from edgepinn.fitting.pde.lattice import Lattice, even_axis
from edgepinn.fitting.pde.solution import Patch
from edgepinn.fitting.pde.system import Law
from edgepinn.fitting.pde.task import FieldTask
from edgepinn.fitting.problem import Problem, Sites, Term
from edgepinn.fitting.solver import LEAST_DAMPING, Stopping

DETAIL_OVER_ERROR = 10.0
"""The finest detail that a window holds is about this many times the error that it leaves."""
CONDITION_WEIGHT = 10.0
TRACE = 10.0
"""A field this many times smaller than another of its unit is a trace."""
LINEAR_ITERATIONS = 2
FEWEST_WINDOWS = 3
MOST_ENTRIES = 6e7
"""Of a Jacobian, which bounds the memory."""
MOST_REFINEMENTS = 24


def points_for(task: FieldTask, axis: int) -> int:
    """Higher orders pay at tight tolerances, and cost more with each dimension."""
    count, digits = len(task.model.variables), -np.log10(task.tolerance)
    best = 5 if digits < 2.5 else 7 if digits < 4.5 else 9 if digits < 7.5 else 11
    most = 11 if count == 2 else 7 if count == 3 and (digits > 4.5 or not task.model.has_time) else 5
    shorter = 2 * (axis == 0 and task.model.has_time and (count != 3 or most > 5 or digits < 3.5))
    order = task.pde.highest[axis]
    return max(min(best, most) - shorter, order + 2 + (order + 1) % 2)


class Patcher:
    """Holds the windows and the fields' sizes from one patch to the next."""

    def __init__(self, task: FieldTask) -> None:
        self.task = task
        self.detail = DETAIL_OVER_ERROR * task.tolerance
        scales = [
            (v.unit, length) for v, length in zip(task.model.variables, task.domain.lengths, strict=True)
        ]
        self.sizes = np.array([Magnitudes(task.model, scales)(field) for field in task.model.fields])
        self.reached = np.zeros(len(self.sizes))
        windows = {2: 4, 3: 2, 4: 1}[len(scales)]
        self.axes = [
            even_axis(task.marks(i), windows, points_for(task, i), v.periodic)
            for i, v in enumerate(task.model.variables)
        ]
        self.forcing = Forcing(task, self.sizes)
        self.shaped = [self.forcing.shapes(field) for field in range(len(self.sizes))]

    def split_what_hides(self, along: Sequence[int]) -> None:
        for i in along:
            for _ in range(MOST_REFINEMENTS):
                axis = self.axes[i]
                each = zip(axis.left, axis.right, strict=True)
                hiding = np.array([self.forcing.hides(i, left, right, axis.points) for left, right in each])
                if not hiding.any():
                    break
                self.axes[i] = axis.split(hiding)

    def solve(
        self, lattice: Lattice, guess: Patch | None, earlier: Patch | None, iterations: int, allowed: float
    ) -> Patch | None:
        network, none = lattice.network, np.empty(0)
        weights = np.zeros(network.size) if guess is None else lattice.carried(guess.network, guess.weights)
        placed = [(c.term, c.applies * self._emphasis(lattice, c.law)) for c in lattice.collocated]
        placed += [] if earlier is None else self._continuity(lattice, earlier)
        for _ in range(3):
            terms = [
                replace(term, weight=(emphasis / lattice.row_norms(term, weights, none, self.sizes))[:, None])
                for term, emphasis in placed
            ]
            problem = Problem(network, lattice.layout, terms, self.sizes, self.task.unknowns.coding(none))
            floor = (1e-3 * self.task.tolerance) ** 2
            stopping = Stopping(
                LINEAR_ITERATIONS if self.task.pde.is_linear else iterations, 0.1, floor, floor
            )
            through = _Linear(problem, problem.encode(weights, none)) if self.task.pde.is_linear else None
            weights, _, found = problem.solve(
                weights, none, none.astype(bool), stopping, LEAST_DAMPING, through
            )
            if not np.isfinite(found.cost):
                return None
            self.problem, assumed = problem, self.sizes
            self.sizes = self._sizes(lattice, Patch(network, weights))
            if np.all(np.abs(np.log10(self.sizes / assumed)) < 1):
                break
        # A nonlinear equation may have no solution nearby. Where outlines cut cells, a residual is normal.
        missed = np.abs(terms[0].residual(weights, lattice.per_cell(none))).max()
        solved = missed < 10 * allowed or (found.converged and bool(self.task.model.regions))
        return Patch(network, weights) if solved or self.task.pde.is_linear else None

    def _emphasis(self, lattice: Lattice, law: Law) -> Floats | float:
        """Beyond rows of equal norm, where the laws outnumber the weights and something must give."""
        if law.axis == 0 and self.task.model.has_time:
            return _projecting(lattice)
        if not law.is_equation or not self.task.model.regions:
            return 1.0 if law.is_equation else CONDITION_WEIGHT
        # A residual in a thin cell is a line source, however small it looks beside the cell's stiffness.
        each = zip(lattice.axes, lattice.network.windows, strict=True)
        halves = np.array([axis.half[windows] for axis, windows in each])[self.task.domain.plane]
        return (halves.max(axis=0) / halves.min(axis=0))[:, None] ** 1.5

    def _continuity(self, lattice: Lattice, earlier: Patch) -> list[tuple[Term, Floats]]:
        """Each field and its rates start where the slab before ended."""
        nodes = [np.array([-1.0]), *lattice.nodes(for_equation=False)[1:]]
        grid, terms = [axis.place(s).ravel() for axis, s in zip(lattice.axes, nodes, strict=True)], []
        for field, orders in enumerate(self.task.pde.orders):
            for order in range(orders[0]):
                jet = field, (order, *[0] * (len(orders) - 1))
                sites = Sites(lattice.network, [jet], nodes)
                target = lattice.network.by_cell(earlier.network.on_grid(earlier.weights, *jet, grid))[
                    :, None
                ]
                term = replace(lattice.term(self.task.pde.of_jet(jet), sites), target=target)
                terms.append((term, _projecting(lattice) * lattice.covers(sites.coordinates)))
        return terms

    def values(self, lattice: Lattice, patch: Patch) -> list[Floats]:
        """Each field at the nodes within the domain."""
        sites = Sites(
            patch.network, [(f, (0,) * len(self.axes)) for f in range(len(self.sizes))], patch.network.nodes
        )
        inside = lattice.covers(sites.coordinates)
        return [values[inside] for values in sites.evaluate(patch.weights)]

    def changes(self, lattice: Lattice, patch: Patch, other: Patch) -> list[Floats]:
        """The `values` of a patch on this lattice, less those of another."""
        moved = patch.weights - lattice.carried(other.network, other.weights)
        return self.values(lattice, Patch(patch.network, moved))

    def mean_squares(self, lattice: Lattice, patch: Patch, other: Patch) -> Floats:
        """Of each field's `changes`, over the box."""
        by_cell = np.reshape(
            self.changes(lattice, patch, other), (len(self.sizes), patch.network.windows.shape[1], -1)
        )
        return (by_cell**2).mean(axis=2) @ _shares(patch.network)

    def _sizes(self, lattice: Lattice, patch: Patch) -> Floats:
        """The largest spread so far among the fields of each unit; a trace is judged nearer its own."""
        spreads = [max(np.ptp(v) / 3, 1e-6 * np.abs(v).max()) for v in self.values(lattice, patch)]
        units = np.array([field.unit for field in self.task.model.fields])
        sizes = np.where(units == units[:, None], np.maximum(spreads, self.reached), 0.0).max(axis=1)
        own = np.maximum(TRACE * np.array(spreads), self.reached)
        sizes = np.where(self.shaped & (own > 0), np.minimum(sizes, own), sizes)
        return np.where(sizes > 0, sizes, self.sizes)

    def details(self, patch: Patch, axis: int) -> Floats:
        """For each cell; in one that the boundary cuts, the network is free outside, so its residual counts."""
        tails = np.max(
            [patch.network.tails(patch.weights, f, axis) / s for f, s in enumerate(self.sizes)], axis=0
        )
        if not self.task.model.regions:
            return tails
        missed = np.zeros(len(tails))
        for term in self.problem.terms:
            rows = term.residual(patch.weights, np.empty((len(tails), 0)))
            missed[term.sites.cells] = np.maximum(missed[term.sites.cells], np.abs(rows).max(axis=(1, 2)))
        whole = np.all(self.problem.terms[0].weight, axis=(1, 2))
        return np.where(whole, tails, missed if axis >= self.task.model.has_time else 0.0)

    def error(self, patch: Patch) -> float:
        details = np.max([self.details(patch, axis) for axis in range(len(self.axes))], axis=0)
        return float(np.sqrt(details**2 @ _shares(patch.network))) / DETAIL_OVER_ERROR

    def refine(
        self, lattice: Lattice, patch: Patch, along: Sequence[int], allowed: float, power: float
    ) -> bool:
        """Whether any window was split. A cell's detail counts by its share of the volume, to `power`."""
        network, marked = patch.network, {}
        shares = _shares(network) ** power
        for axis in along:
            worst = np.zeros(len(self.axes[axis]))
            np.maximum.at(worst, network.windows[axis], self.details(patch, axis) * shares)
            narrow = np.maximum(1e-4 * self.task.domain.lengths[axis] / self.axes[axis].half, 1.0)
            marked[axis] = worst / (allowed * narrow)
        # Far from the tolerance, the worst windows go first: they are often the cause of the rest.
        threshold = max(1.0, max(excess.max() for excess in marked.values()) / 300)
        split: dict[int, Mask] = {axis: excess > threshold for axis, excess in marked.items()}
        growth = np.prod([1 + mask.mean() for mask in split.values()])
        entries = (
            sum(term.sites.coordinates[0].size for term in self.problem.terms)
            * lattice.layout.columns.shape[1]
        )
        if growth == 1 or growth * entries > MOST_ENTRIES:
            return False
        for axis, mask in split.items():
            self.axes[axis] = self.axes[axis].split(mask)
        return True

    def coarsen(self, patch: Patch, allowed: float) -> None:
        """Join pairs of windows in space that hold no detail any more, as once a steep start has smoothed out."""
        for i, axis in enumerate(self.axes[1:], start=1):
            worst = np.zeros(len(axis))
            np.maximum.at(worst, patch.network.windows[i], self.details(patch, i))
            joined = 2 * np.maximum(axis.half[1:], axis.half[:-1])
            # Detail grows with the width to the power of the window's degree.
            grown = np.maximum(
                *(worst[s] * (joined / axis.half[s]) ** axis.points for s in (np.s_[1:], np.s_[:-1]))
            )
            spare = (
                (grown < allowed) & ~np.isin(axis.left[1:], self.task.marks(i)) & (len(axis) > FEWEST_WINDOWS)
            )
            for edge in np.flatnonzero(spare):
                spare[edge + 1 : edge + 2] &= ~spare[edge]
            self.axes[i] = Axis.from_edges(
                [axis.edges[np.r_[True, ~spare, True]]], axis.points, axis.periodic
            )
        self.split_what_hides(range(1, len(self.axes)))


class _Linear:
    """A problem whose Jacobian is constant, so that one factorisation serves every step."""

    def __init__(self, problem: Problem, x: Floats) -> None:
        self._problem, self._tangent = problem, problem.tangent(x)

    def residual(self, x: Floats) -> Floats:
        return self._problem.residual(x)

    def tangent(self, x: Floats) -> CellTangent:
        return self._tangent


def _projecting(lattice: Lattice) -> Floats:
    """Emphases on a slab's first face that make its least squares a projection, which keeps the totals."""
    nodes = lattice.nodes(for_equation=False)
    each = zip(lattice.axes[1:], nodes[1:], strict=True)
    return CONDITION_WEIGHT * np.sqrt(
        outer([np.outer(a.half / a.half.max(), len(s) * window.gauss(len(s))[1]) for a, s in each])
    )


def _shares(network: Network) -> Floats:
    """Each cell's share of the volume."""
    each = zip(network.axes, network.windows, strict=True)
    return np.prod([(axis.half / axis.half.sum())[windows] for axis, windows in each], axis=0)
