"""An extended Kalman filter, as functions from one belief to the next.

A belief has two covariances. The first is the filter's. The second is what the same filter's error would be
if the equation and the inputs were right, and so says how large an estimated fault can get by chance.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.angles import short_way
from edgepinn.controlling.estimation.process import Leg, Process
from edgepinn.controlling.estimation.sensing import Channels, Sensing

GATE = 5.0
"""Standard deviations, beyond which a reading is a spike."""
LONGEST_SPIKE = 4
"""Samples in a row. After more, it is the estimate that is wrong, and it starts again."""
LONGEST_GAP = 2000
"""Steps of the predictor. After more, the estimate starts again."""
LEAST_MEMORY = 20
"""Samples that the misfit is averaged over, if a period has fewer."""


@dataclass(frozen=True, eq=False)
class Belief:
    time: float
    mean: Floats
    covariances: Floats
    controls: Floats
    """Held from now on."""
    read: float = -math.inf
    """When the last reading came, since the estimate last started."""
    misfit: float = 1.0
    """The recent innovations' mean square, in variances."""
    doubted: int = 0
    """How many samples in a row were mostly spikes."""
    spikes: int = 0
    lost: float = -math.inf
    """When the readings last jumped away for good."""
    leg: Leg | None = None
    activity: Floats | float = 0.0
    """The mean square of each state's predicted rate, over about a period."""


class Filter:
    def __init__(self, process: Process, sensing: Sensing, channels: Channels) -> None:
        self.process, self.sensing, self.channels = process, sensing, channels
        wandering = np.flatnonzero(channels.wanders)
        self.matrix = np.zeros((len(channels.offset), len(process.spread)))
        self.matrix[:, process.states] = channels.matrix
        self.matrix[wandering, process.loads.stop + np.arange(len(wandering))] = 1.0
        turns = np.abs(channels.matrix) * process.deployment.periodic[process.states] * 2 * np.pi
        self.turns = turns.max(axis=1)
        """What each channel gains when an angle goes once round, or 0."""

    def start(self, time: float, controls: Floats) -> Belief:
        process = self.process
        mean, variances = np.zeros(len(process.spread)), process.allowed * process.spread**2
        mean[process.states] = process.centre[process.states]
        if self.sensing.timed:
            mean[process.states.stop - 1], variances[:, process.states.stop - 1] = time, 0.0
        return Belief(time, mean, variances[..., None] * np.eye(len(mean)), controls)

    def predict(self, belief: Belief, time: float) -> Belief:
        if time == belief.time:
            return belief
        if time - belief.time > LONGEST_GAP * self.process.longest_step:
            return self._restarted(belief, time)
        batch = belief.mean[None], belief.covariances[None], belief.controls[None]
        mean, covariances, leg = self.process.advance(*batch, time - belief.time, belief.leg)
        activity = belief.activity
        if leg:
            rates = (leg.end - leg.start[:, self.process.states])[0] / leg.elapsed
            activity = activity + (rates**2 - activity) * min((time - belief.time) / self.sensing.period, 1.0)
        return replace(
            belief, time=time, mean=mean[0], covariances=covariances[0], leg=leg, activity=activity
        )

    def misses(self, readings: Floats, expected: Floats) -> Floats:
        """`readings - expected`, the short way round."""
        return short_way(readings - expected, self.turns)

    def update(self, belief: Belief, readings: Floats) -> Belief:
        given = np.isfinite(readings)
        if not given.any():
            return belief
        expected = self.matrix @ belief.mean + self.channels.offset
        misses = self.misses(np.where(given, readings, expected), expected)[given]
        matrix, noise = self.matrix[given], self.channels.noise[given] ** 2
        scores = np.abs(misses) / np.sqrt((matrix @ belief.covariances[0] * matrix).sum(axis=1) + noise)
        kept = scores <= GATE
        doubted = belief.doubted + 1 if 2 * kept.sum() <= len(kept) else 0
        if doubted and belief.read == -math.inf:
            # With nothing to set against it, even an absurd sample is believed, and so is seen to be out of range.
            kept, doubted = np.ones_like(kept), 0
        if doubted > LONGEST_SPIKE:
            return self.update(replace(self._restarted(belief, belief.time), lost=belief.time), readings)
        weight = min((belief.time - belief.read) / self.sensing.period, 1 / LEAST_MEMORY)
        misfit = belief.misfit + weight * (float(np.mean(np.minimum(scores, GATE) ** 2)) - belief.misfit)
        mean, covariances = self._corrected(belief, matrix[kept], noise[kept], misses[kept])
        spikes = belief.spikes + int((~kept).sum())
        belief = replace(belief, read=belief.time, misfit=misfit, doubted=doubted, spikes=spikes)
        return replace(belief, mean=mean, covariances=covariances)

    def _corrected(
        self, belief: Belief, matrix: Floats, noise: Floats, misses: Floats
    ) -> tuple[Floats, Floats]:
        """Joseph's form, with a gain whose solve has the size of the state, however large a frame is."""
        prior, identity, weighted = belief.covariances[0], np.eye(len(belief.mean)), matrix.T / noise
        gain = np.linalg.solve(identity + prior @ (weighted @ matrix), prior) @ weighted
        left, mean = identity - gain @ matrix, belief.mean + gain @ misses
        mean[self.process.states] = self.process.deployment.wrap(mean[self.process.states])
        return mean, left @ belief.covariances @ left.T + (gain * noise) @ gain.T

    def _restarted(self, belief: Belief, time: float) -> Belief:
        fresh = self.start(time, belief.controls)
        return replace(
            belief, time=time, mean=fresh.mean, covariances=fresh.covariances, read=fresh.read, leg=None
        )
