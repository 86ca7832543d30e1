"""A model with each learned law written out as its network. To the solver it is a model like any other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import sympy

from edgepinn.arrays import Floats
from edgepinn.fitting.laws.neurons import Frame, Layer, Neuron, is_bias
from edgepinn.model.definition import Law, Model, Unknown
from edgepinn.model.laws import Call, call_of

Doubt = tuple[tuple[Neuron, ...], Floats]
"""The chosen neurons and some spare ones, and rows of their weights that the data would allow to be added."""


@dataclass(frozen=True)
class Weight(Unknown):
    """Of one neuron. Weights follow the model's own unknowns, and are no physical parameters."""


@dataclass(frozen=True, kw_only=True)
class Expanded(Model):
    """Each `Call` that is left stands for what the network lacks: zero, but with a slope that can be asked."""

    declared: Model
    layers: tuple[Layer, ...]
    """Of each law."""
    doubts: Sequence[Doubt] = field(default=(), compare=False)
    """Of each law, once its neurons were chosen."""

    @property
    def weights(self) -> int:
        return len(self.unknowns) - len(self.declared.unknowns)


def expanded(model: Model, layers: Sequence[Layer] | None = None, doubts: Sequence[Doubt] = ()) -> Model:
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
