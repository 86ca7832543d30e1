"""A model with each learned law written out as its network. To the solver it is a model like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from edgepinn.arrays import Floats
from edgepinn.fitting.laws.neurons import Frame, Layer, is_bias
from edgepinn.model.definition import Law, Model, Unknown
from edgepinn.model.laws import Call, call_of


@dataclass(frozen=True)
class Doubts:
    """Other networks would fit the data too. Each row is a standard deviation's worth of them."""

    rivals: list[Layer]
    """For each law, its chosen neurons and some spare ones."""
    weights: list[list[list[float]]]
    """For each law, rows of those neurons' weights."""
    physical: list[list[float]]
    """Rows of the physical unknowns, in SI."""

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Doubts":
        """The reverse of `asdict`."""
        return cls(**{**stored, "rivals": list(map(Layer.of, stored["rivals"]))})

    def of_unknowns(self, count: int) -> Floats:
        """The `physical` rows, with zeros for the rest of `count` unknowns."""
        return np.pad(self.physical, ((0, 0), (0, count - len(self.physical[0]))))


@dataclass(frozen=True)
class Weight(Unknown):
    """Of one neuron. Weights follow the model's own unknowns, and are no physical parameters."""

    @property
    def law(self) -> str:
        return self.name.partition(".")[0]


@dataclass(frozen=True, kw_only=True)
class Expanded(Model):
    """Each `Call` that is left stands for what the network lacks: zero, but with a slope that can be asked."""

    declared: Model
    layers: tuple[Layer, ...]
    """Of each law."""
    doubts: Doubts | None = field(default=None, compare=False)
    """Once the neurons were chosen."""

    @property
    def weights(self) -> int:
        return len(self.unknowns) - len(self.declared.unknowns)


def expanded(model: Model, layers: Sequence[Layer] | None = None, doubts: Doubts | None = None) -> Model:
    """Without `layers` each law is a straight line, which is what can be fitted before its range is known."""
    if not model.laws:
        return model
    layers = tuple(layers or map(_straight, model.laws))
    weights = {law.name: _weights(law, layer) for law, layer in zip(model.laws, layers, strict=True)}
    networks = {
        law.name: _network(law, layer, weights[law.name])
        for law, layer in zip(model.laws, layers, strict=True)
    }

    def written_out(call: Call) -> sympy.Expr:
        arguments, formula = networks[call.law]
        for argument, order in zip(arguments, call.orders, strict=True):
            formula = formula.diff(argument, order)
        return formula.xreplace(dict(zip(arguments, call.args, strict=True)))

    def filled(expression: sympy.Expr) -> sympy.Expr:
        return expression.replace(lambda part: isinstance(part, Call), written_out)

    return replace(
        Expanded(**vars(model), declared=model, layers=layers, doubts=doubts),
        unknowns=(*model.unknowns, *(weight for own in weights.values() for weight in own)),
        equations=tuple(map(filled, model.equations)),
        sensors=tuple(replace(sensor, reads=filled(sensor.reads)) for sensor in model.sensors),
        conditions=tuple(replace(c, residual=filled(c.residual)) for c in model.conditions),
        boundary_conditions=tuple(replace(c, residual=filled(c.residual)) for c in model.boundary_conditions),
    )


def _straight(law: Law) -> Layer:
    count = len(law.arguments)
    slopes = [tuple("z" if i == j else "1" for j in range(count)) for i in range(count)]
    return Layer((Frame(),) * count, (*[("1",) * count] * (not law.odd), *slopes * (not law.positive)))


def _weights(law: Law, layer: Layer) -> list[Weight]:
    """Their units size the first starts, when z is still the argument itself."""
    weights = []
    for number, neuron in enumerate(layer.neurons):
        divisors = [f"/({q.unit})" for q, name in zip(law.arguments, neuron, strict=True) if name == "z"]
        unit = f"({law.unit}){divisors[0]}" if divisors else law.unit
        is_factor = law.positive and is_bias(neuron)
        weight = Weight(f"{law.name}.{number}", unit)
        weights.append(replace(weight, lower=0.0, positive=True) if is_factor else weight)
    return weights


def _network(law: Law, layer: Layer, weights: Sequence[Weight]) -> tuple[list[sympy.Symbol], sympy.Expr]:
    """A positive law is the exponential of its network, whose bias thus becomes a positive factor."""
    arguments = [sympy.Dummy(real=True) for _ in law.arguments]
    each = zip(weights, layer.formulas(arguments), strict=True)
    total = sympy.Add(*(weight.symbol * neuron for weight, neuron in each if not weight.positive))
    total += call_of(law.name, (0,) * len(arguments))(*arguments)
    factor = sympy.Mul(*(weight.symbol for weight in weights if weight.positive))
    return arguments, factor * sympy.exp(total) if law.positive else total
