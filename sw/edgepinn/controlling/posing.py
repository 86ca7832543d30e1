"""A goal, in the terms of one predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.angles import short_way
from edgepinn.controlling.goal import Goal, Probe, amount
from edgepinn.controlling.planning import Problem, Term
from edgepinn.errors import ControlError
from edgepinn.runtime import Deployment

STEPS = 30
"""In the horizon, if the goal states none."""
CLEARANCE = 0.05
"""Of a limit's span: how far inside each end the plans keep, so that noise does not stop the controller."""


@dataclass(frozen=True, eq=False)
class Readout:
    """Quantities that are linear in the state."""

    matrix: Floats
    offset: Floats
    turns: Floats
    """The period of each, or zero."""

    @classmethod
    def of(cls, deployment: Deployment, probes: Sequence[Probe]) -> "Readout":
        return cls(*map(np.array, zip(*(_linear(deployment, probe) for probe in probes), strict=True)))

    def __call__(self, states: Floats) -> Floats:
        return states @ self.matrix.T + self.offset

    def near(self, values: Floats, centres: Floats) -> Floats:
        """Each angle by whole turns nearest its centre, and the rest as they are."""
        return centres + short_way(values - centres, self.turns)


def in_order(goal: Goal, deployment: Deployment) -> Goal:
    """With its commands in the order of the predictor's inputs."""
    if not deployment.is_predictor:
        raise ControlError(
            f"{deployment.name} is a field, which predicts nothing; quantize it with --operator"
        )
    stated = {(command.name, command.unit): command for command in goal.commands}
    taken = [(port.name, port.unit) for port in deployment.controls]
    if set(stated) != set(taken):
        lists = [", ".join(f"{name} [{unit}]" for name, unit in each) or "none" for each in (stated, taken)]
        raise ControlError(
            f"the goal commands {lists[0]}, but the predictor's inputs are {lists[1]}; state one command for each"
        )
    return replace(goal, commands=tuple(stated[key] for key in taken))


def pose(goal: Goal, deployment: Deployment, rollouts: int) -> Problem:
    idle = [0.0] * len(goal.commands)
    terms = []
    for target in goal.targets:
        row, offset, turn = _linear(deployment, target.quantity)
        least, most = offset + _reach(deployment, row)
        if not turn and not least <= target.value <= most:
            raise ControlError(
                f"the target of {target.quantity.label}, {amount(target.value, target.quantity.unit)}, is outside the "
                f"predictor's range of {least:.4g} to {most:.4g}; check its unit, or quantize with a wider --range"
            )
        if target.weight:
            terms.append(Term([*row, *idle], target.value - offset, target.weight / target.tolerance**2))
    for limit in goal.limits:
        row, offset, turn = _linear(deployment, limit.quantity)
        if turn and limit.upper - limit.lower >= turn:
            raise ControlError(
                f"{limit.quantity.label} wraps, so its turns are not counted, and a limit of a turn or more would "
                "never act; narrow it, or leave it out"
            )
        middle, half = (
            (limit.upper + limit.lower) / 2 - offset,
            (0.5 - CLEARANCE) * (limit.upper - limit.lower),
        )
        terms.append(Term([*row, *idle], middle, lower=middle - half, upper=middle + half))
    for command, row in zip(
        goal.commands, np.eye(len(deployment.states) + len(idle))[-len(idle) :], strict=True
    ):
        if command.weight:
            terms.append(Term(list(row), command.safe, command.weight / command.reach**2))
    step = goal.step or _usual_step(goal, deployment)
    lower, upper = zip(*((command.lower, command.upper) for command in goal.commands), strict=True)
    problem = Problem(
        terms, lower, upper, step, round(goal.horizon / step) if goal.horizon else STEPS, rollouts
    )
    problem.check(deployment)
    return problem


def _usual_step(goal: Goal, deployment: Deployment) -> float:
    """An operator has but one. The horizon of any other is then three quarters of its fastest period.

    At the longest step it would be three periods, over which an unstable plant falls whatever the plan.
    """
    longest = deployment.inputs[-1].upper
    if deployment.trunk:
        return longest
    return min(goal.horizon / STEPS, longest) if goal.horizon else longest / 4


def _linear(deployment: Deployment, probe: Probe) -> tuple[Floats, float, float]:
    if deployment.trunk and (probe.name, probe.unit) in deployment.trunk.fields:
        (row,), (offset,) = deployment.trunk.linear(np.array([probe.point]), probe.name)
        return row, float(offset), 0.0
    for row, port in zip(np.eye(len(deployment.states)), deployment.states, strict=True):
        if Probe(port.name, port.unit, ()) == probe:
            return row, 0.0, port.periodic * (port.upper - port.lower)
    raise ControlError(
        f"the predictor of {deployment.name} has no {probe.label} [{probe.unit}]; give the goal of this run's model"
    )


def _reach(deployment: Deployment, row: Floats) -> Floats:
    """The least and the most of `row @ state`."""
    ends = np.array([(port.lower, port.upper) for port in deployment.states])
    return np.sort(row[:, None] * ends).sum(axis=0)
