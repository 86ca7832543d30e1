"""What every loss of a network has: weighted errors at some rows, and a decay of the weights.

Noise of RMS sigma on each table's value adds sigma^2 times the squared output weights to the mean squared
error. That term is in the loss, so training avoids the cancellations that a table could not follow.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.solver import DenseTangent
from edgepinn.quantization.network import FloatNetwork

EQUATIONS_PER_PARAMETER = 10
LEAST_POINTS = 1024
LEAST_TOLERANCE = 1e-6
"""The finest tables allow no better, and a smaller one would only drown the other terms of the loss."""
FREQUENCY_DECAY = 0.03
"""Holds in place a neuron that the outputs do not use, which would otherwise set the weights' scale."""
ONWARD_GAIN = 2.0
"""About how much the later layers magnify noise in a middle layer's phase."""

Pass = TypeVar("Pass")


def points_for(network: FloatNetwork) -> int:
    return max(LEAST_POINTS, EQUATIONS_PER_PARAMETER * len(network.parameters) // network.shape[-1])


def remembering_last(forward: Callable[[FloatNetwork], Pass]) -> Callable[[FloatNetwork], Pass]:
    """The solver differentiates where it last took the residual, and the sines are most of the cost of both."""
    last: dict[object, Pass] = {}

    def remembered(network: FloatNetwork) -> Pass:
        if (key := (network.shape, network.parameters.tobytes())) not in last:
            last.clear()
            last[key] = forward(network)
        return last[key]

    return remembered


class Loss(ABC):
    """Over the parameters of networks shaped like `network`; about one for each output at the tolerance.

    `noise` is a table's RMS error, and `unit_weight` one over the RMS error that would use up the tolerance.
    """

    def __init__(self, network: FloatNetwork, rows: Floats, noise: float, unit_weight: float) -> None:
        self.network = network
        self.rows = rows
        self.unit_weight = unit_weight
        decays = [np.zeros_like(layer) for layer in network.layers]
        for decay in decays:
            decay[:, :-1] = noise * unit_weight * ONWARD_GAIN
        decays[0][:, :-1] = FREQUENCY_DECAY
        decays[-1][:, :-1] = noise * unit_weight
        self.decay = np.concatenate(decays, axis=None)

    @property
    @abstractmethod
    def equations(self) -> int: ...

    @abstractmethod
    def errors(self, network: FloatNetwork, values: Floats | None) -> Floats:
        """(equations,), weighted. `values` stands in for the outputs where the network is quantized."""

    @abstractmethod
    def differentiate(self, network: FloatNetwork, blocks: Sequence[Floats]) -> None:
        """The Jacobian of `errors` into `blocks`, each (equations, the parameters of one layer)."""

    @abstractmethod
    def unexplained(self, network: FloatNetwork) -> tuple[Floats, Floats]:
        """Rows from across the range, and the residual at each, for new neurons to explain."""

    @abstractmethod
    def features(self, network: FloatNetwork, neurons: Floats) -> Floats:
        """What each of `neurons` would add to that residual, in the last hidden layer with a weight of one."""

    def residual(self, x: Floats, values: Floats | None = None) -> Floats:
        return np.concatenate([self.errors(self.network.with_parameters(x), values), self.decay * x])

    def tangent(self, x: Floats) -> DenseTangent:
        jacobian = np.empty((self.equations + len(x), len(x)))
        jacobian[-len(x) :] = np.diag(self.decay)
        blocks = np.hsplit(jacobian[: -len(x)], np.cumsum([layer.size for layer in self.network.layers]))
        self.differentiate(self.network.with_parameters(x), blocks)
        return DenseTangent(jacobian)
