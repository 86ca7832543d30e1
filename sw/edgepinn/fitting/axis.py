"""The windows along one variable, and the weights that neighbours share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask, span_of
from edgepinn.fitting import window


@dataclass(frozen=True, eq=False)
class Axis:
    """Windows along one variable. Those of one record are joined; records follow one another."""

    left: Floats
    right: Floats
    record: Ints
    points: int = 9
    """Collocation points in a window; odd."""
    periodic: bool = False
    """The last window is joined to the first. There must be two or more."""

    @classmethod
    def from_edges(cls, edges: Sequence[Floats], points: int = 9, periodic: bool = False) -> "Axis":
        """One rising array of edges for each record."""
        record = np.repeat(np.arange(len(edges)), [len(e) - 1 for e in edges])
        left, right = np.hstack([e[:-1] for e in edges]), np.hstack([e[1:] for e in edges])
        return cls(left, right, record, points, periodic)

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def half(self) -> Floats:
        return (self.right - self.left) / 2

    @property
    def edges(self) -> Floats:
        """Of an axis with one record."""
        return np.r_[self.left, self.right[-1]]

    def windows_of(self, record: int) -> slice:
        return span_of(self.record, record)

    def extent(self, record: int) -> tuple[float, float]:
        windows = self.windows_of(record)
        return float(self.left[windows][0]), float(self.right[windows][-1])

    def place(self, s: Floats) -> Floats:
        """The variable at local coordinates, in each window: (windows, len(s))."""
        return self.left[:, None] + self.half[:, None] * (s + 1)

    def locate(self, values: Floats, record: int = 0) -> tuple[Ints, Floats]:
        """The window and the local coordinate of each value."""
        windows = self.windows_of(record)
        index = windows.start + np.searchsorted(self.left[windows][1:], values, side="right")
        return index, (values - self.left[index]) / self.half[index] - 1

    def split(self, marked: Mask) -> "Axis":
        """Halve the marked windows."""
        parent = np.repeat(np.arange(len(self)), 1 + marked)
        left, right = self.left[parent], self.right[parent]
        second = np.flatnonzero(np.diff(parent) == 0) + 1
        left[second] = right[second - 1] = (self.left + self.half)[marked]
        return Axis(left, right, self.record[parent], self.points, self.periodic)

    def numbering(self, order: int) -> tuple[Ints, Floats, Floats]:
        """For each weight of each window: its number, its gain, and its position counted in windows.

        A shared edge holds its derivatives in units of the narrower neighbour; the gain converts them.
        """
        count, inner = len(self), self.points - order
        if order == window.FLAT:
            return np.zeros((count, 1), dtype=np.int64), np.ones((count, 1)), np.zeros((count, 1))
        numbers = (np.arange(count) * self.points + order * self.record)[:, None] + np.arange(
            self.points + order
        )
        shared = np.where(np.diff(self.record) == 0, np.minimum(self.half[1:], self.half[:-1]), np.inf)
        ends = min(self.half[0], self.half[-1]) if self.periodic else np.inf
        left, right = (
            (self.half / np.minimum(self.half, other))[:, None] ** np.arange(order)
            for other in (np.r_[ends, shared], np.r_[shared, ends])
        )
        position = (np.arange(count) + self.record)[:, None] + np.repeat([0, 0.5, 1], [order, inner, order])
        if self.periodic:
            # Folding the ring in two keeps the matrix banded.
            numbers, position = numbers % (count * self.points), np.minimum(position, count - position)
        return numbers, np.hstack([left, np.ones((count, inner)), right]), position

    def basis(self, order: int, values: Floats, derivative: int = 0) -> Floats:
        """(values, weights along this axis)."""
        numbers, gains, _ = self.numbering(order)
        index, s = self.locate(values)
        matrix = np.zeros((len(values), numbers.max() + 1))
        local = window.features(self.points, order, s, derivative) * gains[index]
        np.put_along_axis(matrix, numbers[index], local * self.half[index, None] ** -derivative, axis=1)
        return matrix
