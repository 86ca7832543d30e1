"""The predictor's physics-informed loss, as a least-squares problem.

The state after a step s is x + s y(x, u, s), where y is the network: the change is zero at s = 0 by
construction, and its error shrinks with the step. It solves the equation if

    r = y + s dy/ds - f(x + s y, u)

is zero. Each layer carries a first-order jet forward: its values a, and their rates s da/ds. The Jacobian
of r by the weights is one backward pass through both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.activations import Activation
from edgepinn.quantization.collocation import Collocation, collocate, trace_orbits
from edgepinn.quantization.loss import LEAST_POINTS, LEAST_TOLERANCE, Loss, points_for, remembering_last
from edgepinn.quantization.network import FloatNetwork, affine
from edgepinn.quantization.scaling import ScaledPlant


@dataclass(frozen=True, eq=False)
class Jet:
    """A layer's outputs at some rows, each array (rows, width)."""

    value: Floats
    rate: Floats
    """s times the derivative of `value` by s."""
    slope: Floats | None = None
    """After an activation, the derivative of `value` by its phase."""

    @classmethod
    def of_inputs(cls, rows: Floats) -> "Jet":
        rate = np.zeros_like(rows)
        rate[:, -1] = rows[:, -1] + 1  # The last input is 2 s / longest - 1.
        return cls(rows, rate)

    def affine(self, layer: Floats) -> "Jet":
        return Jet(affine(layer, self.value), self.rate @ layer[:, :-1].T)

    def through(self, activation: Activation) -> "Jet":
        value = activation(self.value)
        slope = activation.slope(self.value, value)
        return Jet(value, self.rate * slope, slope)


def jets(network: FloatNetwork, rows: Floats) -> list[Jet]:
    """What enters each layer, and last what leaves the network."""
    chain = [Jet.of_inputs(rows)]
    for layer in network.layers[:-1]:
        chain.append(chain[-1].affine(layer).through(network.activation))
    return [*chain, chain[-1].affine(network.layers[-1])]


class PhysicsResidual(Loss):
    def __init__(
        self, scaled: ScaledPlant, collocation: Collocation, network: FloatNetwork, noise: float
    ) -> None:
        super().__init__(network, collocation.rows, noise, collocation.unit_weight)
        self.scaled = scaled
        self.collocation = collocation
        self.steps = (self.rows[:, -1:] + 1) / 2 * scaled.longest_step
        self.starting_rates = np.nan_to_num(scaled.rate(self.rows[:, :-1]), posinf=0.0, neginf=0.0)
        self._forward = remembering_last(partial(jets, rows=self.rows))

    @property
    def equations(self) -> int:
        return self.collocation.equations

    def pointwise(self, network: FloatNetwork, values: Floats | None = None) -> Floats:
        """r at each row. `values` stands in for y where the network is quantized; its rate is still the
        smooth one, as a straight-through estimate."""
        output = self._forward(network)[-1]
        values = output.value if values is None else values
        rates = self.scaled.rate(self._ends(values))
        # A half-trained network may step to where the equation is undefined, and must be able to return.
        return values + output.rate - np.where(np.isfinite(rates), rates, self.starting_rates)

    def errors(self, network: FloatNetwork, values: Floats | None) -> Floats:
        weighted = np.empty((self.equations, 1))
        self.collocation.weigh(self.pointwise(network, values)[..., None], weighted)
        return weighted[:, 0]

    def differentiate(self, network: FloatNetwork, blocks: Sequence[Floats]) -> None:
        *entering, output = self._forward(network)
        count, states = output.value.shape
        by_rate = np.tile(np.eye(states), (count, 1, 1))
        ends = self._ends(output.value)
        reach = self.steps * np.isfinite(self.scaled.rate(ends))
        by_value = by_rate - reach[..., None] * self.scaled.jacobian(ends)
        for depth in reversed(range(len(entering))):
            jet, weights = entering[depth], network.layers[depth][:, :-1]
            factors = np.zeros((count, 2, weights.shape[1] + 1))
            factors[:, 0, :-1], factors[:, 0, -1], factors[:, 1, :-1] = jet.value, 1.0, jet.rate
            by_layer = np.stack([by_value, by_rate], axis=-1).reshape(count, -1, 2) @ factors
            self.collocation.weigh(by_layer.reshape(count, states, -1), blocks[depth])
            if jet.slope is not None:
                phase_rate = entering[depth - 1].rate @ network.layers[depth - 1][:, :-1].T
                slope = jet.slope[:, None]
                bend = phase_rate[:, None] * network.activation.bend(jet.value[:, None], slope)
                by_value, by_rate = by_value @ weights, by_rate @ weights
                by_value, by_rate = by_value * slope + by_rate * bend, by_rate * slope

    def unexplained(self, network: FloatNetwork) -> tuple[Floats, Floats]:
        spread = self.collocation.spread
        return self.rows[:spread], self.pointwise(network)[:spread]

    def features(self, network: FloatNetwork, neurons: Floats) -> Floats:
        entering = jets(network, self.rows[: self.collocation.spread])[-3]
        jet = entering.affine(neurons).through(network.activation)
        return jet.value + jet.rate

    def _ends(self, values: Floats) -> Floats:
        ends = self.rows[:, :-1].copy()
        ends[:, : values.shape[1]] += self.steps * values
        return ends


class Collocating:
    """A predictor's training points, placed again whenever the network outgrows them."""

    def __init__(
        self,
        scaled: ScaledPlant,
        tolerance: float,
        noise: float,
        rng: np.random.Generator,
        settling: float = 0.0,
    ) -> None:
        self.scaled = scaled
        self.noise = noise
        self.place = partial(
            collocate,
            scaled,
            trace_orbits(scaled, rng, settling),
            tolerance=max(tolerance, LEAST_TOLERANCE),
            rng=rng,
        )
        self.count = LEAST_POINTS
        self.collocation = self.place(self.count)

    def loss(self, network: FloatNetwork) -> Loss:
        return PhysicsResidual(self.scaled, self.collocation, network, self.noise)

    def renew(self, network: FloatNetwork) -> None:
        if points_for(network) > self.count:
            self.count = points_for(network)
            self.collocation = self.place(self.count)
