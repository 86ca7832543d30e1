"""From a sample to the next command, or to a refusal to go on."""

import math
from typing import Any

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.estimation import Channels, Estimator, Sensing
from edgepinn.controlling.goal import Goal, amount
from edgepinn.controlling.planning import Planner
from edgepinn.controlling.posing import Readout
from edgepinn.errors import ControlError
from edgepinn.runtime import Deployment

STALE_STEPS = 3
"""A sample may be this old."""


class Controller:
    """The goal's commands are in the predictor's order. Whatever it raises, the loop goes to the safe command."""

    def __init__(self, goal: Goal, sensing: Sensing, planner: Planner, seed: int) -> None:
        self.goal, self._planner = goal, planner
        self._deployment, self._random = planner.deployment, np.random.default_rng(seed)
        self.name, self.step = self._deployment.name, planner.problem.dt
        self.readout = Readout.of(self._deployment, goal.watched)
        self._sensors, channels = _sensors(goal, sensing, self._deployment)
        self._estimator = Estimator(self._deployment, sensing, channels, dithered=False, commanded=True)
        self._lower, self._upper, self.safe = np.array([(c.lower, c.upper, c.safe) for c in goal.commands]).T
        self._range = np.array([(port.lower, port.upper) for port in self._deployment.states]).T
        self._plan = np.tile(self.safe, (planner.problem.horizon, 1))
        self._command = self.safe
        self.doubt: str | None = None
        """How the readings last disagreed with the model."""

    def warm_up(self) -> None:
        """A first plan is slow, so one is made before the clock starts."""
        self._planner.plan(self._range.mean(axis=0), self._plan, 0)

    def decide(self, tick: float, now: float, sample: Any) -> tuple[Floats, Floats]:
        """The command for the next tick, and the estimate of `goal.watched` now."""
        self._estimator.hold(tick, self._command)
        self._estimator.observe(*self._checked(sample, now))
        present, coming = self._estimator.estimate(now), self._estimator.estimate(tick + self.step)
        if cause := present.beyond_range or coming.beyond_range:
            raise ControlError(f"{cause}; check that read() gives SI, or quantize with a wider --range")
        self.doubt = present.disagreement or self.doubt
        estimate = self.readout(present.state)
        self._check_limits(estimate[len(self.goal.targets) :])
        nominal = np.vstack([self._plan[1:], self._plan[-1]])
        # Noise alone takes the estimate of a plant that rests at an end of its range past that end.
        start = np.clip(coming.state, *self._range)
        commands = self._planner.plan(start, nominal, int(self._random.integers(2**31))).commands
        if not np.isfinite(commands).all():
            raise ControlError("the plan holds a command that is not a number")
        self._plan = np.clip(commands, self._lower, self._upper)
        # This is the integral action: the plans are for the model, and the estimator knows how the plant differs.
        needed = self._estimator.process.commands_for(coming.belief.mean, commands[0])
        self._command = np.clip(needed, self._lower, self._upper)
        return self._command, estimate

    def _checked(self, sample: Any, now: float) -> tuple[float, Floats]:
        names = self._sensors
        try:
            taken, named = sample
            taken, readings = float(taken), [float(named[name]) for name in names]
        except (TypeError, ValueError, LookupError):
            wanted = ", ".join(f"{name!r}: VALUE" for name in names)
            raise ControlError(
                f"read() gave {sample!r:.200}, and must give time.monotonic(), {{{wanted}}}"
            ) from None
        for name, reading in zip(names, readings, strict=True):
            if not math.isfinite(reading):
                raise ControlError(f"the sensor {name} read {reading}")
        if not taken <= now:
            raise ControlError(
                f"a sample is stamped {taken - now:.3g} s ahead; stamp it with time.monotonic()"
            )
        if now - taken > STALE_STEPS * self.step:
            raise ControlError(
                f"the newest sample is stale: {now - taken:.3g} s old, which is over {STALE_STEPS} steps"
            )
        return taken, np.array(readings)

    def _check_limits(self, estimates: Floats) -> None:
        turns = self.readout.turns[len(self.goal.targets) :]
        for limit, value, turn in zip(self.goal.limits, estimates, turns, strict=True):
            wrapped = limit.lower + (value - limit.lower) % turn if turn else value
            if not limit.lower <= wrapped <= limit.upper:
                raise ControlError(
                    f"{limit.quantity.label} is {amount(value, limit.quantity.unit, 4)}, outside its limits of "
                    f"{limit.lower:g} to {limit.upper:g}"
                )


def _sensors(goal: Goal, sensing: Sensing, deployment: Deployment) -> tuple[list[str], Channels]:
    """What a sample must hold."""
    if sensing.timed:
        raise ControlError(f"the equation of {deployment.name} uses time itself; make what changes an input")
    if trunk := deployment.trunk:
        parts = [sensing.probes(trunk, np.array([probe.point]), probe.name) for probe in goal.sensed]
        return [probe.label for probe in goal.sensed], Channels.join(parts)
    if not sensing.sensors:
        raise ControlError(
            f"{deployment.name} has no sensor that is linear in its state; fit it to a log of one"
        )
    return [sensor.name for sensor in sensing.sensors], Channels.of(sensing.sensors)
