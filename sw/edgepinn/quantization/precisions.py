"""One float network at one precision after another."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.activations import Activation
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.options import LIMITS, QuantizeOptions
from edgepinn.quantization.rounding import FeedbackRounding, Grid, Precision
from edgepinn.quantization.target import Shape, Target
from edgepinn.quantization.training import Points, Trained
from edgepinn.quantization.tuning import tune
from edgepinn.quantization.verdict import Verdict
from edgepinn.runtime import Deployment

WITHIN_REACH = 1.5
"""Of the aim: a worse design is not worth tuning."""
SPARE_BITS = 2
BY_COST = ("phase_bits", "activation_bits", "weight_bits")
"""Dearest first: a bit of phase doubles every table."""


@dataclass(frozen=True, eq=False)
class Design:
    network: FloatNetwork
    precision: Precision
    deployment: Deployment
    verdict: Verdict
    tuned: bool
    pruned_from: Shape | None = None

    @property
    def load(self) -> float:
        return self.verdict.load

    @property
    def exact(self) -> bool:
        return self.deployment.network.exact_in_float32


def usual_precision(target: Target, options: QuantizeOptions) -> Precision:
    """Weights of 12 bits and accumulators under 2^24, with tables as fine as the tolerance ought to need."""
    usual, extra = target.usual, _extra_bits(target)
    return _as_given(
        options, Precision(usual.weight_bits, usual.activation_bits + extra, usual.phase_bits + extra)
    )


def training_points(
    target: Target, options: QuantizeOptions, activation: Activation, rng: np.random.Generator
) -> Points:
    """With the noise of the usual tables."""
    return target.points(usual_precision(target, options).noise(activation) * target.noise_gain, rng)


def generous_precision(target: Target, options: QuantizeOptions) -> Precision:
    extra = _extra_bits(target) + SPARE_BITS
    wider = {name: getattr(target.usual, name) + extra for name in BY_COST}
    return _as_given(options, Precision(**wider, capped=False))


def _extra_bits(target: Target) -> int:
    return max(0, math.ceil(math.log2(target.usual_tolerance / target.tolerance)))


def _as_given(options: QuantizeOptions, precision: Precision) -> Precision:
    bits = (int(getattr(options, name) or min(getattr(precision, name), LIMITS[name][1])) for name in BY_COST)
    return Precision(**dict(zip(BY_COST, bits, strict=True)), capped=precision.capped)


class Precisions:
    def __init__(self, trained: Trained, target: Target, options: QuantizeOptions) -> None:
        self.trained = trained
        self.target = target
        self.options = options
        self.free = [name for name in BY_COST if getattr(options, name) is None]
        self.tangent = trained.problem.tangent(trained.network.parameters)

    def cheapen(self, design: Design) -> Design:
        """Take a bit from each width in turn, for as long as the design keeps to the aim and stays exact."""
        names = list(self.free)
        while names:
            for name in list(names):
                cheaper = self._can_lower(design.precision, name) and self.design(
                    _lowered(design.precision, name)
                )
                if cheaper and cheaper.verdict.strain <= 1 and cheaper.exact >= design.exact:
                    design = cheaper
                else:
                    names.remove(name)
        return design if design.tuned else self._tuned(design, self._rounding(design.precision))

    def design(self, precision: Precision) -> Design:
        """Rounded with error feedback, and tuned if it only just misses the aim."""
        rounding = self._rounding(precision)
        design = self._judged(rounding.grid, rounding(self.trained.network.parameters), tuned=False)
        return self._tuned(design, rounding) if 1 < design.verdict.strain <= WITHIN_REACH else design

    def _tuned(self, design: Design, rounding: FeedbackRounding) -> Design:
        tuned = self._judged(rounding.grid, tune(self.trained.problem, self.tangent, rounding), tuned=True)
        no_worse = tuned.verdict.grade <= design.verdict.grade and tuned.exact >= design.exact
        return (
            tuned
            if no_worse and tuned.verdict.strain <= design.verdict.strain
            else replace(design, tuned=True)
        )

    def _rounding(self, precision: Precision) -> FeedbackRounding:
        return FeedbackRounding(Grid(self.trained.network, precision), self.tangent.normal)

    def _can_lower(self, precision: Precision, name: str) -> bool:
        return name in self.free and getattr(precision, name) > LIMITS[name][0]

    def _judged(self, grid: Grid, parameters: Floats, tuned: bool) -> Design:
        deployment = self.target.deployment(grid, parameters)
        verdict = self.target.quantized(deployment)
        return Design(grid.network, grid.precision, deployment, verdict, tuned, self.trained.pruned_from)


def _lowered(precision: Precision, name: str) -> Precision:
    return replace(precision, **{name: getattr(precision, name) - 1})
