"""How the RTL pipelines a layer, and the cycles that follow from that."""

from collections.abc import Sequence

from edgepinn.runtime.built_layer import BuiltLayer

RUN = 4
"""The DSP adders that a sum passes in one cycle: 5.6 ns by yosys's figures, where five would take 6.9."""


def chain(layer: BuiltLayer) -> int:
    """The products that one cascade of DSPs adds up. Joining cascades takes a cycle, so a third run is as quick."""
    return layer.simd if layer.simd <= 3 * RUN else 2 * RUN


def chains(layer: BuiltLayer) -> int:
    return -(-layer.simd // chain(layer))


def phase_bits(layer: BuiltLayer) -> int:
    """Of the phases that reach the layer's table: a tanh needs them whole, to see whether they saturate."""
    activation = layer.activation
    if activation is None:
        return 0
    lowest = activation.highest_shift - (layer.choices - 1) * (layer.headroom + 1)
    return max(activation.phase_bits, 0 if activation.wraps else layer.sum_bits - lowest)


def cycles(layer: BuiltLayer) -> int:
    """From a whole row going in to a whole row coming out."""
    summing = 1 + -(-chain(layer) // RUN) + (chains(layer) > 1)
    folding = (layer.steps + 1) * (layer.steps > 1) + (layer.synapse_folds > 1) + (layer.neuron_folds > 1)
    return summing + folding + 2 * (layer.choices > 1) + 2 * (layer.activation is not None)


def latency(layers: Sequence[BuiltLayer]) -> int:
    """The inputs' saturation takes the first cycle."""
    return 1 + sum(map(cycles, layers))
