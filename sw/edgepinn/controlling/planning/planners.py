"""Planners take SI and give SI. They differ only in who works out the rollouts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from edgepinn.arrays import Floats, Ints
from edgepinn.controlling.planning.problem import Plan, Problem
from edgepinn.controlling.planning.program import Scale, convert
from edgepinn.controlling.planning.reference import Predictor, roll_out
from edgepinn.controlling.planning.sampling import improve
from edgepinn.errors import ControlError
from edgepinn.runtime import Deployment
from edgepinn.runtime.engine import BREACH_SHIFT

Step = Callable[[Floats, Floats], Floats]
"""Rows of states and rows of commands, to the states one step later."""
Outcome = tuple[Ints, int, int | None]
"""The commands' words, the least cost, and the cycles taken."""

_BREACH = 1 << BREACH_SHIFT


class Planner(ABC):
    """It remembers nothing from one plan to the next."""

    def __init__(self, deployment: Deployment, problem: Problem) -> None:
        self.deployment = deployment
        self.pose(problem)
        self._inputs, self._controls = Scale.of(deployment.inputs), Scale.of(deployment.controls)

    def pose(self, problem: Problem) -> None:
        """Plan for another cost, other limits or another step from now on."""
        self.program, self._unit = convert(self.deployment, problem)
        self.problem = problem

    def plan(
        self, state: ArrayLike, nominal: ArrayLike, seed: int, parameters: ArrayLike | None = None
    ) -> Plan:
        """Improve on the `nominal` commands (horizon, controls). The parameters are by default the fitted ones."""
        deployment, problem = self.deployment, self.problem
        if parameters is None:
            parameters = np.array([port.fitted for port in deployment.parameters])
        nominal = _finite("the nominal commands", nominal, problem.horizon, len(deployment.controls))
        state = deployment.wrap(_finite("the state", state, len(deployment.states)))
        parameters = _finite("the parameters", parameters, len(deployment.parameters))
        row = np.concatenate([state, problem.lower, parameters, [problem.dt]])
        for port, value in zip(deployment.inputs, row, strict=True):
            if not (port.periodic or port.lower <= value <= port.upper):
                raise ControlError(
                    f"{port.name} is {value:g} {port.unit}, outside the predictor's range of {port.lower:g} to "
                    f"{port.upper:g}; quantize with a wider --range"
                )
        start, words = self._inputs.words(row), self._controls.words(nominal)
        words, least, cycles = self._improve(start, words, int(seed) % (1 << 32))
        commands = np.clip(self._controls.values(words), problem.lower, problem.upper)
        return Plan(commands, least % _BREACH * self._unit, least // _BREACH, cycles)

    @abstractmethod
    def _improve(self, start: Ints, nominal: Ints, seed: int) -> Outcome: ...


class IntegerPlanner(Planner):
    """The rollout engine's arithmetic, in NumPy."""

    def __init__(self, deployment: Deployment, problem: Problem) -> None:
        super().__init__(deployment, problem)
        self._predictor = Predictor(deployment.network)

    def _improve(self, start: Ints, nominal: Ints, seed: int) -> Outcome:
        score = partial(roll_out, self.program, self._predictor, start)
        return *improve(self.program, nominal, seed, score), None


class FloatPlanner(Planner):
    """The same samples and weights, with any `step` in place of the network, and costs in floating point."""

    def __init__(self, deployment: Deployment, problem: Problem, step: Step) -> None:
        super().__init__(deployment, problem)
        self._step = step

    def _improve(self, start: Ints, nominal: Ints, seed: int) -> Outcome:
        return *improve(self.program, nominal, seed, partial(self._score, start)), None

    def _score(self, start: Ints, words: Ints) -> Ints:
        deployment, ports = self.deployment, self.deployment.states
        commands = self._controls.values(words.transpose(0, 2, 1))
        path = [np.tile(self._inputs.values(start)[: len(ports)], (self.problem.rollouts, 1))]
        for command in commands:
            path.append(self._step(path[-1], command))
        states = np.array(path[1:])
        costs, beyond = np.zeros(self.problem.rollouts), np.zeros(states.shape[:2], np.bool_)
        for column, port in enumerate(ports):
            if not port.periodic:
                beyond |= (states[..., column] < port.lower) | (states[..., column] > port.upper)
        for term in self.problem.terms:
            difference = term.difference(deployment, states, commands)
            costs += term.weight * (difference**2).sum(axis=0) + term.terminal * difference[-1] ** 2
            beyond |= term.is_breached(difference)
        counts = np.fmin(costs / self._unit, _BREACH - 1).astype(np.int64)
        return counts + beyond.sum(axis=0, dtype=np.int64) * _BREACH


def _finite(what: str, values: ArrayLike, *shape: int) -> Floats:
    array = np.asarray(values, np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ControlError(f"{what} must be {' by '.join(map(str, shape))} finite numbers")
    return array
