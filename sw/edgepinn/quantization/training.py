"""Ever larger float networks, each grown from the last and trained by Levenberg-Marquardt."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edgepinn.fitting.solver import Stopping, minimise
from edgepinn.quantization.activations import Activation
from edgepinn.quantization.growth import empty_network, widen
from edgepinn.quantization.loss import Loss
from edgepinn.quantization.network import FloatNetwork

STEPS_PER_ROUND = 10
MOST_ROUNDS = 12
WORK = 4e11
"""Multiplications for the normal matrices of one shape. Counting work, not time, keeps a run repeatable."""


class Points(Protocol):
    """Where a network is trained."""

    def loss(self, network: FloatNetwork) -> Loss: ...

    def renew(self, network: FloatNetwork) -> None:
        """Before each round: add or move points, to suit this network."""


@dataclass(frozen=True, eq=False)
class Trained:
    network: FloatNetwork
    problem: Loss
    pruned_from: tuple[int, ...] | None = None


def first_damping(loss: Loss) -> float:
    return max(1e3, 3e-3 * loss.unit_weight**2)


class Trainer:
    def __init__(
        self,
        points: Points,
        activation: Activation,
        rng: np.random.Generator,
        start: FloatNetwork | None = None,
    ) -> None:
        self.points = points
        self.activation = activation
        self.rng = rng
        self.network = start

    def train(self, shape: tuple[int, ...], to_the_end: bool = False) -> Trained:
        """Grow the network to `shape`, or start afresh if its depth changes, and train.

        Training stops once its pace could not reach the tolerance, unless it is to go `to_the_end`.
        """
        network = self.network
        if network is None or len(network.shape) != len(shape):
            network = empty_network(shape[0], len(shape) - 2, shape[-1], self.activation)
        network = widen(self.points.loss(network), shape[1:-1], self.rng)
        self.points.renew(network)
        loss = self.points.loss(network)
        x, cost, damping = network.parameters, np.inf, first_damping(loss)
        rounds = WORK / (loss.equations * len(x) ** 2 * STEPS_PER_ROUND)
        for left in reversed(range(int(np.clip(rounds, 1, MOST_ROUNDS)))):
            # Single steps gain too unevenly to tell a plateau from a minimum, so whole rounds are compared.
            solution = minimise(loss, x, Stopping(STEPS_PER_ROUND, relative=1e-5), damping=damping)
            x, damping, kept = solution.x, solution.damping, solution.cost / (cost or np.inf)
            network = network.with_parameters(x)
            # The cost is about one for each output at the tolerance.
            hopeless = kept > 0.7 and solution.cost * kept**left > 4 * shape[-1]
            if solution.converged or kept > 0.97 or (hopeless and not to_the_end) or not left:
                break
            self.points.renew(network)
            loss = self.points.loss(network)
            cost = float((loss.residual(x) ** 2).sum())
        if self.activation.periodic:
            for layer in network.layers[:-1]:
                layer[:, -1] -= np.rint(layer[:, -1])  # Whole turns would only widen the accumulators.
        self.network = network
        return Trained(network, loss)
