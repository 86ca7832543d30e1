"""What a plan is for, and what it gives, in SI."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.controlling.angles import short_way
from edgepinn.errors import ControlError
from edgepinn.runtime import Deployment, engine

_MOST_TURNS = 3


@dataclass(frozen=True)
class Term:
    """A step costs `weight * (coefficients @ [next state, command] - target)^2`.

    If an angle that goes all the way round has a part in it, the difference is taken the short way round.
    """

    coefficients: Sequence[float]
    target: float = 0.0
    weight: float = 0.0
    terminal: float = 0.0
    """Added to the weight in the last step."""
    lower: float = -math.inf
    upper: float = math.inf
    """Limits of the linear function. A rollout with fewer steps beyond them always counts as cheaper."""

    def turn(self, deployment: Deployment) -> float:
        """The period of the difference, or zero."""
        pairs = zip(self.coefficients, deployment.states, strict=False)
        return max((port.upper - port.lower for factor, port in pairs if factor and port.periodic), default=0)

    def difference(self, deployment: Deployment, states: Floats, commands: Floats) -> Floats:
        count = len(deployment.states)
        difference = states @ self.coefficients[:count] + commands @ self.coefficients[count:] - self.target
        return short_way(difference, self.turn(deployment))

    def is_breached(self, difference: Floats) -> Mask:
        return (difference < self.lower - self.target) | (difference > self.upper - self.target)


@dataclass(frozen=True)
class Problem:
    terms: Sequence[Term]
    lower: Sequence[float]
    upper: Sequence[float]
    """The limits of each command."""
    dt: float
    horizon: int = 30
    rollouts: int = 1000

    def check(self, deployment: Deployment) -> None:
        controls, step = deployment.controls, deployment.inputs[-1]
        if not controls:
            raise ControlError(f"{deployment.name} has no input to command; declare one in its model")
        for what, value, least, most in (
            ("the number of terms in the cost", len(self.terms), 1, engine.MOST_TERMS),
            ("the number of commanded inputs", len(controls), 1, engine.MOST_CONTROLS),
            ("the horizon", self.horizon, 1, engine.MOST_STEPS),
            ("the number of rollouts", self.rollouts, engine.ELITE, engine.MOST_ROLLOUTS),
            ("the step in seconds", self.dt, step.lower or 1e-3 * step.upper, step.upper),
        ):
            if not least <= value <= most:
                raise ControlError(f"{what} must be from {least:g} to {most:g}, not {value:g}")
        if not all(isinstance(count, Integral) for count in (self.horizon, self.rollouts)):
            raise ControlError("the horizon and the number of rollouts must be whole numbers")
        if not len(self.lower) == len(self.upper) == len(controls):
            raise ControlError(f"give two limits for each of {', '.join(port.name for port in controls)}")
        for port, lower, upper in zip(controls, self.lower, self.upper, strict=True):
            if not port.lower <= lower <= upper <= port.upper:
                raise ControlError(
                    f"the limits of {port.name}, {lower:g} to {upper:g}, are not within the predictor's range of "
                    f"{port.lower:g} to {port.upper:g} {port.unit}; narrow them, or quantize with a wider --range"
                )
        for number, term in enumerate(self.terms, start=1):
            if cause := _fault(term, deployment):
                raise ControlError(f"term {number} of the cost {cause}")
        if not any(term.weight + term.terminal for term in self.terms):
            raise ControlError("nothing costs anything; give a term of the cost a weight")


@dataclass(frozen=True, eq=False)
class Plan:
    commands: Floats
    """(horizon, controls), within their limits."""
    cost: float
    """Of the cheapest rollout."""
    breaches: int
    """The steps that it spent beyond a term's limits or the predictor's range."""
    cycles: int | None = None
    """As the rollout engine counted them."""


def _fault(term: Term, deployment: Deployment) -> str | None:
    ports = (*deployment.states, *deployment.controls)
    if len(term.coefficients) != len(ports):
        return f"needs a coefficient for each of {', '.join(port.name for port in ports)}"
    if not np.isfinite([*term.coefficients, term.target, term.weight, term.terminal]).all():
        return "holds a number that is not finite"
    if not np.any(term.coefficients):
        return "depends on no state and no command"
    if min(term.weight, term.terminal) < 0 or not term.lower < term.upper:
        return "has a negative weight, or limits with nothing between them"
    for factor, port in zip(term.coefficients, ports, strict=True):
        if port.periodic and (factor % 1 or abs(factor) > _MOST_TURNS):
            return f"wraps with {port.name}, so its factor must be a whole number up to {_MOST_TURNS}; scale the weight"
    return None
