"""One round of learning: from a solved problem to a model with the networks that its residual asks for."""

from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.laws.expansion import Expanded, expanded
from edgepinn.fitting.laws.probing import regression_of
from edgepinn.fitting.laws.selection import choose
from edgepinn.fitting.problem import Problem
from edgepinn.fitting.response import DAMPING, Response, invert
from edgepinn.model.definition import Model

CONFOUNDED = 1e-6
"""The share of a law's squared column that the physical unknowns must leave unexplained."""


@dataclass(frozen=True)
class Growth:
    model: Model
    unknowns: Floats
    """The physical ones as they were laid out, and then the new weights."""
    held: Mask
    sizes: Floats
    """Of each new weight."""


def grow(
    model: Expanded, problem: Problem, x: Floats, held: Mask, spans: Floats, damping: float = DAMPING
) -> Growth:
    """`spans` is each cell's length, or zero to leave it out."""
    coding, coded = problem.coding, x[problem.network.size :].copy()
    own = np.arange(len(held)) < len(held) - model.weights
    response = Response(problem, x, damping)
    present = np.where(coding.logarithmic, coded + np.log(coding.size), coded) * ~own
    free = own & ~held & ~coding.at_bounds(coding.decode(coded))
    free = _without_rivals(model, free, present, response.curvatures.sum(axis=0))
    regression = regression_of(model, problem, x, response, free, present, spans)
    choice = choose(regression)
    coded[free] += choice.steps
    physical = np.where(
        free, np.clip(coding.decode(coded), coding.lower, coding.upper), problem.decode(x)[1]
    )[own]

    ends = np.cumsum([len(layer.neurons) for layer in regression.layers])[:-1]
    layers, doubts, weights, sizes = [], [], [], []
    for law, layer, values, departures in zip(
        model.laws,
        regression.layers,
        np.split(choice.weights, ends),
        np.split(choice.departures, ends, axis=1),
        strict=True,
    ):
        chosen, rivals = np.flatnonzero(values), np.flatnonzero(departures.any(axis=0) | (values != 0))
        layers.append(replace(layer, neurons=tuple(layer.neurons[i] for i in chosen)))
        doubts.append((tuple(layer.neurons[i] for i in rivals), departures[:, rivals]))
        weights += values[chosen].tolist()
        sizes += [1.0 if law.positive else np.abs(values).max()] * len(chosen)
    grown = expanded(model.declared, layers, doubts)
    factors = np.array(
        [unknown.positive for unknown in grown.unknowns[len(model.declared.unknowns) :]], dtype=bool
    )
    values = np.where(factors, np.exp(np.multiply(weights, factors)), weights)
    held = np.r_[held[own], np.zeros(len(values), dtype=bool)]
    return Growth(grown, np.r_[physical, values], held, np.where(factors, values, sizes))


def _without_rivals(model: Expanded, free: Mask, present: Floats, curvature: Floats) -> Mask:
    """Hold an unknown that only scales a law, as an unknown mass does: to first order it could replace the law."""
    owner = np.repeat(
        np.arange(-1, len(model.laws)),
        [len(free) - model.weights, *(len(one.neurons) for one in model.layers)],
    )
    free = free.copy()
    for law in (*(present * (owner == number) for number in range(len(model.laws))), present):
        follow = invert(curvature, ~free) @ curvature @ law
        if (law - follow) @ curvature @ (law - follow) < CONFOUNDED * (law @ curvature @ law):
            free[np.argmax(follow**2 * np.diag(curvature))] = False
    return free
