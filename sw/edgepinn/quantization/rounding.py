"""From float weights to integers, by rounding with Gauss-Newton error feedback.

Near the float solution the loss is d' H d, where d is the change in the parameters and H the normal matrix.
Rounding one parameter by e is best made up for by moving those not yet rounded by -e U[i, i:] / U[i, i],
where U' U is the inverse of H and U is upper triangular. The parameters that matter most go first, and the
biases, whose steps are finest, go last.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load on first use, and the compiler wants only a constant here.

from edgepinn.arrays import Floats, Mask
from edgepinn.quantization.activations import Activation
from edgepinn.quantization.network import FloatNetwork
from edgepinn.runtime import IntegerNetwork, Layer
from edgepinn.runtime.widths import MOST_BITS, largest

FEEDBACK_DAMPING = 1000.0
"""Added to the diagonal of H, to keep corrections within the reach of its linear model."""
HEADROOM = 1.15
LEAST_SPAN = 2.0**-6
"""These widen the span of a neuron's weights, to leave room for the corrections."""


@dataclass(frozen=True)
class Precision:
    weight_bits: int
    activation_bits: int
    phase_bits: int
    capped: bool = True
    """Make a neuron's steps coarser wherever its accumulator could otherwise reach 2^24."""

    def noise(self, activation: Activation) -> float:
        """The RMS error of one look-up, from its truncated phase and its rounded value."""
        phase_step, value_step = 2.0**-self.phase_bits, 2.0 ** (1 - self.activation_bits)
        return float(np.sqrt((activation.mean_square_slope * phase_step**2 + value_step**2) / 12))


class Grid:
    """The values that the parameters of a network may take at one precision.

    Each neuron's weights have a step of their own, since a fast sine would otherwise starve the slow ones of
    bits. A hidden neuron's step is a power of two, and becomes its shift. An output's goes into its port's scale.
    """

    def __init__(self, network: FloatNetwork, precision: Precision) -> None:
        self.network = network
        self.precision = precision
        self.table = network.activation.table.sampled(precision.phase_bits, precision.activation_bits)
        limit = largest(precision.weight_bits)
        *hidden, output = (_finest_steps(layer, precision) for layer in network.layers)
        self.exponents = [np.ceil(np.log2(step)).astype(np.int64) for step in hidden]
        weight_steps = [*(2.0**exponents for exponents in self.exponents), output]
        steps, biases = [], []
        for layer, step in zip(network.layers, weight_steps, strict=True):
            biases.append(np.broadcast_to(np.arange(layer.shape[1]) == layer.shape[1] - 1, layer.shape))
            steps.append(step[:, None] * np.where(biases[-1], 2.0 ** (1 - precision.activation_bits), 1.0))
        self.output_steps: Floats = steps[-1][:, -1]
        """What one count of each last accumulator is worth."""
        self.steps: Floats = np.concatenate(steps, axis=None)
        self.is_bias: Mask = np.concatenate(biases, axis=None)
        self.limits: Floats = np.where(self.is_bias, 2.0 ** (2 * MOST_BITS), limit)

    def nearest(self, parameters: Floats) -> Floats:
        return np.clip(np.rint(parameters / self.steps), -self.limits, self.limits) * self.steps

    def integers(self, parameters: Floats) -> IntegerNetwork:
        """The network nearest to `parameters`."""
        bits = self.precision
        counts = self.network.with_parameters(np.rint(self.nearest(parameters) / self.steps))
        *hidden, output = (
            (layer[:, :-1].astype(np.int64), layer[:, -1].astype(np.int64), bits.weight_bits)
            for layer in counts.layers
        )
        shifts = [bits.activation_bits - 1 - bits.phase_bits - exponents for exponents in self.exponents]
        layers = [Layer(*linear, self.table, shift) for linear, shift in zip(hidden, shifts, strict=True)]
        return IntegerNetwork(bits.activation_bits, (*layers, Layer(*output)))


def _finest_steps(layer: Floats, precision: Precision) -> Floats:
    magnitudes = HEADROOM * np.abs(layer)
    steps = (magnitudes[:, :-1].max(axis=1) + LEAST_SPAN) / largest(precision.weight_bits)
    if not precision.capped:
        return steps
    return np.maximum(steps, magnitudes.sum(axis=1) * 2.0 ** (precision.activation_bits - 1 - MOST_BITS))


class FeedbackRounding:
    """Moves parameters onto a grid, at the least cost by the normal matrix `normal`."""

    def __init__(self, grid: Grid, normal: Floats) -> None:
        self.grid = grid
        self.order = np.lexsort((-np.diag(normal) * grid.steps**2, grid.is_bias))
        backwards = self.order[::-1]
        damping = FEEDBACK_DAMPING + 1e-12 * np.trace(normal)
        # Reversed, the lower Cholesky factor is the upper R of H = R R', and U is its inverse.
        lower = np.linalg.cholesky(normal[np.ix_(backwards, backwards)] + damping * np.eye(len(normal)))
        upper = scipy.linalg.solve_triangular(lower[::-1, ::-1], np.eye(len(normal)))
        self.feedback = upper / np.diag(upper)[:, None]

    def __call__(self, parameters: Floats) -> Floats:
        ordered = parameters[self.order]
        steps, limits = self.grid.steps[self.order].tolist(), self.grid.limits[self.order].tolist()
        for i, (step, limit) in enumerate(zip(steps, limits, strict=True)):
            rounded = min(max(round(ordered[i] / step), -limit), limit) * step
            ordered[i:] -= (ordered[i] - rounded) * self.feedback[i, i:]
        return self.grid.nearest(ordered[np.argsort(self.order)])
