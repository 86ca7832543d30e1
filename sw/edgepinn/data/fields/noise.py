"""The noise of one frame, from differences in time or, where frames are few, in space."""

import numpy as np

from edgepinn.arrays import NORMAL_50, Floats, Ints, Mask

FEW_FRAMES = 32
LONGEST_HOLD = 4
_SAMPLE = 256
_TRUSTED = 0.8
"""The quantile that sets the scale. It is high because most differences are zero at a coarse resolution."""


def quantile(values: Floats, share: float = 0.5) -> Floats:
    """Along the last axis, without the NaNs; NaN where there is nothing else. Faster than NumPy's own."""
    if not values.shape[-1]:
        return np.full(values.shape[:-1], np.nan)
    ordered = np.sort(values, axis=-1)
    known = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True)
    return np.take_along_axis(ordered, (known * share).astype(np.int64), -1)[..., 0]


def find_hold(values: Floats) -> int:
    """For how many frames each reading is repeated, as where a frame is saved after each of two subpages."""
    changes = np.abs(np.diff(values[:_SAMPLE, :4096], axis=0)) > 0
    total = np.count_nonzero(changes)
    if len(changes) < 4 * LONGEST_HOLD or not total:
        return 1
    for hold in range(1, LONGEST_HOLD + 1):
        if np.count_nonzero(changes[hold:] & changes[:-hold]) > 0.2 * total:
            return hold
    return 1


def bends(times: Floats, values: Floats, lag: int) -> Floats:
    """Each sample's departure from the line through those `lag` before and after, scaled to one's noise."""
    span = times[2 * lag :] - times[: -2 * lag]
    later = np.divide(times[lag:-lag] - times[: -2 * lag], span, np.full_like(span, 0.5), where=span > 0)
    later = later.astype(values.dtype)[:, None]
    departures = values[lag:-lag] - values[: -2 * lag]
    departures -= later * (values[2 * lag :] - values[: -2 * lag])
    departures /= np.sqrt(1 + later**2 + (1 - later) ** 2)
    return departures


def rough_noise(times: Floats, values: Floats, hold: int) -> Floats:
    """For each site, by medians, which spikes do not move. Never below the typical site's or the resolution."""
    thinned = max(len(values) // _SAMPLE, 1)
    own = quantile(np.abs(bends(times, values, hold)[::thinned]).T.copy()) / NORMAL_50
    steps = np.abs(values[1::thinned] - values[:-1:thinned])
    resolution = np.min(steps, where=steps > 0, initial=np.inf)
    pooled = quantile(own)
    # With many empty cells no three samples are in a row.
    pooled = pooled if np.isfinite(pooled) else np.fmax(quantile(steps.ravel()), 0)
    return np.fmax(own, max(pooled, resolution / 2))


def across_space(values: Floats, neighbours: Ints, trusted: float = _TRUSTED) -> float:
    """From each pixel's departure from the mean of its four neighbours."""
    inner = np.flatnonzero((neighbours >= 0).all(axis=1))
    inner = inner[:: max(len(inner) // 20_000, 1)]
    if not len(inner):
        return np.nan
    departures = values[:, inner] - values[:, neighbours[inner]].mean(axis=-1)
    squares, samples = _trimmed_squares(np.abs(departures).reshape(1, -1), trusted)
    return float(np.sqrt(squares[0] / max(samples[0], 1) / 1.25))


class NoiseEstimate:
    """Gathers, chunk by chunk, the squares of the differences that noise can explain."""

    def __init__(self, sites: int) -> None:
        self._squares = np.zeros(sites)
        self._samples = np.zeros(sites)

    def add(self, times: Floats, values: Floats, repaired: Mask, hold: int) -> None:
        if len(values) <= 2 * hold:
            return
        sizes = np.abs(bends(times, values, hold))
        touched = repaired[2 * hold :] | repaired[hold:-hold] | repaired[: -2 * hold]
        sizes[touched] = np.nan
        # A probe that is read in only some rows has few neighbours that are both its own.
        for site in np.flatnonzero(touched.mean(axis=0) > 0.9):
            if len(own := np.flatnonzero(~repaired[:, site])) > 2 * hold:
                sizes[:, site] = np.nan
                sizes[: len(own) - 2 * hold, site] = np.abs(bends(times[own], values[own, site, None], hold))[
                    :, 0
                ]
        squares, samples = _trimmed_squares(sizes.T.copy())
        self._squares += squares
        self._samples += samples

    def pooled(self, kept: Mask) -> float:
        """NaN with under three frames."""
        known = kept & (self._samples > 0)
        return float(np.sqrt(quantile(self._squares[known] / self._samples[known])))

    def each(self, kept: Mask, hold: int) -> Floats:
        """Each site's own, drawn towards the others' as far as chance explains how they differ."""
        samples = self._samples[kept]
        own = self._squares[kept] > 0
        if not own.any():
            return np.zeros(len(samples))
        variances = self._squares[kept][own] / samples[own]
        # The variance of the logarithm of a mean square of second differences of white noise.
        chance = 35 / 9 * hold / samples[own]
        logs = np.log(variances) + np.minimum(chance, 1) / 2
        real = max(logs.var() - chance.mean(), 0.0)
        deviations = np.full(len(samples), np.exp(logs.mean() / 2))
        deviations[own] *= np.exp(real / (real + chance) * (logs - logs.mean()) / 2)
        return deviations


def _trimmed_squares(sizes: Floats, trusted: float = _TRUSTED) -> tuple[Floats, Floats]:
    """The sum and the number of each row's squares, without those beyond about 4.5 standard deviations."""
    scale = quantile(sizes[:, :: max(sizes.shape[1] // _SAMPLE, 1) | 1], trusted)[:, None]
    usual = sizes <= np.where(scale > 0, 3.5 * scale, np.inf)
    sizes = np.where(usual, sizes, 0)
    return np.einsum("ij,ij->i", sizes, sizes, dtype=np.float64), np.count_nonzero(usual, axis=1)
