"""Where the equation's residual is taken, and how much each part of it counts.

Most points are spread over the valid range, and bound the error of one step. That error hardly sees a weak
effect such as friction, which decides a rollout. So further points lie along orbits. To first order, a step
h from x errs by

    e(x) = integral from 0 to h of Phi(h - s) r(x, s) ds,

where r is the residual and Phi the linearised flow, and a rollout drifts by the sum of its steps' errors,
each carried to the end by Phi. That drift is linear in r, so each orbit adds one row for each state.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm

from edgepinn.arrays import Floats
from edgepinn.quantization.flow import flow, random_steps
from edgepinn.quantization.rollouts import AMPLITUDE_LIMIT, PATH_LIMIT, PERIODS
from edgepinn.quantization.scaling import TICKS_PER_PERIOD, ScaledPlant

ORBITS = 64
SAMPLES = 16
"""Along each orbit, which lasts one fastest period unless the plant is slow to settle."""
LEAST_AMPLITUDE = 0.06
GAUSS_NODES = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)
PLACING_ACCURACY = 1e-5
DRIFT = 0.4 * AMPLITUDE_LIMIT / PERIODS
"""The RMS drift in one period, as a share of the amplitude, at which the worst orbit nears the limit."""
SETTLED_DRIFT = 0.15 * PATH_LIMIT
"""The same for the whole of a slow orbit, as a share of half the range."""
ALONG = 0.15
"""The weight of drift along an orbit: a period 0.5% off moves a point 2 pi times as far as an amplitude."""


@dataclass(frozen=True, eq=False)
class Orbits:
    rows: Floats
    """(orbits * nodes, states and inputs and dt)."""
    carry: Floats
    """(orbits, states, nodes * states): from residuals to drifts, with a sum of squares near one at the
    limit of the rollout check."""


@dataclass(frozen=True, eq=False)
class Collocation:
    rows: Floats
    """The spread points, and then the orbits' nodes."""
    carry: Floats
    spread: int
    unit_weight: float
    """Of an error in the mean rate: one over the RMS that would use up the tolerance."""

    @property
    def equations(self) -> int:
        return (self.spread + len(self.carry)) * self.carry.shape[1]

    def weigh(self, residual: Floats, out: Floats) -> None:
        """(rows, states, columns) into `out`, (equations, columns): for a residual or for its Jacobian."""
        columns = residual.shape[-1]
        spread = residual[: self.spread].reshape(-1, columns)
        along = residual[self.spread :].reshape(len(self.carry), -1, columns)
        np.multiply(spread, self.unit_weight / np.sqrt(self.spread), out=out[: len(spread)])
        out[len(spread) :] = (self.carry @ along).reshape(-1, columns)


def collocate(
    scaled: ScaledPlant, orbits: Orbits, count: int, tolerance: float, rng: np.random.Generator
) -> Collocation:
    spread, _ = random_steps(scaled, count, PLACING_ACCURACY, rng)
    rms_step = scaled.longest_step / np.sqrt(3)
    return Collocation(np.vstack([spread, orbits.rows]), orbits.carry, len(spread), rms_step / tolerance)


def trace_orbits(scaled: ScaledPlant, rng: np.random.Generator, settling: float = 0.0) -> Orbits:
    """Orbits from across the data and any stated range, each with a step of its own, so that none is favoured.

    If the plant takes `settling` ticks to come to rest, most orbits are spread over that length.
    """
    n = scaled.states
    slow = (np.arange(ORBITS) % 4 > 0) & (settling > 0)
    lengths = np.where(slow, settling / 3.0 ** (np.arange(ORBITS) % 4 - 1), TICKS_PER_PERIOD)
    spacing = lengths[:, None] / SAMPLES
    # A record may end while it still swings, and the rollout check then goes on to swings that it never had.
    least = scaled.starts(2, LEAST_AMPLITUDE, rng)[-1:]
    later = flow(scaled, least, PERIODS * TICKS_PER_PERIOD, PERIODS * SAMPLES, PLACING_ACCURACY)[0]
    starts = scaled.starts(ORBITS, LEAST_AMPLITUDE, rng, scaled.wrap(later))
    if scaled.roams:
        starts[::2] = rng.uniform(-1, 1, starts[::2].shape)
    paths = flow(scaled, starts, lengths, SAMPLES, PLACING_ACCURACY)
    inside = np.logical_and.accumulate((np.abs(scaled.wrap(paths)) <= 1).all(axis=2), axis=1)
    paths = np.where(inside[..., None], paths, paths[:, :1])
    steps = rng.triangular(0, 0.5, 1, ORBITS) * min(scaled.longest_step, 1)
    nodes = steps[:, None] * GAUSS_NODES

    slopes = scaled.jacobian((paths[:, :-1] + paths[:, 1:]) / 2)
    onward = expm(slopes * spacing[..., None, None])
    within = expm(slopes[:, :, None] * np.maximum(spacing - nodes, 0)[:, None, :, None, None])
    carry = np.zeros((ORBITS, SAMPLES, len(GAUSS_NODES), n, n))
    to_end = np.tile(np.eye(n), (ORBITS, 1, 1))
    for k in reversed(range(SAMPLES)):
        counted = inside[:, k + 1]
        carry[counted, k] = to_end[counted, None] @ within[counted, k]
        to_end[counted] = to_end[counted] @ onward[counted, k]

    heading = np.nan_to_num(scaled.rate(paths[range(ORBITS), np.maximum(inside.sum(axis=1) - 1, 0)]))
    heading /= np.maximum(np.linalg.norm(heading, axis=1, keepdims=True), 1e-12)
    heading[slow] = 0.0
    carry = (np.eye(n) - (1 - ALONG) * heading[:, :, None] * heading[:, None])[:, None, None] @ carry

    # Where neighbouring orbits part, the check stops early; such an orbit must not outweigh the rest.
    growth = np.maximum(np.linalg.norm(to_end, 2, axis=(1, 2)), 1)
    amplitude = np.maximum(np.ptp(paths, axis=1).max(axis=1) / 2, LEAST_AMPLITUDE)
    allowed = np.where(slow, SETTLED_DRIFT, DRIFT * amplitude) * growth
    carry *= (spacing[:, 0] / len(GAUSS_NODES) / allowed / np.sqrt(ORBITS))[:, None, None, None, None]

    rows = np.empty((ORBITS, SAMPLES, len(GAUSS_NODES), paths.shape[-1] + 1))
    rows[..., :-1] = scaled.wrap(paths[:, :-1, None])
    rows[..., -1] = (2 * nodes / scaled.longest_step - 1)[:, None]
    return Orbits(rows.reshape(-1, rows.shape[-1]), carry.transpose(0, 3, 1, 2, 4).reshape(ORBITS, n, -1))
