"""What a field can do: motions under random inputs, from the fitted fields and from smooth ones."""

from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.errors import QuantizeError
from edgepinn.quantization.operators.stepping import Stepper

STEPS = (30, 300)
"""The least and the most. Between them an episode lasts as long as the record."""
SMOOTH_TERMS = 3
SMOOTH_SHARE = 0.4
"""Of the starts, that are mixed with an offset, a tilt or a bow."""
OVERREACH = 1.4
"""Inputs are drawn so far out and then clipped, since a controller dwells on their limits."""
LEAST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Episodes:
    points: Floats
    """(steps + 1, episodes, coefficients and inputs): the field, and the inputs of the step after it."""
    counted: Mask
    """(steps + 1, episodes): until the field leaves its range."""

    @property
    def pairs(self) -> tuple[Floats, Floats]:
        """The points before and after each step."""
        return self.points[:-1][self.counted[1:]], self.points[1:][self.counted[1:]]


def run_episodes(stepper: Stepper, count: int, rng: np.random.Generator) -> Episodes:
    evolution = stepper.evolution
    size, steps = evolution.size, int(np.clip(evolution.duration / stepper.step, *STEPS))
    controls = np.array([port.fitted is None for port in evolution.inputs], dtype=np.bool_)
    # Some episodes change their inputs at every other step, and some hardly ever.
    chances = np.exp(rng.uniform(np.log(1 / steps), np.log(0.5), (count, 1)))
    shape = count, len(controls)
    points = np.zeros((steps + 1, count, size + len(controls)))
    points[0] = np.hstack([_starts(stepper, count, rng), rng.uniform(-1, 1, shape)])
    counted = np.zeros((steps + 1, count), dtype=np.bool_)
    going = np.arange(count)
    for step, now in enumerate(points):
        fields = evolution.grid.values(evolution.by_field(now[going]))
        going = going[(np.abs(fields) <= 1).all(axis=(1, 2))]
        counted[step, going] = True
        if step == steps or not len(going):
            break
        fresh = rng.uniform(-OVERREACH, OVERREACH, shape).clip(-1, 1)
        now[:, size:] = np.where(controls & (rng.random(shape) < chances), fresh, now[:, size:])
        points[step + 1, going] = np.hstack([stepper(now[going]), now[going, size:]])
    if counted[1:].sum() < LEAST_STEPS:
        name = evolution.fields[0].name
        raise QuantizeError(
            f"{evolution.name}: under most inputs the field leaves its range within a few steps; give a shorter "
            f"max_dt, a wider --range {name}=FROM:TO, or a smaller --range of the inputs"
        )
    return Episodes(np.where(counted[..., None], points, 0.0), counted)


def _starts(stepper: Stepper, count: int, rng: np.random.Generator) -> Floats:
    evolution, grid = stepper.evolution, stepper.evolution.grid
    smooth = np.zeros((count, len(evolution.fields), grid.size))
    lowest = np.argsort(grid.degrees.sum(axis=0), kind="stable")[:SMOOTH_TERMS]
    smooth[..., lowest] = (
        rng.normal(size=(*smooth.shape[:2], SMOOTH_TERMS)) / np.arange(1, SMOOTH_TERMS + 1) ** 2
    )
    smooth /= np.maximum(np.abs(grid.values(smooth)).max(axis=2, keepdims=True) / 0.9, 1)
    recorded = evolution.recorded[rng.permutation(count) * len(evolution.recorded) // count]
    shares = (rng.random((count, 1)) < SMOOTH_SHARE) * rng.random((count, 1))
    return recorded + shares * (smooth.reshape(count, -1) - recorded)
