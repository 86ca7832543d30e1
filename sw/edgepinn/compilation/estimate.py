"""The resources that the RTL will take, counted part by part as yosys maps it to the 7 series."""

from collections.abc import Sequence

from edgepinn.compilation import pipeline
from edgepinn.compilation.resources import Resources
from edgepinn.runtime.built_layer import BuiltLayer
from edgepinn.runtime.engine import TERM_LANES

# Yosys gives a memory the cheapest primitives. These are its costs, from xilinx/brams_xc4v.txt and lutrams_xc5v.txt.
_BLOCK_COST, _MUX_COST = 128.5, 0.5
_BLOCK_WIDTHS = {16384: 1, 8192: 2, 4096: 4, 2048: 9, 1024: 18}
"""Of a BRAM18, by its depth. With one reader it can also be 36 bits wide."""
_DECODER_LUTS = 1.3
"""For each store's write enable, as yosys shares the comparisons among them."""


def shell_estimate(layers: Sequence[BuiltLayer], controls: int = 0) -> Resources:
    """The buses, the control registers, the inputs' saturation, the skid buffer, and any rollout engine."""
    inputs, outputs = layers[0].inputs * layers[0].operand_bits, layers[-1].outputs * layers[-1].sum_bits
    word_bits = max(layer.sum_bits for layer in layers)
    flip_flops = 35 + min(word_bits, 32) + word_bits + outputs + inputs * (layers[0].steps > 1)
    shell = Resources(50 + round(1.45 * inputs) + outputs, flip_flops)
    return shell + _engine(layers[-1].outputs, controls) if controls else shell


def _engine(states: int, controls: int) -> Resources:
    """Each state and control has a DSP of its own and one in each lane of the cost, which has two more."""
    fixed = Resources(3850, 2800, 2 * TERM_LANES)
    return (
        fixed + Resources(450, 310, 1 + TERM_LANES) * states + Resources(850, 430, 1 + TERM_LANES) * controls
    )


def layer_estimate(layer: BuiltLayer) -> Resources:
    """A register that feeds a DSP and nothing else moves into it, and is not counted."""
    chains, accumulates = pipeline.chains(layer), layer.synapse_folds > 1
    neuron = (
        _store(layer.span, layer.stored_bits) * layer.simd
        + _store(layer.span, layer.sum_bits)
        + Resources(chains - 1 + accumulates, (chains > 1) + accumulates) * layer.sum_bits
        + Resources(dsps=layer.simd)
    )
    marks = Resources(round(_DECODER_LUTS * layer.stores), 3 * (pipeline.cycles(layer) - layer.steps))
    return neuron * layer.pe + marks + _folding(layer) + _activation(layer)


def _folding(layer: BuiltLayer) -> Resources:
    """The row as it is held, the choice of its fold, the counters, and the row that leaves."""
    if layer.steps == 1:
        return Resources()
    counters, row = layer.steps.bit_length(), layer.inputs * layer.operand_bits
    choosing = layer.simd * layer.operand_bits * _mux_luts(layer.synapse_folds)
    leaving = layer.outputs * (layer.activation.bits if layer.activation else layer.sum_bits)
    return Resources(choosing + 3 * counters, row + leaving * (layer.neuron_folds > 1) + 3 * counters)


def _activation(layer: BuiltLayer) -> Resources:
    activation = layer.activation
    if activation is None:
        return Resources()
    entry_bits, phase_bits = activation.bits - 1, pipeline.phase_bits(layer)
    blocks, banks = _table_blocks(1 << activation.address_bits, entry_bits)
    saturation = (phase_bits - activation.phase_bits) // 2
    # The LUT that negates an entry's bit can also choose between two banks.
    luts = activation.address_bits + saturation + entry_bits * _mux_luts(banks + 1)
    neuron = Resources(luts, 1 + activation.bits)
    if layer.choices > 1:
        neuron += Resources(phase_bits * _mux_luts(layer.choices), 2 * phase_bits)
        neuron += _store(layer.span, (layer.choices - 1).bit_length())
    return neuron * layer.pe + Resources(bram18=blocks * _ceil(layer.pe, 2))


def _table_blocks(depth: int, bits: int) -> tuple[int, int]:
    """The BRAM18s of a table, and the banks that its depth is cut into, which lie side by side in them."""
    options = []
    for joined in (1, 2):
        for block_depth, width in _BLOCK_WIDTHS.items():
            banks = _ceil(depth, joined * block_depth)
            blocks = joined * _ceil(banks * bits, width)
            options.append((blocks * _BLOCK_COST + 2 * (banks - 1) * bits * _MUX_COST, blocks, banks))
    return min(options)[1:]


def _store(depth: int, bits: int) -> Resources:
    if depth == 1:
        return Resources(flip_flops=bits)
    banks, width = _ceil(depth, 64), 6 if depth <= 32 else 3  # Of a RAM32M or a RAM64M, each four LUTs.
    cells = _ceil(bits, width)
    blocks = min(_ceil(depth, deep) * _ceil(bits, wide) for deep, wide in (_BLOCK_WIDTHS | {512: 36}).items())
    if banks * (cells + 7 * bits / width) + (banks - 1) * bits * _MUX_COST > blocks * _BLOCK_COST:
        return Resources(bram18=blocks)
    return Resources(4 * banks * cells + bits * _mux_luts(banks), bits)


def _mux_luts(ways: int) -> int:
    """A LUT6 chooses among four."""
    return _ceil(ways - 1, 3)


def _ceil(count: int, each: int) -> int:
    return -(-count // each)
