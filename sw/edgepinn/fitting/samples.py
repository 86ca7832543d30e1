"""Any number of samples reduced to a few rows for each window, with no loss.

Within a window, what a sensor reads is fixed by its values v at the window's nodes: the samples are B v,
with B the Chebyshev interpolation to their times. With R'R = B'B and R'z = B'y, the misfit |B v - y|^2 equals
|R v - z|^2 plus a constant, so the solver's work does not grow with the number of samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.channel import Channel

# Lets a window with fewer samples than nodes be factored; it pulls towards the present values only.
RIDGE = 1e-13


@dataclass(frozen=True)
class Summary:
    """The misfit of each window's samples is |mix v - target|^2 + rest."""

    mix: Floats
    target: Floats
    rest: Floats
    counts: Floats
    kept: Mask


class Samples:
    """A channel's samples, placed in the windows of an axis."""

    def __init__(self, channel: Channel, axis: Axis, nodes: Floats) -> None:
        records = range(int(axis.record[-1]) + 1)
        # The first sample of each window.
        firsts = [
            rows.start + np.r_[0, np.searchsorted(channel.times[rows], axis.left[axis.windows_of(r)][1:])]
            for r, rows in zip(records, map(channel.rows_of, records), strict=True)
        ]
        self._firsts = np.concatenate(firsts)
        self.counts = np.diff(self._firsts, append=len(channel.times))
        self.local = (channel.times - self.spread(axis.left)) / self.spread(axis.half) - 1
        self.to_series = np.linalg.inv(chebyshev.chebvander(nodes, len(nodes) - 1))
        """Turns values at the nodes into Chebyshev coefficients."""

    def spread(self, by_window: np.ndarray) -> np.ndarray:
        """Each window's entry, once for each of its samples."""
        return np.repeat(by_window, self.counts)

    def total(self, by_sample: Floats) -> Floats:
        """The sum over each window's samples."""
        sums = np.zeros(len(self.counts))
        filled = self.counts > 0
        sums[filled] = np.add.reduceat(by_sample, self._firsts[filled])
        return sums

    def _polynomials(self, count: int, factor: Floats) -> Iterator[Floats]:
        """`factor` times each Chebyshev polynomial in turn, at the samples."""
        double = 2 * self.local
        earlier, present = self.local * factor, factor
        for _ in range(count):
            yield present
            earlier, present = present, double * present - earlier

    def interpolate(self, at_nodes: Floats) -> Floats:
        """From (windows, nodes) to each sample."""
        series = self.to_series @ at_nodes.T
        polynomials = self._polynomials(len(series), np.ones_like(self.local))
        return sum((self.spread(c) * p for c, p in zip(series, polynomials, strict=True)), start=np.zeros(1))

    def summarise(self, at_nodes: Floats, residual: Floats, kept: Mask, earlier: Summary | None) -> Summary:
        """`residual` is the model less the samples, with the model at `at_nodes`."""
        size = len(self.to_series)
        if earlier is not None and np.array_equal(earlier.kept, kept):
            mix, counts = earlier.mix, earlier.counts
        else:
            moments = np.stack([self.total(p) for p in self._polynomials(2 * size - 1, kept * 1.0)], axis=1)
            row, column = np.indices((size, size))
            gram = (moments[:, row + column] + moments[:, abs(row - column)]) / 2
            counts = moments[:, 0]
            gram += (RIDGE * counts + 1e-40)[:, None, None] * np.eye(size)
            mix = np.linalg.cholesky(gram).transpose(0, 2, 1) @ self.to_series
        residual = np.where(kept, residual, 0.0)
        pulls = np.stack([self.total(p) for p in self._polynomials(size, residual)], axis=1) @ self.to_series
        misfit = np.linalg.solve(mix.transpose(0, 2, 1), pulls[..., None])[..., 0]
        rest = np.maximum(self.total(residual**2) - (misfit**2).sum(axis=1), 0.0)
        return Summary(mix, (mix @ at_nodes[..., None])[..., 0] - misfit, rest, counts, kept)
