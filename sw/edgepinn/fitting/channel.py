"""One sensor's samples over all records, and what can be told from them before any fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.fft
import scipy.ndimage

from edgepinn.arrays import NORMAL_80, Floats, Ints, Mask, span_of
from edgepinn.fitting.kernel import Kernel

SPIKE_SIGMAS = 5.0
SPIKE_NEIGHBOURHOOD = 9
FEWEST_FOR_OUTLIERS = 20
END_SAMPLES = 3
BREAK_IN_STEPS = 6
LONGEST_BURST = 25
RARE_REPEATS = 0.1
FEWEST_SENTINELS = 3
POWER_SHARE = 0.98


@dataclass(frozen=True, eq=False)
class Channel:
    """Samples in order of record, then time. A condition is a channel too: it reads exactly zero."""

    name: str
    kernel: Kernel
    record: Ints
    times: Floats
    values: Floats
    exact: bool = False

    def select(self, chosen: Mask) -> "Channel":
        return replace(self, record=self.record[chosen], times=self.times[chosen], values=self.values[chosen])

    def rows_of(self, record: int) -> slice:
        return span_of(self.record, record)

    @cached_property
    def _breaks(self) -> Ints:
        """Where each unbroken stretch of samples begins, and where the last one ends."""
        steps = np.diff(self.times)
        broken = (steps > BREAK_IN_STEPS * _quantile(steps, 0.8)) | (np.diff(self.record) != 0)
        return np.r_[0, np.flatnonzero(broken) + 1, len(self.times)]

    def _surroundings(self, values: Floats, rows: Ints, size: int, share: float = 0.5) -> Floats:
        """A quantile of `values` about each row, within its stretch; the value itself in a short stretch."""
        stretch = np.searchsorted(self._breaks, rows, side="right")
        first, end = self._breaks[stretch - 1], self._breaks[stretch]
        around = np.maximum(np.clip(rows - size // 2, first, end - size), 0)[:, None] + np.arange(size)
        return np.where(end - first >= size, np.sort(values[around])[:, int(share * size)], values[rows])

    def _at_end(self, rows: Ints, reach: int) -> Mask:
        return np.isin(rows, self._breaks[:, None] + np.arange(-reach, reach))

    @cached_property
    def _steps(self) -> Floats:
        """From each sample to the next."""
        return np.r_[np.abs(np.diff(self.values)), 0]

    @cached_property
    def _large_step(self) -> float:
        # Of Gaussian steps, 1.43 times the upper quartile is the ninth decile; spikes spoil it far later.
        return SPIKE_SIGMAS * max(_quantile(self._steps, 0.75) * 1.43, self.resolution)

    @cached_property
    def _spikes(self) -> Mask:
        spikes, steps, limit = np.zeros(len(self.values), dtype=bool), self._steps, self._large_step
        rows = np.flatnonzero(scipy.ndimage.binary_dilation(steps > limit, iterations=2))
        # A steep stretch, as at the start of a decay, has large steps all round; so has a cluster of spikes.
        inner = ~self._at_end(rows, SPIKE_NEIGHBOURHOOD)
        usual, quiet = (self._surroundings(steps, rows, SPIKE_NEIGHBOURHOOD, q) for q in (0.5, 0.25))
        local = np.maximum(limit, SPIKE_SIGMAS * np.where(inner, quiet, usual))
        near, wide = (np.abs(self.values[rows] - self._surroundings(self.values, rows, n)) for n in (5, 15))
        spikes[rows] = (near > local) | (inner & (wide > 4 * local))
        return spikes

    @cached_property
    def _bursts(self) -> Mask:
        """A few quiet samples, between a jump away from the signal and a jump back, or frozen beside one."""
        bursts, values = np.zeros(len(self.values), dtype=bool), self.values
        jumps = np.flatnonzero(self._steps > self._large_step)
        usual = self._surroundings(self._steps, jumps, SPIKE_NEIGHBOURHOOD)
        jumps = jumps[self._steps[jumps] > SPIKE_SIGMAS * usual]
        rising, lengths = values[jumps + 1] > values[jumps], np.diff(jumps)
        paired = (rising[:-1] != rising[1:]) & (lengths > 2) & (lengths <= LONGEST_BURST)
        # The good samples between two spikes have such jumps too.
        paired &= ~(self._spikes[jumps[:-1]] | self._spikes[jumps[1:] + 1])
        for before, last in zip(jumps[:-1][paired], jumps[1:][paired], strict=True):
            bursts[before + 1 : last + 1] = not bursts[before]
        if len(jumps) and np.mean(self._steps == 0) < RARE_REPEATS:
            runs = np.r_[0, np.cumsum(self._steps[:-1] > 0)]
            counts, beside = np.bincount(runs), runs[np.r_[jumps, jumps + 1]]
            bursts |= np.isin(runs, beside[(counts[beside] > 2) & (counts[beside] <= LONGEST_BURST)])
        return bursts

    @cached_property
    def _lost(self) -> Mask:
        """Bursts, and each sample of a value that the logger writes for a failed reading, such as -999."""
        if len(self.values) < FEWEST_FOR_OUTLIERS:
            return np.zeros(len(self.values), dtype=bool)
        lost = self._bursts.copy()
        levels, counts = np.unique(self.values[self._spikes], return_counts=True)
        for level in np.argsort(counts)[-3:]:
            same = self.values == levels[level]
            lost |= same & (counts[level] >= max(FEWEST_SENTINELS, same.sum() / 2))
        return lost

    @cached_property
    def plausible(self) -> Mask:
        """Without the faults that are gross enough to tell with no model."""
        return ~self._lost if len(self.values) < FEWEST_FOR_OUTLIERS else ~(self._lost | self._spikes)

    @cached_property
    def resolution(self) -> float:
        steps = self._steps
        return float(steps[steps > 0].min()) if steps.any() else 0.0

    @cached_property
    def spread(self) -> float:
        """The signal's standard deviation, and never zero."""
        values = self.values[self.plausible]
        return float(max(values.std(), 1e-6 * abs(values.mean()))) or 1.0

    @cached_property
    def clipped(self) -> Ints:
        """+1 or -1 where a sample sits on a plateau at the top or the bottom of the range, else 0."""
        sides = np.zeros(len(self.values), dtype=np.int64)
        for side in (1, -1):
            values = side * self.values
            top = values == values[self.plausible].max()
            if (top[2:] & top[1:-1] & top[:-2]).any():
                # A quantized peak has a plateau too, but the levels next to it are nearly as full.
                below = np.unique(values[self.plausible], return_counts=True)[1][-4:-1]
                if len(below) == 3 and top.sum() > 4 * below.mean():
                    sides[top] = side
        return sides

    def inliers(self, residual: Floats, judged: Mask) -> Mask:
        """Samples that are neither lone spikes nor clipped where the model is past the limit."""
        keep = self.clipped * residual <= 0
        if np.count_nonzero(judged) < FEWEST_FOR_OUTLIERS:
            return keep
        usual = _quantile(np.abs(residual[judged & keep]), 0.8) / NORMAL_80
        limit = SPIKE_SIGMAS * max(usual, 0.3 * self.resolution, 1e-5 * self.spread)
        far = np.flatnonzero(np.abs(residual) > limit)
        # At the end of a stretch a short transient looks like a spike, so only a gross one counts there.
        far = far[~(self._at_end(far, END_SAMPLES) & self.plausible[far])]
        keep[far] &= ~self._lost[far]
        # Where the neighbours miss as well, the fault is the model's.
        keep[far] &= np.abs(residual[far]) <= limit + 3 * self._surroundings(
            np.abs(residual), far, SPIKE_NEIGHBOURHOOD
        )
        return keep


def _quantile(values: Floats, share: float) -> float:
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank]) if len(values) else 0.0


@dataclass(frozen=True)
class Spectrum:
    pace: float
    """The angular frequency below which nearly all of the signal lies; zero if nothing clears the noise."""
    noise: float
    """The standard deviation of the noise, from the upper half of the spectrum."""


def peaks(times: Floats, values: Floats, count: int) -> Floats:
    """The angular frequencies of the strongest lines, strongest first."""
    even = np.interp(np.linspace(times[0], times[-1], len(times)), times, values)
    length = scipy.fft.next_fast_len(8 * len(even), real=True)
    power = np.abs(scipy.fft.rfft((even - even.mean()) * np.hanning(len(even)), length))
    lines = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    strongest = lines[np.argsort(-power[lines])[:count]]
    return 2 * np.pi * strongest / length * (len(even) - 1) / (times[-1] - times[0])


def spectrum(times: Floats, values: Floats) -> Spectrum:
    """By a cosine transform, which has no jump at the ends, of the samples put on an even clock."""
    count = scipy.fft.next_fast_len(len(times), real=True)
    power = (
        scipy.fft.dct(np.interp(np.linspace(times[0], times[-1], count), times, values), norm="ortho") ** 2
    )
    # 0.455 is the median of chi-squared with one degree of freedom.
    floor = _quantile(power[count // 2 :], 0.5) / 0.455
    total = np.cumsum(np.where(power[1:] > floor * (2 * np.log(count) + 6), power[1:], 0.0))
    half_cycles = 1 + np.searchsorted(total, POWER_SHARE * total[-1]) if total[-1] > 0 else 0
    return Spectrum(float(np.pi * half_cycles / (times[-1] - times[0])), float(np.sqrt(floor)))
