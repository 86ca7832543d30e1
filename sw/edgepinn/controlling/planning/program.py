"""A problem and a predictor's scales as the integers that the rollout engine's registers hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.controlling.planning.problem import Problem
from edgepinn.errors import ControlError
from edgepinn.runtime import Deployment, InputPort, IntegerNetwork, engine
from edgepinn.runtime.built_layer import WIDE_PORT
from edgepinn.runtime.widths import signed

HALF = 1 << (engine.WORD_BITS - 1)
_LARGEST_FACTOR = (1 << (engine.FACTOR_BITS - 1)) - 1
_MOST_SHIFT, _MOST_NARROWING = 31, 15
_MARGIN = 1.01
"""Keeps a term that does not wrap clear of its word's ends, whatever the rounding."""


@dataclass(frozen=True, eq=False)
class Stepping:
    """A step adds `(rate * gain >> shift) + drift` to each state, where `rate` is the network's sum."""

    gain: Ints
    shift: Ints
    drift: Ints
    wraps: Ints


@dataclass(frozen=True, eq=False)
class Commanding:
    """For each control."""

    least: Ints
    most: Ints
    narrowing: Ints
    """The halvings that bring the perturbations down from the port's range to the limits' span."""


@dataclass(frozen=True, eq=False)
class Costing:
    """For each term. Its word is `(coefficient @ words >> COEFFICIENT_FRACTION) + bias`, which always wraps."""

    coefficient: Ints
    bias: Ints
    root: Ints
    last_root: Ints
    """The square roots of the weights."""
    floor: Ints
    ceiling: Ints


@dataclass(frozen=True, eq=False)
class Program:
    rollouts: int
    horizon: int
    stepping: Stepping
    commanding: Commanding
    costing: Costing


@dataclass(frozen=True, eq=False)
class Scale:
    """Between SI and words, for some ports."""

    centre: Floats
    count: Floats
    """What one count stands for."""

    @classmethod
    def of(cls, ports: Sequence[InputPort]) -> "Scale":
        lower, upper = np.array([(port.lower, port.upper) for port in ports]).T
        return cls((lower + upper) / 2, (upper - lower) / (2 * HALF))

    def words(self, values: Floats | Sequence[float]) -> Ints:
        return _saturated((np.asarray(values) - self.centre) / self.count)

    def values(self, words: Ints) -> Floats:
        return self.centre + words * self.count


def rate_drop(network: IntegerNetwork) -> int:
    return engine.rate_drop(network.shape[-2], network.operand_bits[-1], network.layers[-1].weight_bits)


def convert(deployment: Deployment, problem: Problem) -> tuple[Program, float]:
    """The program, and the cost that one of its counts stands for."""
    problem.check(deployment)
    scale = Scale.of(deployment.controls)
    least, most = scale.words(problem.lower), scale.words(problem.upper)
    narrowing = np.minimum(np.log2(2 * HALF / (most - least + 1)).astype(np.int64), _MOST_NARROWING)
    costing, unit = _costing(deployment, problem)
    parts = _stepping(deployment, problem.dt), Commanding(least, most, narrowing), costing
    return Program(problem.rollouts, problem.horizon, *parts), unit


def _stepping(deployment: Deployment, dt: float) -> Stepping:
    network, count = deployment.network, Scale.of(deployment.states).count
    drop = rate_drop(network)
    scale, offset = np.array([(port.scale, port.offset) for port in deployment.outputs]).T * dt / count
    gain = scale * 2.0**drop
    shift = np.minimum(np.floor(np.log2(_LARGEST_FACTOR / gain)), _MOST_SHIFT).astype(np.int64)
    # Both shifts round down, and lose half a count on average.
    drift = np.rint(offset + (gain - scale) / 2 + 0.5)
    if shift.min() < 0 or np.abs(drift).max() >= HALF or network.accumulator_bits[-1] - drop > WIDE_PORT:
        raise ControlError(
            f"a step of {dt:g} s moves the states of {deployment.name} too far for fixed point; "
            "take a shorter one, or quantize with wider ranges"
        )
    wraps = deployment.periodic[: len(count)].astype(np.int64)
    return Stepping(_saturated(gain * 2.0**shift), shift, _saturated(drift), wraps)


def _costing(deployment: Deployment, problem: Problem) -> tuple[Costing, float]:
    scale, terms = Scale.of((*deployment.states, *deployment.controls)), problem.terms
    factors = np.array([term.coefficients for term in terms], dtype=np.float64)
    target, weight, terminal, lower, upper = np.array(
        [(term.target, term.weight, term.terminal, term.lower, term.upper) for term in terms],
        dtype=np.float64,
    ).T
    constant, turn = factors @ scale.centre - target, np.array([term.turn(deployment) for term in terms])
    bound = np.abs(factors) @ scale.count * HALF + np.abs(constant)
    count = np.where(turn > 0, turn / 2, _MARGIN * bound) / HALF
    coefficient = np.rint(factors * scale.count / count[:, None] * 2.0**engine.COEFFICIENT_FRACTION)
    if np.abs(coefficient).max() > _LARGEST_FACTOR:
        raise ControlError("a term of the cost adds more than four turns to an angle; split it in two")
    roots = np.sqrt([weight, weight + terminal]) * count
    root_count = roots.max() / _LARGEST_FACTOR
    root, last_root = _saturated(roots / root_count)
    floor, ceiling = _saturated((np.array([lower, upper]) - target) / count)
    bias = signed(np.rint(constant / count % (2 * HALF)).astype(np.int64), engine.WORD_BITS)
    unit = float(root_count * HALF) ** 2 * 2**engine.SQUARE_DROP
    return Costing(coefficient.astype(np.int64), bias, root, last_root, floor, ceiling), unit


def _saturated(counts: Floats) -> Ints:
    return np.clip(np.rint(counts), -HALF, HALF - 1).astype(np.int64)
