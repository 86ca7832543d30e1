"""The driven check: a predictor is fed its own output from anywhere in its range, while its inputs change.

This is what a controller asks of it. An excursion ends early where the true motion leaves the valid range, or
where a separatrix or chaos has magnified a small error tenfold, since no predictor could follow it further.
"""

import math
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.quantization.flow import flow
from edgepinn.quantization.result import Rollout
from edgepinn.quantization.rollouts import (
    ACCURACY,
    CHAOTIC_GROWTH,
    NUDGE,
    STARTS,
    STEPS_PER_PERIOD,
    Predictor,
)
from edgepinn.quantization.scaling import TICKS_PER_PERIOD, ScaledPlant

HOLDS = 15
HOLD = 4
"""In steps."""
CHANGE = 0.5
"""The chance that the controls change after a hold."""


@dataclass(frozen=True, eq=False)
class Excursions:
    points: Floats
    """(steps + 1, starts, states and inputs), scaled: the true state, and the inputs of the step after it."""
    counted: Mask
    """(steps + 1, starts)."""
    dt: float

    def roll_out(self, scaled: ScaledPlant, predict: Predictor) -> tuple[Rollout, ...]:
        n, given = scaled.states, scaled.to_si(self.points)
        rows = np.column_stack([given[0], np.full(given.shape[1], self.dt)])
        errors = np.zeros(self.counted.shape)
        for step in range(1, len(given)):
            rows[:, :n] = predict(rows)
            rows[:, n:-1] = given[step, :, n:]
            misses = scaled.wrap(scaled.from_si(rows[:, :n]) - self.points[step, :, :n])
            errors[step] = np.abs(misses).max(axis=1)
        each = zip(given[0].tolist(), self.counted.T, errors.T, strict=True)
        return tuple(
            Rollout(tuple(start), self.dt, int(counted.sum()) - 1, driven_error=float(error[counted].max()))
            for start, counted, error in each
            if counted[1]
        )


def true_excursions(scaled: ScaledPlant, rng: np.random.Generator) -> Excursions:
    n, columns = scaled.states, len(scaled.centre)
    step = min(TICKS_PER_PERIOD / STEPS_PER_PERIOD, scaled.longest_step)
    nudges = NUDGE * np.vstack([np.zeros(columns), np.eye(n, columns)])
    now = rng.uniform(-1, 1, (STARTS, columns))
    points, growth = [], [np.ones((STARTS, 1))]
    carried = np.empty((STARTS, 0, n, n))  # What a small error at the start of each earlier hold has become.
    for _ in range(HOLDS):
        paths = flow(scaled, (now[:, None] + nudges).reshape(-1, columns), step * HOLD, HOLD, ACCURACY)
        paths = np.nan_to_num(paths, nan=math.e).reshape(STARTS, n + 1, HOLD + 1, columns)
        slopes = (paths[:, 1:, 1:, :n] - paths[:, :1, 1:, :n]).transpose(0, 2, 3, 1) / NUDGE
        carried = np.concatenate([carried, np.broadcast_to(np.eye(n), (STARTS, 1, n, n))], axis=1)
        onward = slopes[:, :, None] @ carried[:, None]
        growth.append(np.abs(onward).max(axis=(2, 3, 4)))
        carried = onward[:, -1]
        points.append(scaled.wrap(paths[:, 0, :-1]))
        now = scaled.wrap(paths[:, 0, -1]).clip(-2, 2)
        changing = rng.random(STARTS) < CHANGE
        now[changing, n : n + scaled.controls] = rng.uniform(-1, 1, (changing.sum(), scaled.controls))
    whole = np.concatenate([*points, now[:, None]], axis=1).swapaxes(0, 1)
    followed = (np.hstack(growth).T <= CHAOTIC_GROWTH) & (np.abs(whole) <= 1).all(axis=2)
    return Excursions(whole, np.logical_and.accumulate(followed), step * scaled.tick)
