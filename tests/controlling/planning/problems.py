"""Predictors with controls, and problems for them: the motor pendulum's, and seeded random ones."""

from dataclasses import replace

import numpy as np

from edgepinn.controlling.planning import Problem, Term
from edgepinn.runtime import InputPort
from tests.compilation.networks import random_deployment

SWING_UP = Problem(
    [Term([1, 0, 0], np.pi, 1), Term([0, 1, 0], weight=0.01), Term([0, 0, 1], weight=1)],
    [-0.2],
    [0.2],
    dt=0.03,
)
"""For `stored("motor")`, which `quantize` made from examples/simulated_motor.py."""


def random_predictor(seed, states, controls, parameters=0, hidden=(5,), bits=(10, 12, 8), function="sine"):
    """Its first state is an angle, and the others leave their ranges in ten steps or so."""
    field = random_deployment(seed, (states + controls + parameters + 1, *hidden, states), *bits, function)
    inputs = list(field.inputs)
    inputs[0] = InputPort("angle", "rad", -np.pi, np.pi, periodic=True)
    inputs[states + controls : -1] = [replace(port, fitted=0.5) for port in inputs[states + controls : -1]]
    inputs[-1] = InputPort("dt", "s", 0.0, 0.3)
    outputs = tuple(replace(port, offset=0.1 - 0.1 * n) for n, port in enumerate(field.outputs))
    return replace(field, kind="predictor", inputs=tuple(inputs), outputs=outputs)


def random_problem(rng, deployment, terms, horizon, rollouts):
    def term():
        coefficients = rng.normal(size=len(deployment.states) + len(deployment.controls)) / 3
        coefficients[0] = rng.choice([0, 0, 1, -2])
        weight, terminal = 10 ** rng.uniform(-2, 1, 2) * (1, rng.integers(2))
        limits = (-2.5, 2.5) if rng.random() < 0.3 else (-np.inf, np.inf)
        return Term(coefficients, rng.normal(), weight, terminal, *limits)

    lower, upper = np.sort(_inside(rng, deployment.controls, 2), axis=0)
    dt = rng.uniform(0.1, 1) * deployment.inputs[-1].upper
    return Problem([term() for _ in range(terms)], lower, upper, dt, horizon, rollouts)


def random_question(rng, deployment, problem):
    """The arguments of a plan."""
    nominal = _inside(rng, deployment.controls, problem.horizon)
    state, parameters = (_inside(rng, ports, 1)[0] for ports in (deployment.states, deployment.parameters))
    return state, nominal, int(rng.integers(1 << 32, dtype=np.int64)), parameters


def assert_same(found, due):
    assert (found.cost, found.breaches) == (due.cost, due.breaches)
    np.testing.assert_array_equal(found.commands, due.commands)


def _inside(rng, ports, rows):
    return rng.uniform([port.lower for port in ports], [port.upper for port in ports], (rows, len(ports)))
