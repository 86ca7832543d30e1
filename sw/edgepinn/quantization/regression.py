"""A field's loss: the network's error against the fitted solution, as a least-squares problem."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.loss import LEAST_POINTS, LEAST_TOLERANCE, Loss, points_for, remembering_last
from edgepinn.quantization.network import FloatNetwork, affine
from edgepinn.quantization.sampling import Pool, Sample


def _hidden(network: FloatNetwork, rows: Floats) -> tuple[list[Floats], list[Floats]]:
    """What enters each layer, and each hidden layer's phases."""
    entering, phases = [rows], []
    for layer in network.layers[:-1]:
        phases.append(affine(layer, entering[-1]))
        entering.append(network.activation(phases[-1]))
    return entering, phases


class Regression(Loss):
    """The sum over the sample of share * |mixing (y - value)|^2 / tolerance^2."""

    def __init__(
        self,
        sample: Sample,
        network: FloatNetwork,
        noise: float,
        tolerance: float,
        mixing: Floats | None = None,
    ) -> None:
        super().__init__(network, sample.rows, noise, 1 / tolerance)
        self.values = sample.values
        self.mixing = np.eye(network.shape[-1]) if mixing is None else mixing
        self.weights = np.sqrt(sample.shares)[:, None] / tolerance
        self.evenly = np.sqrt(sample.shares * len(sample.shares))[:, None]
        self._forward = remembering_last(partial(_hidden, rows=self.rows))

    @property
    def equations(self) -> int:
        return self.values.size

    def errors(self, network: FloatNetwork, values: Floats | None) -> Floats:
        if values is None:
            values = affine(network.layers[-1], self._forward(network)[0][-1])
        return (self.weights * (values - self.values) @ self.mixing.T).ravel()

    def differentiate(self, network: FloatNetwork, blocks: Sequence[Floats]) -> None:
        entering, phases = self._forward(network)
        count, outputs = self.values.shape
        by_phase = self.weights[..., None] * self.mixing
        for depth in reversed(range(len(entering))):
            factors = np.column_stack([entering[depth], np.ones(count)])
            block = blocks[depth].reshape(count, outputs, *network.layers[depth].shape)
            np.multiply(by_phase[..., None], factors[:, None, None], out=block)
            if depth:
                by_value = by_phase.reshape(self.equations, -1) @ network.layers[depth][:, :-1]
                slope = network.activation.slope(phases[depth - 1], entering[depth])
                by_phase = by_value.reshape(count, outputs, -1) * slope[:, None]

    def unexplained(self, network: FloatNetwork) -> tuple[Floats, Floats]:
        return self.rows, self.evenly * (network(self.rows) - self.values) @ self.mixing.T

    def features(self, network: FloatNetwork, neurons: Floats) -> Floats:
        x = self.rows
        for layer in (*network.layers[:-2], neurons):
            x = network.activation(affine(layer, x))
        return self.evenly * x


class Resampling:
    """A field's training points, drawn again from the pool before each round."""

    def __init__(self, pool: Pool, tolerance: float, noise: float) -> None:
        self.pool = pool
        self.tolerance = max(tolerance, LEAST_TOLERANCE)
        self.noise = noise
        self.sample = pool.sample(LEAST_POINTS)

    def loss(self, network: FloatNetwork) -> Loss:
        return Regression(self.sample, network, self.noise, self.tolerance)

    def renew(self, network: FloatNetwork) -> None:
        self.sample = self.pool.redraw(network, points_for(network))
