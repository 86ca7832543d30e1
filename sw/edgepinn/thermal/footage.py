"""One camera's readings: cleaned once, kept in temporary files, and resampled to any clock."""

import tempfile
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.ndimage
import scipy.sparse

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.data.fields.chunks import chunk_length, numbered
from edgepinn.data.fields.noise import NoiseEstimate
from edgepinn.data.fields.repair import Repair

_LEAST_NOISE = 0.01  # K, since computed pictures have none
_LONGEST_GAP = 2.5  # periods, across which readings are interpolated


class Part:
    """Pixels that are read together, such as a subpage. Add all the readings, then `flush`."""

    def __init__(self, pixels: Ints) -> None:
        self.pixels = pixels
        self.times: Floats = np.empty(0)
        self.last_stamp = -np.inf
        """Of any reading, even one that was dropped as a repeat."""
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives until `close`)
        self._waiting: list[tuple[Floats, Floats]] = []
        self._previous = np.zeros((1, len(pixels)), np.float32)
        self._noise = NoiseEstimate(len(pixels))
        self._bad: Mask = np.zeros(len(pixels), bool)

    def add(self, times: Floats, kelvin: Floats) -> None:
        """A reading that only repeats the one before is dropped, unless it is as even as a computed one."""
        kelvin = kelvin.astype(np.float32)
        repeated = ~(np.abs(np.diff(kelvin, axis=0, prepend=self._previous)) > 0).any(axis=1)
        new = ~repeated | (kelvin == kelvin[:, :1]).all(axis=1)
        new &= times > np.maximum.accumulate(np.r_[self.last_stamp, times[:-1]])
        self._previous = np.where(np.isnan(kelvin[-1:]), self._previous, kelvin[-1:])
        self.last_stamp = max(self.last_stamp, times.max())
        if sum(len(held) for held, _ in self._waiting) >= chunk_length(len(self.pixels)):
            self.flush()
        self._waiting.append((times[new], kelvin[new]))

    def flush(self) -> None:
        """Replaces the spikes and the missing values, and measures the noise."""
        times, kelvin = (np.concatenate(each) for each in zip(*self._waiting, strict=True))
        self._waiting.clear()
        repair = Repair(times, len(self.pixels), None)
        for chunk, replaced in repair.run(numbered([kelvin])):
            self._noise.add(times[chunk.frames], chunk.values, replaced, repair.hold)
            self._file.write(chunk.values.tobytes())
            self.times = np.concatenate([self.times, times[chunk.frames]])
        self._bad |= repair.faulty()

    def close(self) -> None:
        self._file.close()

    @cached_property
    def noise(self) -> Floats:
        """Of one reading; infinite for a pixel that is dead or stuck."""
        noise = np.full(len(self.pixels), np.inf)
        noise[~self._bad] = np.maximum(self._noise.each(~self._bad, 1), _LEAST_NOISE)
        return noise

    @cached_property
    def period(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    def resample(self, ticks: Floats) -> tuple[Floats, Floats]:
        """The values at two or more ticks, and their variances over one reading's, which are 0 in a gap."""
        # A spare tick on each side takes the next reading beyond, which the first and the last may need.
        spaced = np.pad(ticks, 1, "reflect", reflect_type="odd")
        edges = np.r_[-np.inf, (spaced[1:] + spaced[:-1]) / 2, np.inf]
        first, last = np.clip(
            np.searchsorted(self.times, edges[[1, -2]]) + np.array([-1, 1]), 0, len(self.times)
        )
        values = np.zeros((len(ticks), len(self.pixels)), np.float32)
        weights = (
            _weights(self.times[first:last], spaced, edges, self.period)[1:-1].astype(np.float32).tocsc()
        )
        length = chunk_length(len(self.pixels))
        self._file.seek(int(first) * values[0].nbytes)
        for start in range(0, last - first, length):
            some = weights[:, start : start + length]
            stored = np.frombuffer(self._file.read(some.shape[1] * values[0].nbytes), np.float32)
            rows = np.unique(some.indices)
            values[rows] += some[rows] @ stored.reshape(some.shape[1], -1)
        return values, weights.power(2).sum(axis=1)


def _weights(times: Floats, ticks: Floats, edges: Floats, period: float) -> scipy.sparse.csr_array:
    """Each reading goes to one tick, and their mean is moved there along the slope between its neighbours.

    Plain interpolation would share each reading between two ticks, and `fit` takes their noise as independent.
    """
    filled, which, counts = np.unique(np.searchsorted(edges, times, "right") - 1, False, True, True)
    means = scipy.sparse.csr_array((1 / counts[which], (which, np.arange(len(times)))))
    middles, each, last = means @ times, np.arange(len(ticks)), len(filled) - 1
    own = np.searchsorted(filled, each, "right") - 1
    empty = filled[own] != each
    before, after = np.clip(np.where(empty, own, own - 1), 0, last), np.clip(own + 1, 0, last)
    span = middles[after] - middles[before]
    known = ~empty | ((span > 0) & (span <= _LONGEST_GAP * period))
    slope = np.divide(ticks - middles[own], span, np.zeros(len(ticks)), where=span > 0)
    moved = [
        scipy.sparse.diags_array(known * factor) @ means[rows]
        for factor, rows in ((1.0, own), (slope, after), (-slope, before))
    ]
    return moved[0] + moved[1] + moved[2]


@dataclass(frozen=True)
class Pictures:
    kelvin: Floats
    """(ticks, pixels)."""
    variance: Floats
    """(ticks,): over that of one reading."""
    present: Mask


@dataclass(frozen=True)
class Footage:
    number: int
    """From 0, over all the sources."""
    label: str
    board: int
    """Cameras of one source share a clock."""
    size: tuple[int, int]
    """The camera's columns and rows."""
    binning: int
    """So many of its pixels along each side were averaged into one. All else counts those larger ones."""
    parts: tuple[Part, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.size[1] // self.binning, self.size[0] // self.binning

    @property
    def extent(self) -> Floats:
        """The whole picture's columns and rows, with the rest that binning cut off."""
        return np.array(self.size) / self.binning

    @cached_property
    def centres(self) -> Floats:
        return np.indices(self.shape)[::-1].reshape(2, -1).T + 0.5

    @cached_property
    def noise(self) -> Floats:
        noise = np.full(len(self.centres), np.inf)
        for part in self.parts:
            noise[part.pixels] = part.noise
        return noise

    @property
    def times(self) -> Floats:
        """One for each picture."""
        return self.parts[0].times

    @property
    def period(self) -> float:
        return self.parts[0].period

    def filled(self, values: Floats) -> Floats:
        """From (any, pixels) to (any, rows, columns), with each bad pixel taken from the nearest good one."""
        bad = np.isinf(self.noise).reshape(self.shape)
        rows, columns = scipy.ndimage.distance_transform_edt(bad, return_distances=False, return_indices=True)
        return values.reshape(-1, *self.shape)[:, rows, columns]

    def resample(self, ticks: Floats) -> Pictures:
        """`ticks` are on the camera's own clock."""
        kelvin, variances = np.zeros((len(ticks), len(self.centres)), np.float32), []
        for part in self.parts:
            kelvin[:, part.pixels], variance = part.resample(ticks)
            variances.append(variance)
        return Pictures(kelvin, np.mean(variances, axis=0), np.all(variances, axis=0))
