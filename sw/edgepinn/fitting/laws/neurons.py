"""The hidden layer of a law's network.

Each argument is scaled to z, which reaches 1 over the data. A neuron is the product of one activation of each
argument. Nothing in it is trained, so the law is linear in its output weights. Beyond the data every
activation levels off or goes on along its tangent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy

from edgepinn.arrays import Floats, Ints
from edgepinn.fitting.kernel import Kernel, magnitude, ramp
from edgepinn.fitting.ode import SWITCH_WIDTH
from edgepinn.model.definition import Law
from edgepinn.model.dimension import BASE_NAMES
from edgepinn.model.units import exponents

REACH = 1.25
"""Of z: where the powers turn into their tangents."""
NEAR_ZERO = 0.25
"""As a share of an argument's range. Closer than this, zero is its origin."""
SIDE = 0.1
"""Of z: how far the data must reach past the origin, to have a side there."""
JUMP = "sign(z)"
Z, LOW, HIGH = sympy.symbols("z low high", real=True)
"""An argument, and the ends of its range, all scaled."""
KNEES, KNEE_WIDTH = 8, 0.02
"""How many lie between the origin and each end of the range, and how much of that each takes to turn."""

Neuron = tuple[str, ...]
"""The name of each argument's activation."""


@dataclass(frozen=True)
class Activation:
    formula: sympy.Expr
    odd: bool
    cost: int
    """How intricate it is. Of two neurons that fit alike, the cheaper is kept."""
    kinked: bool = False
    """At zero, as friction is. It needs an argument that passes through zero, and has no second derivative."""


@cache
def activations() -> dict[str, Activation]:
    """By name. All but the first are zero at the origin."""
    held = Z - ramp(Z - REACH) + ramp(-Z - REACH)
    table = {"1": Activation(sympy.S.One, False, 0), "z": Activation(Z, True, 1)}
    for power in range(2, 6):
        formula = held ** (power - 1) * (power * Z - (power - 1) * held)
        table[f"z**{power}"] = Activation(formula, power % 2 == 1, power)
    table[JUMP] = Activation(sympy.sign(Z), True, 2, kinked=True)
    table["z*abs(z)"] = Activation(magnitude(held) * (2 * Z - held), True, 2, kinked=True)
    table["abs(z)"] = Activation(magnitude(Z), False, 3, kinked=True)
    for slope, cost in ((1, 4), (2, 4), (4, 4), (8, 5), (16, 5), (32, 6)):
        table[f"tanh({slope}*z)"] = Activation(sympy.tanh(slope * Z), True, cost)
    for slope, cost in ((3, 5), (7, 6)):
        for shift in range(1, slope + 1):
            rising, falling = sympy.tanh(slope * Z + shift), sympy.tanh(slope * Z - shift)
            table[f"steps({slope}, {shift})"] = Activation(rising + falling, True, cost)
            table[f"bump({slope}, {shift})"] = Activation(rising - falling - 2 * np.tanh(shift), False, cost)
    for name, reach in (("low", Z / LOW), ("high", Z / HIGH)):
        for rate, cost in ((4, 5), (8, 5), (12, 6), (16, 6), (24, 6)):
            rise = sympy.exp(rate * (reach - ramp(reach - 1) - 1)) * (1 + rate * ramp(reach - 1))
            table[f"rise({name}, {rate})"] = Activation(rise - np.exp(-rate), False, cost)
        for place in range(1, KNEES):
            table[f"knee({name}, {place})"] = Activation(_knee(reach, place), False, 4)
    for place in range(1, KNEES):
        table[f"knees({place})"] = Activation(_knee(Z, place) - _knee(-Z, place), True, 5)
    return table


def _knee(reach: sympy.Expr, place: int) -> sympy.Expr:
    """Flat and then straight, as at an end stop or past a backlash."""
    past = reach - place / KNEES
    return (
        past + sympy.sqrt(past**2 + KNEE_WIDTH**2) + place / KNEES - np.hypot(place / KNEES, KNEE_WIDTH)
    ) / 2


def is_bias(neuron: Neuron) -> bool:
    return set(neuron) == {"1"}


def cost_of(neuron: Neuron) -> int:
    return sum(activations()[name].cost for name in neuron)


@dataclass(frozen=True)
class Frame:
    """The range that the data covers of one argument, and its z = (argument - origin) / scale."""

    lower: float = -1.0
    upper: float = 1.0
    origin: float = 0.0
    scale: float = 1.0
    rms: float = 1.0
    """Of z over the data."""

    @classmethod
    def over(cls, values: Floats, about_zero: bool) -> "Frame":
        lower, upper = float(values.min()), float(values.max())
        about_zero = about_zero or max(lower, -upper) < NEAR_ZERO * (upper - lower)
        origin = 0.0 if about_zero else float(values.mean())
        scale = max(upper - origin, origin - lower) or 1.0
        return cls(
            lower, upper, origin, scale, float(np.sqrt(np.mean((values - origin) ** 2))) / scale or 1.0
        )

    @property
    def typical(self) -> float:
        """One RMS off the origin, on the longer side. At the origin itself every product of arguments vanishes."""
        return self.origin + float(np.copysign(self.rms * self.scale, sum(self.ends)))

    @property
    def ends(self) -> tuple[float, float]:
        """As z. An end at the origin is moved off it, so that it can divide."""
        low, high = ((end - self.origin) / self.scale for end in (self.lower, self.upper))
        return min(low, -SIDE), max(high, SIDE)

    @property
    def straddles_zero(self) -> bool:
        return min(-self.lower, self.upper) > SIDE * self.scale


@dataclass(frozen=True)
class Layer:
    frames: tuple[Frame, ...]
    neurons: tuple[Neuron, ...]

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Layer":
        """The reverse of `asdict`."""
        return cls(tuple(Frame(**frame) for frame in stored["frames"]), tuple(map(tuple, stored["neurons"])))

    def part(self, places: Ints) -> "Layer":
        return Layer(self.frames, tuple(self.neurons[i] for i in places))

    def formulas(self, arguments: Sequence[sympy.Expr]) -> list[sympy.Expr]:
        """Of each neuron."""
        scaled = [
            {Z: (x - f.origin) / f.scale, LOW: sympy.Float(f.ends[0]), HIGH: sympy.Float(f.ends[1])}
            for x, f in zip(arguments, self.frames, strict=True)
        ]
        return [
            sympy.Mul(
                *(activations()[name].formula.xreplace(z) for name, z in zip(neuron, scaled, strict=True))
            )
            for neuron in self.neurons
        ]

    def across(self) -> Floats:
        """(points, neurons): the outputs as all arguments go from their lower ends to their upper ones."""
        return self.outputs([np.linspace(f.lower, f.upper, 9) for f in self.frames], [0] * len(self.frames))

    def outputs(self, arguments: Sequence[Floats], orders: Sequence[int]) -> Floats:
        """One partial derivative of each neuron: (..., neurons)."""
        outputs = np.ones((len(self.neurons), *np.shape(arguments[0])))
        for i, (x, frame, order) in enumerate(zip(arguments, self.frames, orders, strict=True)):
            z = (x - frame.origin) / frame.scale
            for name in {neuron[i] for neuron in self.neurons}:
                (value,) = _kernel(name, order).values(z, *frame.ends, SWITCH_WIDTH * frame.rms)
                outputs[[neuron[i] == name for neuron in self.neurons]] *= value / frame.scale**order
        return np.moveaxis(outputs, 0, -1)


@cache
def _kernel(name: str, order: int) -> Kernel:
    """One derivative of an activation, with `sign` rounded as the solver rounds it."""
    width = sympy.Symbol("width", real=True)
    rounded = activations()[name].formula.xreplace({sympy.sign(Z): sympy.tanh(Z / width)})
    return Kernel([rounded.diff(Z, order)], [Z], [LOW, HIGH, width])


def candidates(law: Law, frames: Sequence[Frame], smooth: bool, count: int) -> Layer:
    """The cheapest `count` neurons that suit a law. It may jump only in a rate, as dry friction does."""
    table = activations()
    neurons: list[Neuron] = [()]
    for argument, frame in zip(law.arguments, frames, strict=True):
        is_rate = exponents(argument.unit)[list(BASE_NAMES).index("s")] == -1
        names = [
            name for name, one in table.items() if not one.kinked or (frame.straddles_zero and not smooth)
        ]
        names = [name for name in names if is_rate or name != JUMP]
        neurons = sorted(((*neuron, name) for neuron in neurons for name in names), key=cost_of)[: 2 * count]
    fitting = [neuron for neuron in neurons if not law.odd or sum(table[name].odd for name in neuron) % 2]
    return Layer(tuple(frames), tuple(fitting[:count]))
