"""When a belief says that the measurements and the physics have parted."""

import numpy as np

from edgepinn.controlling.estimation.filtering import Belief, Filter
from edgepinn.controlling.goal import amount

LEAST_FAULT = 0.025
"""A share below this is the imperfection of any model."""
SIGNIFICANCE = 5.0
"""Standard deviations of what chance would give."""
MOST_MISFIT = 3.0
"""The recent innovations' RMS, in standard deviations."""
RANGE_MARGIN = 3.0
RANGE_SLACK = 0.01
"""A state is outside by so many standard deviations and this share of half its range: it may rest on an end."""
_STILL = 1e-100


def disagreement(kalman: Filter, belief: Belief) -> str | None:
    process = kalman.process
    if belief.time - belief.lost <= kalman.sensing.period:
        return "the readings jumped away from the prediction, and stayed away"
    if belief.misfit > MOST_MISFIT**2:
        return f"the readings miss the prediction by over {MOST_MISFIT:g} times their noise"
    chance = SIGNIFICANCE**2 * np.diagonal(belief.covariances[1])
    # Nor does a share count that is within the predictor's own error, as when friction stops a pendulum.
    errors = np.square(kalman.sensing.disturbance) * 2 * np.pi / kalman.sensing.period
    unresolved = errors / (belief.activity + _STILL)
    for place, states in enumerate(kalman.sensing.equations, process.shares.start):
        chance[place] = max(chance[place], unresolved[states[0]])
    for place in process.faults:
        if belief.mean[place] ** 2 > max(LEAST_FAULT**2, chance[place]):
            size = f"{abs(belief.mean[place]):.1%} {'more' if belief.mean[place] > 0 else 'less'}"
            return f"{_fault(kalman, place)} is {size} than the model says"
    return None


def beyond_range(kalman: Filter, belief: Belief) -> str | None:
    process, deployment = kalman.process, kalman.process.deployment
    margins = RANGE_MARGIN * np.sqrt(np.abs(np.diagonal(belief.covariances[0])[process.states]))
    margins += RANGE_SLACK * process.half[process.states]
    states = zip(deployment.states, belief.mean, margins, strict=False)
    inputs = zip(
        deployment.controls, belief.controls, 1e-6 * process.half[process.states.stop :], strict=True
    )
    for port, value, margin in (*states, *inputs):
        if not port.periodic and max(port.lower - value, value - port.upper) > margin:
            limits = f"{port.lower:.4g} to {amount(port.upper, port.unit, 4)}"
            return f"{port.name} is {value:.4g}, outside the predictor's range of {limits}"
    return None


def _fault(kalman: Filter, place: int) -> str:
    process, deployment = kalman.process, kalman.process.deployment
    if place >= process.excesses.start:
        return f"the effect of {deployment.controls[place - process.excesses.start].name}"
    return f"the rate of {deployment.states[kalman.sensing.equations[place - process.shares.start][0]].name}"
