"""One round of learning: from a solved problem to a model with the networks that its residual asks for."""

from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.laws.expansion import Doubts, Expanded, expanded
from edgepinn.fitting.laws.neurons import is_bias
from edgepinn.fitting.laws.probing import Probe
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
    coding, coded, response = problem.coding, x[problem.network.size :].copy(), Response(problem, x, damping)
    physical = np.arange(len(held)) < len(held) - model.weights
    present = np.where(coding.logarithmic, coded + np.log(coding.size), coded) * ~physical
    free = physical & ~held & ~coding.at_bounds(coding.decode(coded))
    free = _without_factors(model, free, present, response.curvatures.sum(axis=0))
    choice = choose(Probe(model, problem, x, spans).regression(response, free, present), model.laws)
    coded[free] += choice.steps
    unknowns = np.clip(coding.decode(coded), coding.lower, coding.upper)[physical]

    layers, rivals, rows, weights, sizes = [], [], [], [], []
    steps, of_laws = choice.departures(model.laws)
    shifts = steps @ np.diag(coding.slope(coding.decode(coded)))[np.ix_(free, physical)]
    for law, layer, values, departures in zip(
        model.laws, choice.regression.layers, choice.weights, of_laws, strict=True
    ):
        chosen, doubted = np.flatnonzero(values), np.flatnonzero(departures.any(axis=0) | (values != 0))
        layers.append(layer.part(chosen))
        rivals.append(layer.part(doubted))
        rows.append(departures[:, doubted].tolist())
        for i in chosen:
            is_factor = law.positive and is_bias(layer.neurons[i])
            weights.append(np.exp(values[i]) if is_factor else values[i])
            sizes.append(weights[-1] if is_factor else 1.0 if law.positive else np.abs(values).max())
    held = np.r_[held[physical], np.zeros(len(weights), dtype=bool)]
    grown = expanded(model.declared, layers, Doubts(rivals, rows, shifts.tolist()))
    return Growth(grown, np.r_[unknowns, weights], held, np.array(sizes))


def _without_factors(model: Expanded, free: Mask, present: Floats, curvature: Floats) -> Mask:
    """Hold an unknown that only scales a law, as an unknown mass does: to first order it could replace the law."""
    counts = [len(free) - model.weights, *(len(layer.neurons) for layer in model.layers)]
    owner, free = np.repeat(np.arange(-1, len(model.laws)), counts), free.copy()
    for law in (*(present * (owner == number) for number in range(len(model.laws))), present):
        follow = invert(curvature, ~free) @ curvature @ law
        if (law - follow) @ curvature @ (law - follow) < CONFOUNDED * (law @ curvature @ law):
            free[np.argmax(follow**2 * np.diag(curvature))] = False
    return free
