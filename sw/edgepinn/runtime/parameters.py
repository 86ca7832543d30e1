"""A network's weights, biases and shifts, as the words that the accelerator stores."""

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.runtime.build import Build
from edgepinn.runtime.built_layer import BuiltLayer
from edgepinn.runtime.network import IntegerNetwork, Layer


def parameter_words(build: Build, network: IntegerNetwork) -> list[int]:
    """In the order of a reload, for a network that fits the build."""
    words = np.zeros(build.words, dtype=np.int64)
    for built, layer, first in zip(build.layers, network.layers, build.first_words, strict=False):
        held = stores(built, layer)
        words[first : first + built.stores * built.span].reshape(built.stores, -1)[:, : built.steps] = held
    return words.tolist()


def stores(built: BuiltLayer, layer: Layer) -> Ints:
    """(stores, steps), without signs. A step is a neuron fold and, counting faster, a synapse fold."""
    choice = left = np.zeros(built.outputs, dtype=np.int64)
    if built.activation:
        choice, left = np.divmod(built.activation.highest_shift - layer.shifts, built.headroom + 1)
    neurons, folds = built.neuron_folds * built.pe, built.synapse_folds
    weights = np.zeros((neurons, folds * built.simd), dtype=np.int64)
    weights[: built.outputs, : built.inputs] = (layer.weights << left[:, None]) % (1 << built.stored_bits)
    bias = np.zeros((neurons, folds, 1), dtype=np.int64)
    bias[: built.outputs, 0, 0] = (layer.bias << left) % (1 << built.sum_bits)
    terms = np.concatenate([weights.reshape(neurons, folds, built.simd), bias], axis=2)
    held = (
        terms.reshape(built.neuron_folds, built.pe, folds, -1).transpose(1, 3, 0, 2).reshape(-1, built.steps)
    )
    if built.choices == 1:
        return held
    choices = np.zeros((built.steps, built.pe), dtype=np.int64)
    choices.flat[: built.outputs] = choice
    return np.vstack([held, choices.T])
