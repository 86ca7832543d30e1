"""Builds and rows for the driver's tests, made without the compiler, which the board's environment lacks."""

import numpy as np

from edgepinn.runtime.build import Build
from edgepinn.runtime.built_layer import BuiltActivation, BuiltLayer


def build_for(network, seed=0):
    """Folded at random, with room for a refit."""
    rng, layers = np.random.default_rng(seed), []
    for layer, bits in zip(network.layers, network.operand_bits, strict=True):
        activation, (outputs, inputs) = None, layer.weights.shape
        if table := layer.table:
            finest = layer.weight_bits + bits + 3 - table.phase_bits
            activation = BuiltActivation(table.function, table.phase_bits, table.bits, finest - 19, finest)
        pe, simd = (int(rng.integers(1, size + 1)) for size in (outputs, inputs))
        sums = layer.weight_bits + bits + 8
        layers.append(BuiltLayer(inputs, outputs, bits, layer.weight_bits, sums, activation, pe, simd))
    return Build(tuple(layers), latency=1, estimate={})


def rows_for(deployment, count):
    """A tenth of each input's values are out of its range."""
    lower, upper = np.array([(port.lower, port.upper) for port in deployment.inputs]).T
    return lower + (upper - lower) * np.random.default_rng(0).uniform(-0.05, 1.05, (count, len(lower)))
