"""Plants for a controller to drive: the fitted equation, integrated by SciPy, behind noisy sensors."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.integrate import solve_ivp

from edgepinn.arrays import Floats
from edgepinn.controlling.goal import Goal, Probe
from edgepinn.errors import ControlError
from edgepinn.fitting.laws.expansion import Expanded, Weight, expanded
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.pde.system import Pde
from edgepinn.fitting.solution import Solution
from edgepinn.model.configuration import Value, configure, find_named, finite_value
from edgepinn.model.definition import Model, Quantity
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.quantization.operators.stepping import Stepper

ACCURACY = 1e-7
FIELD_ACCURACY = 1e-4
_Solution = TypeVar("_Solution", Solution, FieldSolution)


class SimulatedPlant(ABC):
    """It has a clock of its own, which stands still while the controller thinks."""

    def __init__(self, state: Floats, noise: Mapping[str, float], seed: int) -> None:
        self.time, self.state, self._noise = 0.0, state, noise
        self._commands: Mapping[str, float] = {}
        self._random = np.random.default_rng(seed)

    def write(self, commands: Mapping[str, float]) -> None:
        self._commands = commands

    def read(self) -> tuple[float, dict[str, float]]:
        noisy = self._random.normal(self._sensed(), list(self._noise.values()))
        return self.time, dict(zip(self._noise, noisy.tolist(), strict=True))

    def advance(self, step: float) -> None:
        self.state = self._stepped(step)
        self.time += step

    @abstractmethod
    def truth(self, probes: Sequence[Probe]) -> Floats: ...

    @abstractmethod
    def _sensed(self) -> Floats: ...

    @abstractmethod
    def _stepped(self, step: float) -> Floats: ...


class OdePlant(SimulatedPlant):
    """It starts as the last record did, and has that record's sensors, with their zeros and their noise."""

    def __init__(self, solution: Solution, initial: Mapping[str, Value], seed: int) -> None:
        self._ode, self._flow = solution.ode, solution.flow(record := len(solution.drives) - 1)
        self._kernels = solution.sensor_kernels(list(solution.noise))
        start, self._epoch = solution.axis.extent(record)
        state = solution.states(solution.weights, np.array([start]), record)[:, 0]
        for place, value in _by_place("--initial", initial, self._ode.states, "state").items():
            state[place] = value
        super().__init__(state, solution.noise, seed)

    def truth(self, probes: Sequence[Probe]) -> Floats:
        names = [state.name for state in self._ode.states]
        return self.state[[names.index(probe.name) for probe in probes]]

    def _given(self, time: float) -> list[float]:
        inputs = [self._commands[each.name] for each in self._ode.model.inputs]
        return [self._epoch + time, self._flow.drive.start, *inputs, *self._flow.widths]

    def _sensed(self) -> Floats:
        given = self.state, self._flow.unknowns, self._given(self.time)
        return np.array([self._ode.read(kernel, *given)[0] for kernel in self._kernels])

    def _stepped(self, step: float) -> Floats:
        solved = solve_ivp(
            lambda time, state: self._ode.rates(state, self._flow.unknowns, self._given(time)),
            (self.time, self.time + step),
            self.state,
            "LSODA",
            rtol=ACCURACY,
            atol=ACCURACY * self._flow.sizes,
        )
        if not solved.success:
            raise ControlError(f"the simulated plant cannot be integrated: {solved.message}")
        return solved.y[:, -1]


class FieldPlant(SimulatedPlant):
    """Galerkin's method, with far more terms than an operator has modes. `initial` makes a field uniform."""

    def __init__(
        self, solution: FieldSolution, goal: Goal, step: float, initial: Mapping[str, Value], seed: int
    ) -> None:
        self._evolution = evolution = Evolution(solution, [each.name for each in goal.commands], (), {})
        self._stepper = Stepper(evolution, step, FIELD_ACCURACY, np.random.default_rng(seed))
        self._probes, state = goal.sensed, evolution.recorded[0].copy()
        for place, value in _by_place("--initial", initial, solution.pde.model.fields, "field").items():
            evolution.by_field(state)[place] = 0.0
            evolution.by_field(state)[place, 0] = (value - evolution.centre[place]) / evolution.half[place]
        super().__init__(
            state, {probe.label: solution.noise.get(probe.name, 0.0) for probe in self._probes}, seed
        )

    def truth(self, probes: Sequence[Probe]) -> Floats:
        evolution, names = self._evolution, [port.name for port in self._evolution.fields]
        places = [names.index(probe.name) for probe in probes]
        shapes = np.array([evolution.grid.terms_at(probe.point) for probe in probes])
        scaled = (evolution.by_field(self.state)[places] * shapes).sum(axis=1)
        return evolution.centre[places] + evolution.half[places] * scaled

    def _sensed(self) -> Floats:
        return self.truth(self._probes)

    def _stepped(self, step: float) -> Floats:
        evolution, inputs = self._evolution, slice(len(self._evolution.fields), None)
        commands = np.array([self._commands[port.name] for port in evolution.inputs])
        return self._stepper(
            np.r_[self.state, (commands - evolution.centre[inputs]) / evolution.half[inputs]][None]
        )[0]


def altered(solution: _Solution, values: Mapping[str, Value], mismatch: float, seed: int) -> _Solution:
    """With `values` for some unknowns and constants, and each other unknown of the dynamics off by `mismatch`.

    That is a share, up or down by the seed. A share of a temperature means nothing, so those stay. A learned
    law is scaled as a whole, since its weights may nearly cancel.
    """
    if not 0 <= mismatch < 1:
        raise ControlError(f"--mismatch {mismatch}: give a share from 0 to under 1, such as 0.05")
    model: Model
    unknowns: Sequence[Quantity]
    if isinstance(solution, Solution):
        model, unknowns = solution.ode.model, solution.ode.model.unknowns
        places = solution.places(len(solution.drives) - 1)
    else:
        model, unknowns = solution.pde.model, solution.pde.unknowns
        places = np.arange(len(unknowns))
    used = _names_in_dynamics(model)
    moved = [each.name in used and each.unit != "K" for each in unknowns]
    sides, numbers = np.random.default_rng(seed).choice([-1, 1], len(places)), solution.unknowns.copy()
    for law in model.laws:
        own = {i: w for i, w in enumerate(unknowns) if isinstance(w, Weight) and w.law == law.name}
        for i, weight in own.items():
            sides[i], moved[i] = sides[min(own)], weight.name in used and weight.positive == law.positive
    numbers[places] *= 1 + mismatch * sides * moved
    constants = {}
    for place, value in _by_place(
        "--set", values, (*unknowns, *model.constants), "constant or unknown"
    ).items():
        if place < len(unknowns):
            numbers[places[place]] = value
        else:
            constants[model.constants[place - len(unknowns)].name] = value
    solution = replace(solution, unknowns=numbers)
    if not constants:
        return solution
    model = expanded(configure(model, constants), model.layers if isinstance(model, Expanded) else None)
    return (
        replace(solution, ode=Ode(model))
        if isinstance(solution, Solution)
        else replace(solution, pde=Pde(model))
    )


def _names_in_dynamics(model: Model) -> Collection[str]:
    laws = [*model.equations, *(each.residual for each in model.conditions)]
    laws += [each.residual for each in model.boundary_conditions]
    return {symbol.name for law in laws for symbol in law.free_symbols}


def _by_place(
    flag: str, values: Mapping[str, Value], known: Sequence[Quantity], what: str
) -> dict[int, float]:
    found = {find_named(flag, name, known, what): value for name, value in values.items()}
    return {known.index(quantity): finite_value(flag, quantity, value) for quantity, value in found.items()}
