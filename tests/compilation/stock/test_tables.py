"""The HLS tables, C-simulated, against the integer reference."""

import numpy as np
import pytest
from onnx import helper

from edgepinn.compilation.stock.table_hls import TableActivation_hls
from edgepinn.errors import CompileError
from edgepinn.runtime import Layer
from edgepinn.runtime.tables import TABLES

ROWS = 3000


def random_layer(seed, folder, **given):
    """Shifts run from gaining zeros to dropping every bit, and most leave a phase about the table's size."""
    rng = np.random.default_rng(seed)
    pe, folds, input_bits, phase_bits = (
        int(rng.integers(*ends)) for ends in [(1, 7), (1, 5), (4, 40), (4, 13)]
    )
    shifts = input_bits - phase_bits + rng.integers(-3, 2, pe * folds)
    shifts[::5] = rng.choice([-6, 0, input_bits + 9], len(shifts[::5]))
    attributes = {
        "function": ("sine", "tanh")[seed % 2],
        "phase_bits": phase_bits,
        "NumChannels": pe * folds,
        "PE": pe,
        "bias": rng.integers(-(2 ** (input_bits - 1)), 2 ** (input_bits - 1), pe * folds).tolist(),
        "shifts": shifts.tolist(),
        "inputDataType": f"{'U' * (seed % 3 == 0)}INT{input_bits}",
        "outputDataType": f"INT{rng.integers(2, 25)}",
        "numInputVectors": [int(rng.integers(1, 4))],
        "code_gen_dir_ipgen": str(folder),
    }
    node = helper.make_node("TableActivation_hls", ["x"], ["y"], f"table_{seed}", **attributes | given)
    layer = TableActivation_hls(node)
    folder.mkdir(exist_ok=True)
    layer.code_generation_ipgen(None, "xc7z020clg400-1", 10)
    return layer


def reference(layer, values):
    channels, bits = values.shape[1], layer.get_output_datatype().bitwidth()
    table = TABLES[layer.get_nodeattr("function")].sampled(layer.get_nodeattr("phase_bits"), bits)
    return Layer(np.eye(channels, dtype=np.int64), layer.bias, 2, table, layer.shifts)(values)


def test_random_shapes_widths_and_foldings(c_simulation, tmp_path):
    layers = [random_layer(seed, tmp_path / str(seed)) for seed in range(12)]
    simulated, rng = c_simulation(layers, "-O0"), np.random.default_rng(0)
    for layer in layers:
        kind = layer.get_input_datatype()
        least, most = int(kind.min()), int(kind.max())
        values = rng.integers(least, most + 1, (ROWS, len(layer.bias)))
        # The ends of the inputs, and either side of every quarter of the table.
        quarters = np.arange(-4, 5)[:, None] * 2.0 ** (layer.table.phase_bits - 2 + layer.shifts) - layer.bias
        corners = np.vstack([np.full((2, len(layer.bias)), [[least], [most]]), quarters, quarters - 1])
        values[: len(corners)] = np.clip(corners, least, most)
        assert np.array_equal(simulated[layer.onnx_node.name](values), reference(layer, values)), (
            layer.onnx_node
        )


def test_a_folding_that_does_not_divide_the_layer_is_refused(tmp_path):
    with pytest.raises(CompileError, match="PE is 97; in the folding, give a divisor of"):
        random_layer(0, tmp_path, PE=97)
