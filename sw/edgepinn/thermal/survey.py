"""A whole recording in a few pictures on one clock, and the few patterns that those are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import CalibrationError, DataError
from edgepinn.thermal.clocks import Clock
from edgepinn.thermal.footage import Footage, Pictures

_PICTURES = 128
_MOST_COURSES = 6


@dataclass(frozen=True)
class Survey:
    times: Floats
    """Those at which every camera has a picture."""
    footage: Mapping[int, Footage]
    pictures: Mapping[int, Pictures]
    """Both by the camera's number."""

    def noise(self, number: int) -> Floats:
        """Of each pixel in these pictures."""
        return self.footage[number].noise * np.sqrt(self.pictures[number].variance.mean())

    @cached_property
    def courses(self) -> Floats:
        """(courses, times), orthonormal: a constant, then the main ways in which the scene changes."""
        changes = np.hstack([_centred(each.kelvin) / self.noise(n) for n, each in self.pictures.items()])
        powers, courses = np.linalg.eigh(changes @ changes.T)
        # Noise alone reaches the Marchenko-Pastur edge.
        count = min(np.count_nonzero(powers > 3 * np.sqrt(changes.shape).sum() ** 2), _MOST_COURSES)
        return np.vstack([np.full(len(self.times), len(self.times) ** -0.5), courses.T[::-1][:count]])

    def patterns(self, number: int) -> Floats:
        """(courses, rows, columns): how much of each course each pixel has; bad pixels take a neighbour's."""
        footage = self.footage[number]
        return footage.filled(self.courses @ self.pictures[number].kelvin)


def _centred(kelvin: Floats) -> Floats:
    return kelvin - kelvin.mean(axis=0, dtype=np.float64)


def take_survey(footage: Sequence[Footage], clocks: Mapping[int, Clock]) -> Survey:
    ticks = common_ticks(footage, clocks, most=_PICTURES)
    taken = {each.number: each.resample(clocks[each.board].own(ticks)) for each in footage}
    shared = np.all([each.present for each in taken.values()], axis=0)
    if shared.sum() < 2:
        raise CalibrationError(
            "The cameras have no stretch of time in common. Give recordings of one experiment."
        )
    pictures = {
        n: Pictures(p.kelvin[shared], p.variance[shared], p.present[shared]) for n, p in taken.items()
    }
    return Survey(ticks[shared], {each.number: each for each in footage}, pictures)


def common_ticks(
    footage: Sequence[Footage],
    clocks: Mapping[int, Clock],
    step: float | None = None,
    most: int | None = None,
) -> Floats:
    """Even ticks at the usual camera's rate, or slower if there may only be so many; stills keep their times."""
    times = [clocks[each.board].common(each.times) for each in footage]
    if not step and len(times[0]) <= _PICTURES and all(np.array_equal(times[0], each) for each in times):
        return times[0]
    start, end = min(each[0] for each in times), max(each[-1] for each in times)
    if step and step > (end - start) / 2:
        raise DataError(f"--step {step:g}: the pictures span {end - start:.3g} s. Give at most half of that.")
    step = step or float(np.median([each.period for each in footage]))
    step = max(step, (end - start) / most) if most else step
    return start + step * np.arange(max(round((end - start) / step), 1) + 1)
