"""A factorisation by nested dissection, for cells in two or more dimensions.

The cells are halved again and again. A weight is eliminated in the smallest part that holds every cell it
touches, and what remains of a part's dense matrix is added to its parent's (the multifrontal method). Holes,
periodic ends and weights that are shared along a whole axis need no special care. Nearly all the work is
dense Cholesky and matrix products, which a `Device` does.

The weights are ranked in order of elimination, and those that the same cells share stand together. A part's
matrix then goes into its parent's as a few blocks, and its lower triangle into the lower triangle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise
from typing import Any, NamedTuple

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.fitting.devices import Device
from edgepinn.fitting.normal import ROUNDING, Block, Factors, Layout
from edgepinn.fitting.threads import threads_for


class Stretch(NamedTuple):
    """Weights that follow each other both in a matrix and in the front that it is added to."""

    source: slice
    target: slice
    """Among the front's inner weights, or its outer."""
    is_outer: bool


@dataclass(frozen=True)
class Part:
    cells: Ints
    """Those of the first half come first."""
    halves: tuple["Part", ...]


@dataclass(frozen=True)
class Front:
    cells: Ints
    halves: tuple["Front", ...]
    inner: slice
    """The ranks of the weights that are eliminated here."""
    outer: Ints
    """Those of the weights that are passed on, in order."""
    stretches: tuple[list[Stretch], ...]
    """For each half's matrix, or for a single cell's own."""


def _stretches(places: Ints, inner: int) -> list[Stretch]:
    breaks = np.flatnonzero((places[1:] != places[:-1] + 1) | (places[1:] == inner)) + 1
    stretches = []
    for start, stop in pairwise([0, *breaks.tolist(), len(places)] if len(places) else ()):
        is_outer = (first := places.item(start)) >= inner
        first -= inner * is_outer
        stretches.append(Stretch(slice(start, stop), slice(first, first + stop - start), is_outer))
    return stretches


class DissectedLayout(Layout):
    def __init__(
        self, columns: Ints, weights: int, unknowns: int, shape: Sequence[int], device: Device
    ) -> None:
        super().__init__(columns, weights, unknowns)
        self.device = device
        self._own = columns[:, columns[0] < weights]
        whole = self._dissect(np.arange(len(columns)).reshape(shape), {})
        # Of the cells that touch each weight, where the first and the last stand in `whole.cells`.
        self._first, self._last = np.full(weights, len(columns)), np.zeros(weights, dtype=np.int64)
        numbers, cells = self._own[whole.cells].ravel(), np.arange(len(columns)).repeat(self._own.shape[1])
        np.minimum.at(self._first, numbers, cells)
        np.maximum.at(self._last, numbers, cells)
        self._ranks = np.empty(weights, dtype=np.int64)
        self._root = self._front(whole, 0, np.lexsort((np.bincount(numbers, cells), self._first)), 0)

    def _dissect(self, grid: Ints, axes: dict[tuple[int, ...], int]) -> Part:
        """`axes` keeps the best cut of each shape."""
        if grid.size == 1:
            return Part(grid.ravel(), ())
        if grid.shape not in axes:
            long = (axis for axis in range(grid.ndim) if grid.shape[axis] > 1)
            axes[grid.shape] = min(long, key=lambda axis: self._severed(np.array_split(grid, 2, axis)))
        halves = tuple(self._dissect(half, axes) for half in np.array_split(grid, 2, axes[grid.shape]))
        return Part(np.concatenate([half.cells for half in halves]), halves)

    def _front(self, part: Part, cell: int, numbers: Ints, rank: int) -> Front:
        """`part` starts at `cell` of the whole. The weights that it alone touches, `numbers`, rank from `rank`."""
        stop, halves = rank + len(numbers), []
        if part.halves:
            middle = cell + len(part.halves[0].cells)
            before, after = self._last[numbers] < middle, self._first[numbers] >= middle
            halves = [
                (part.halves[0], cell, numbers[before], rank),
                (part.halves[1], middle, numbers[after], rank + int(before.sum())),
            ]
            numbers = numbers[~(before | after)]
        self._ranks[numbers] = np.arange(stop - len(numbers), stop)
        fronts = tuple(self._front(*half) for half in halves)
        added = [front.outer for front in fronts] or [np.sort(self._ranks[self._own[part.cells.item()]])]
        # With counts it sorts, which is quicker.
        ranks, _ = np.unique(np.concatenate(added), return_counts=True)
        stretches = tuple(_stretches(ranks.searchsorted(each), len(numbers)) for each in added)
        return Front(part.cells, fronts, slice(stop - len(numbers), stop), ranks[len(numbers) :], stretches)

    def _severed(self, halves: Sequence[Ints]) -> int:
        """The weights that two halves share."""
        seen = np.zeros((2, self.weights), dtype=bool)
        for row, half in zip(seen, halves, strict=True):
            row[self._own[half.ravel()]] = True
        return int(np.count_nonzero(seen[0] & seen[1]))

    def factor_blocks(self, blocks: Sequence[Block], damping: float) -> Factors:
        cells, own, device = len(self.columns), self._own.shape[1], self.device
        rows: list[list[Floats]] = [[] for _ in range(cells)]
        diagonal, border = (
            np.zeros(self.columns.shape),
            np.zeros((cells, self.unknowns, self.columns.shape[1])),
        )
        for block in blocks:
            diagonal[block.cells] += np.einsum("crk,crk->ck", block.jacobian, block.jacobian)
            border[block.cells] += block.jacobian[..., own:].transpose(0, 2, 1) @ block.jacobian
            for cell, jacobian in zip(np.arange(cells)[block.cells], block.jacobian, strict=True):
                rows[cell].append(jacobian)
        order = np.argsort(self._ranks)
        shift = device.put(damping + 10 * ROUNDING * self.scatter(diagonal)[order])
        steps: list[tuple[Front, Any, Any]] = []
        self._eliminate(self._root, rows, shift, steps)
        # Each record has the same unknowns here, so a cell's last columns are the unknowns in order.
        whole = np.reshape(
            [self.scatter(border[:, i]) for i in range(self.unknowns)], (self.unknowns, self.size)
        )
        return Factors.of(Fronts(steps, order, device), whole, damping)

    def _eliminate(self, front: Front, rows: Sequence[Sequence[Floats]], shift: Any, steps: list) -> Any:
        """Add the part's eliminations to `steps`, and return what remains of its matrix."""
        device = self.device
        matrices = [self._eliminate(half, rows, shift, steps) for half in front.halves]
        if not matrices:
            order = np.argsort(self._ranks[self._own[cell := front.cells.item()]])
            matrices = [device.gram(device.put(np.vstack(rows[cell]).take(order, axis=1)))]
        inner, outer = front.inner.stop - front.inner.start, len(front.outer)
        blocks = device.zeros(inner, inner), device.zeros(outer, inner), device.zeros(outer, outer)
        for matrix, stretches in zip(matrices, front.stretches, strict=True):
            for column, row in combinations_with_replacement(stretches, 2):
                block = blocks[row.is_outer + column.is_outer][row.target, column.target]
                block += matrix[row.source, column.source]
        if not inner:
            return blocks[-1]
        with threads_for(inner * outer * (inner + outer) / 2):
            lower, coupling, rest = device.eliminate(*blocks, shift[front.inner])
        steps.append((front, lower, coupling))
        return rest


@dataclass(frozen=True)
class Fronts:
    """L, as each front's triangle and its coupling to the outer weights, in order of elimination.

    What `forward` gives and `backward` takes is in that order too.
    """

    steps: Sequence[tuple[Front, Any, Any]]
    order: Ints
    device: Device

    def forward(self, right: Floats) -> Floats:
        if not right.size:
            return right
        result = self.device.put(right.reshape(len(right), -1)[self.order])
        for front, lower, coupling in self.steps:
            result[front.inner] = self.device.substitute(lower, result[front.inner], transposed=False)
            result[front.outer] -= coupling @ result[front.inner]
        return self.device.get(result).reshape(right.shape)

    def backward(self, right: Floats) -> Floats:
        if not right.size:
            return right
        result = self.device.put(right.reshape(len(right), -1).copy())
        for front, lower, coupling in reversed(self.steps):
            rest = result[front.inner] - coupling.T @ result[front.outer]
            result[front.inner] = self.device.substitute(lower, rest, transposed=True)
        unranked = np.empty(result.shape)
        unranked[self.order] = self.device.get(result)
        return unranked.reshape(right.shape)
