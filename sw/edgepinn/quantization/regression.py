"""A field's loss: the network's error against the fitted solution, as a least-squares problem."""

from collections.abc import Sequence

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.quantization.loss import LEAST_POINTS, LEAST_TOLERANCE, Loss, points_for
from edgepinn.quantization.network import FloatNetwork, affine
from edgepinn.quantization.sampling import Pool, Sample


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

    @property
    def equations(self) -> int:
        return self.values.size

    def errors(self, network: FloatNetwork, values: Floats | None) -> Floats:
        misses = (network(self.rows) if values is None else values) - self.values
        return (self.weights * misses @ self.mixing.T).ravel()

    def differentiate(self, network: FloatNetwork, blocks: Sequence[Floats]) -> None:
        entering, slopes = [self.rows], []
        for layer in network.layers[:-1]:
            phase = affine(layer, entering[-1])
            entering.append(network.activation(phase))
            slopes.append(network.activation.slope(phase, entering[-1]))
        count, outputs = self.values.shape
        by_phase = self.weights[..., None] * self.mixing
        for depth in reversed(range(len(entering))):
            factors = np.column_stack([entering[depth], np.ones(count)])
            block = blocks[depth].reshape(count, outputs, *network.layers[depth].shape)
            np.multiply(by_phase[..., None], factors[:, None, None], out=block)
            if depth:
                by_value = by_phase.reshape(self.equations, -1) @ network.layers[depth][:, :-1]
                by_phase = by_value.reshape(count, outputs, -1) * slopes[depth - 1][:, None]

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
