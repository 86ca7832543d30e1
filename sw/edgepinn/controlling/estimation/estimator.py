"""The filter, fed in any order. It keeps its recent beliefs, and a late sample sends it back to one."""

import bisect
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from edgepinn.arrays import NORMAL_95, Floats
from edgepinn.controlling.estimation.alarms import beyond_range, disagreement
from edgepinn.controlling.estimation.filtering import LONGEST_GAP, Belief, Filter
from edgepinn.controlling.estimation.process import Process
from edgepinn.controlling.estimation.sensing import Channels, Sensing
from edgepinn.errors import DataError
from edgepinn.runtime.deployment import Deployment, Evaluation

HISTORY = 256
"""Samples and commands that a late one may come after."""
_TIME = attrgetter("time")


@dataclass(frozen=True, eq=False)
class Estimate:
    time: float
    state: Floats
    covariance: Floats
    inputs: Floats
    """As held, or as estimated."""
    disagreement: str | None
    beyond_range: str | None
    belief: Belief

    @property
    def alarm(self) -> str | None:
        return self.beyond_range or self.disagreement


@dataclass(frozen=True, eq=False)
class Forecast:
    """A row for each start. A reading's 95% band reaches its margin to either side, and includes its noise."""

    states: Floats
    covariances: Floats
    readings: Floats
    reading_margins: Floats


@dataclass(frozen=True, eq=False)
class _Event:
    time: float
    readings: Floats | None = None
    controls: Floats | None = None


class Estimator:
    """`evaluate` is any back end of the predictor. The inputs named in `unknown` are estimated too.

    `dithered` spends more rows on each sample, so that the alarm holds in motions far smaller than the range.
    Inputs that are `commanded` each get a load, which is estimated.
    """

    def __init__(
        self,
        deployment: Deployment,
        sensing: Sensing,
        channels: Channels,
        evaluate: Evaluation | None = None,
        unknown: Collection[str] = (),
        dithered: bool = True,
        commanded: bool = False,
    ) -> None:
        if not len(deployment.states) == len(sensing.disturbance) == channels.matrix.shape[1]:
            raise DataError(f"the sensors are not those of {deployment.name}'s predictor; quantize it again")
        estimated = np.array([port.name in unknown for port in deployment.controls], dtype=np.bool_)
        evaluate = evaluate or deployment.evaluate
        self.process = Process(deployment, sensing, channels, estimated, evaluate, dithered, commanded)
        self.filter = Filter(self.process, sensing, channels)
        self._idle = np.array([np.clip(0.0, port.lower, port.upper) for port in deployment.controls])
        self._events: list[_Event] = []
        self._beliefs: list[Belief] = []
        """One after each event, as far as they have been worked out."""
        self._forgotten: Belief | None = None
        self.too_late = 0
        """How many samples were left out for it."""

    def hold(self, time: float, controls: ArrayLike) -> None:
        """The inputs take these values from `time` on. A NaN leaves one as it was, which at first is zero."""
        self._insert(_Event(time, controls=_vector(controls, len(self._idle), "inputs")))

    def observe(self, time: float, readings: ArrayLike) -> None:
        """One value for each channel, as the sensors gave it at `time`. A NaN is no reading.

        A sample that is given twice counts once.
        """
        event = _Event(time, readings=_vector(readings, len(self.filter.turns), "readings"))
        same = self._events[bisect.bisect_left(self._events, time, key=_TIME) : self._count_until(time)]
        if not any(np.array_equal(other.readings, event.readings) for other in same):  # type: ignore[arg-type]
            self._insert(event)

    def estimate(self, time: float | None = None) -> Estimate:
        """From everything up to `time`, by default that of the last sample. It may lie in the future."""
        if time is None:
            time = self._events[-1].time if self._events else 0.0
        count = self._count_until(time)
        if self._forgotten and time < self._forgotten.time:
            raise DataError(f"the estimator no longer remembers {time:g} s; ask for a later time")
        belief, states = self.filter.predict(self._after(count, time), time), self.process.states
        return Estimate(
            time,
            belief.mean[states],
            belief.covariances[0, states, states],
            self.process.inputs(belief.mean, belief.controls),
            disagreement(self.filter, belief),
            beyond_range(self.filter, belief),
            belief,
        )

    def forecast(self, starts: Sequence[Estimate], ahead: float) -> Forecast:
        """`ahead` seconds on from each start, with its inputs held. All take each step in one exchange."""
        process, channels = self.process, self.filter.channels
        check_ahead(process.deployment, ahead)
        beliefs = [(start.belief.mean, start.belief.covariances, start.belief.controls) for start in starts]
        means, covariances, controls = map(np.array, zip(*beliefs, strict=True))
        means, covariances, _ = process.advance(means, covariances, controls, ahead, unseen=True)
        matrix, spread = self.filter.matrix, covariances[:, 0]
        return Forecast(
            means[:, process.states],
            spread[:, process.states, process.states],
            means @ matrix.T + channels.offset,
            NORMAL_95 * np.sqrt((matrix @ spread * matrix).sum(axis=-1) + channels.noise**2),
        )

    def _insert(self, event: _Event) -> None:
        place = self._count_until(event.time)
        if self._forgotten and event.time < self._forgotten.time:
            self.too_late += 1
            return
        self._events.insert(place, event)
        del self._beliefs[place:]
        if len(self._events) > HISTORY:
            self._forgotten = self._after(1, event.time)
            del self._events[0], self._beliefs[0]

    def _count_until(self, time: float) -> int:
        if not math.isfinite(time):
            raise DataError(f"a time of {time} is not finite; leave that sample out")
        return bisect.bisect_right(self._events, time, key=_TIME)

    def _after(self, count: int, time: float) -> Belief:
        """The belief after so many of the events; after none, at `time` or before."""
        for place in range(len(self._beliefs), count):
            event = self._events[place]
            belief = self.filter.predict(self._after(place, event.time), event.time)
            if event.controls is not None:
                held = np.where(np.isfinite(event.controls), event.controls, belief.controls)
                belief = replace(belief, controls=held)
            self._beliefs.append(
                belief if event.readings is None else self.filter.update(belief, event.readings)
            )
        return self._beliefs[count - 1] if count else self._forgotten or self.filter.start(time, self._idle)


def check_ahead(deployment: Deployment, ahead: float) -> None:
    furthest = LONGEST_GAP * deployment.inputs[-1].upper
    if not 0 <= ahead <= furthest:
        raise DataError(f"cannot forecast {ahead:g} s ahead; give a time from 0 to {furthest:.4g} s")


def _vector(values: ArrayLike, count: int, what: str) -> Floats:
    vector = np.array(values, dtype=np.float64, ndmin=1)
    if vector.shape != (count,):
        raise DataError(f"the estimator takes {count} {what} at a time, but their shape is {vector.shape}")
    return vector
