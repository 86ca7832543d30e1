"""A second way to a shape: train a wider network, and remove whole neurons.

Each neuron that goes is the one whose outgoing weights cost least to zero, once all other weights have made up
for them to second order. That is Hassibi and Stork's optimal brain surgeon, for a group of weights.
"""

import math
from dataclasses import replace

import numpy as np

from edgepinn.fitting.solver import Stopping, minimise
from edgepinn.quantization.loss import Loss
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.target import Shape, multiplications
from edgepinn.quantization.training import Points, Trained, Trainer, first_damping

MOST_MULTIPLICATIONS = 2000
"""Of the wider network, whose Jacobian then takes under 400 MB."""
HEALING = Stopping(iterations=5, relative=1e-3)
DAMPING = 1e-5
"""Of the loss's unit weight, squared. It keeps the correction within reach of the tangent."""


def wider_shape(shape: Shape, share: float) -> Shape:
    """From which removing that share of each hidden layer leaves `shape`; less where memory would not allow it."""
    hidden = np.array([math.ceil(width / (1 - share) - 1e-9) for width in shape[1:-1]]).clip(
        max=MOST_MULTIPLICATIONS
    )
    while (
        multiplications(wider := (shape[0], *hidden.tolist(), shape[-1])) > MOST_MULTIPLICATIONS
        and wider != shape
    ):
        hidden = np.maximum(hidden - 1, shape[1:-1])
    return wider


def pruned(network: FloatNetwork, wider: Shape, points: Points, rng: np.random.Generator) -> Trained:
    """The network is grown to `wider`, and cut back to its own shape."""
    trainer, shape = Trainer(points, network.activation, rng, network), network.shape
    network = trainer.train(wider, to_the_end=True).network
    while network.shape != shape:
        network = without_a_neuron(points.loss(network), int(np.argmax(np.subtract(network.shape, shape))))
        loss = points.loss(network)
        network = network.with_parameters(
            minimise(loss, network.parameters, HEALING, damping=first_damping(loss)).x
        )
    trainer.network = network
    return replace(trainer.train(shape, to_the_end=True), pruned_from=wider)


def without_a_neuron(loss: Loss, depth: int) -> FloatNetwork:
    """The loss's network, less the neuron that it misses least of those in `shape[depth]`."""
    network, x = loss.network, loss.network.parameters
    inverse = np.linalg.inv(loss.tangent(x).normal + DAMPING * loss.unit_weight**2 * np.eye(len(x)))
    outgoing = network.with_parameters(np.arange(len(x), dtype=float)).layers[depth][:, :-1].T.astype(int)
    pulls = np.array([np.linalg.solve(inverse[np.ix_(places, places)], x[places]) for places in outgoing])
    neuron = int((pulls * x[outgoing]).sum(axis=1).argmin())
    layers = list(network.with_parameters(x - inverse[:, outgoing[neuron]] @ pulls[neuron]).layers)
    layers[depth - 1] = np.delete(layers[depth - 1], neuron, axis=0)
    layers[depth] = np.delete(layers[depth], neuron, axis=1)
    return replace(network, layers=tuple(layers))
