"""A learned law as the report holds it: curves over the range that the data covers, and its network."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgepinn.arrays import NORMAL_95, Floats
from edgepinn.errors import DataError
from edgepinn.fitting.laws.expansion import Expanded
from edgepinn.fitting.laws.neurons import Layer, is_bias
from edgepinn.fitting.response import Covariance, root_of
from edgepinn.model.definition import Law, Model

CURVE_POINTS = 101


@dataclass(frozen=True)
class LearnedLaw:
    """Call it with a number or an array for each argument, in SI."""

    layer: Layer
    weights: list[float]
    departures: list[list[float]]
    """Rows of weights, whose outputs' sum of squares is the law's variance."""
    positive: bool

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "LearnedLaw":
        return cls(**{**stored, "layer": Layer.of(stored["layer"])})

    def __call__(self, *arguments: ArrayLike) -> Floats:
        return self._linked(self._outputs(arguments) @ self.weights)

    def band(self, *arguments: ArrayLike) -> tuple[Floats, Floats]:
        """The 95% band. It means little outside the range that the data covers."""
        outputs = self._outputs(arguments)
        middle = outputs @ self.weights
        margin = NORMAL_95 * np.linalg.norm(outputs @ np.transpose(self.departures), axis=-1)
        return self._linked(middle - margin), self._linked(middle + margin)

    def __repr__(self) -> str:
        ranges = ", ".join(f"{frame.lower:.4g} to {frame.upper:.4g}" for frame in self.layer.frames)
        return f"LearnedLaw({np.count_nonzero(self.weights)} neurons, over {ranges})"

    def _outputs(self, arguments: tuple[ArrayLike, ...]) -> Floats:
        if len(arguments) != (count := len(self.layer.frames)):
            raise DataError(f"this law has {count} argument{'s' * (count > 1)}; give a value for each")
        return self.layer.outputs(
            np.broadcast_arrays(*(np.asarray(x, float) for x in arguments)), [0] * count
        )

    def _linked(self, total: Floats) -> Floats:
        return np.exp(np.minimum(total, 700.0)) if self.positive else total


@dataclass(frozen=True)
class Curve:
    """The law along one argument, with each other one held."""

    argument: str
    unit: str
    held_at: float
    """Where this argument stays in the curves along the others."""
    at: list[float]
    value: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class LawFit:
    unit: str
    neurons: int
    curves: tuple[Curve, ...]
    network: LearnedLaw


def with_doubts(model: Model, covariance: Covariance, slopes: Floats) -> Covariance:
    """For intervals: the physical unknowns would move if the laws had other neurons."""
    if not isinstance(model, Expanded) or not model.doubts:
        return covariance
    rows = model.doubts.of_unknowns(len(slopes)) / slopes
    return replace(covariance, matrix=covariance.matrix + rows.T @ rows)


def law_fits(model: Model, values: Floats, covariance: Floats, slopes: Floats) -> dict[str, LawFit]:
    """From the values of all unknowns, their coded covariance, and each value's slope by its code."""
    if not isinstance(model, Expanded) or not model.doubts:
        return {}
    fits, first = {}, len(values) - model.weights
    each = zip(model.laws, model.layers, model.doubts.rivals, model.doubts.weights, strict=True)
    for law, layer, rivals, departures in each:
        own = slice(first, first := first + len(layer.neurons))
        factors = np.array([law.positive and is_bias(neuron) for neuron in layer.neurons], dtype=bool)
        places = [rivals.neurons.index(neuron) for neuron in layer.neurons]
        weights, spread = np.zeros(len(rivals.neurons)), np.zeros((len(places), len(rivals.neurons)))
        weights[places] = np.log(values[own], where=factors, out=values[own].copy())
        spread[:, places] = root_of(covariance[own, own]).T * np.where(factors, 1.0, slopes[own])
        rows = np.vstack([spread, departures])
        network = LearnedLaw(rivals, weights.tolist(), rows.tolist(), law.positive)
        curves = tuple(_curve(law, network, i) for i in range(len(law.arguments)))
        fits[law.name] = LawFit(law.unit, len(places), curves, network)
    return fits


def _curve(law: Law, network: LearnedLaw, along: int) -> Curve:
    frames, argument = network.layer.frames, law.arguments[along]
    at = np.linspace(frames[along].lower, frames[along].upper, CURVE_POINTS)
    point = [at if i == along else frame.typical for i, frame in enumerate(frames)]
    columns = (values.tolist() for values in (at, network(*point), *network.band(*point)))
    return Curve(argument.name, argument.unit, frames[along].typical, *columns)
