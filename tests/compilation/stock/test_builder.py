"""Our export through FINN's `build_dataflow`, as docs/finn.md has it, as far as code generation."""

import functools
import json
import logging
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from finn.builder.build_dataflow_config import (
    DataflowBuildConfig,
    VerificationStepType,
    hw_codegen_dataflow_steps,
)
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp

from benchmarks.peers import stock_finn
from benchmarks.streams import stream
from edgepinn.compilation.stock.steps import step_lower
from edgepinn.errors import CompileError, ToolError
from edgepinn.runtime.widths import largest
from tests.compilation.networks import exported, random_deployment, stored

CYCLES = {"pendulum": 8, "heat": 9}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """The graph and FINN's output folder. FINN verifies the streamlined graph on one row."""
    import finn.xsi

    @functools.cache
    def build(name):
        folder = exported(stored(name), tmp_path_factory.mktemp(name))
        row = np.array([[900, -400, 17]])
        np.save(folder / "row.npy", row.astype(np.float32))
        np.save(folder / "accumulators.npy", stored(name).network(row).astype(np.float32))
        with pytest.MonkeyPatch.context() as patch:
            # The builder names Vivado's simulator when imported, and Vivado's version when done.
            patch.setitem(vars(finn.xsi), "SimEngine", object)
            patch.setenv("XILINX_VIVADO", "absent")
            # It also takes over these for good.
            for owner, part in ((sys, "stdout"), (sys, "stderr")):
                patch.setattr(owner, part, getattr(owner, part))
            patch.setattr(logging.root, "handlers", [])
            patch.setattr(logging.root, "level", logging.root.level)
            patch.setattr(logging, "captureWarnings", bool)
            from finn.builder.build_dataflow import build_dataflow_cfg

            settings = DataflowBuildConfig(
                output_dir=folder / "finn",
                board="Pynq-Z1",
                target_fps=100_000_000 // CYCLES[name],
                mvau_wwidth_max=1024,
                inject_steps_before={"step_qonnx_to_finn": ["edgepinn.compilation.stock.steps.step_lower"]},
                steps=hw_codegen_dataflow_steps,
                verify_steps=[VerificationStepType.STREAMLINED_PYTHON],
                verify_input_npy=folder / "row.npy",
                verify_expected_output_npy=folder / "accumulators.npy",
            )
            assert build_dataflow_cfg(folder / "model.onnx", settings) == 0
        return ModelWrapper(str(folder / "finn/intermediate_models/step_hw_codegen.onnx")), folder / "finn"

    return build


@pytest.mark.parametrize("name", CYCLES)
def test_every_layer_is_hardware_at_the_rate_asked(generated, name):
    model, folder = generated(name)
    hidden = len(stored(name).network.layers) - 1
    expected = [*["MVAU_hls", "TableActivation_hls"] * hidden, "MVAU_hls", "ElementwiseAdd_hls"]
    assert [node.op_type for node in model.graph.node] == expected
    assert len(ModelWrapper(str(folder / "intermediate_models/dataflow_parent.onnx")).graph.node) == 1
    performance = json.loads((folder / "report/estimate_network_performance.json").read_text())
    assert performance["max_cycles"] == CYCLES[name]
    assert list(folder.glob("verification_output/*SUCCESS*"))


@pytest.mark.parametrize("name", CYCLES)
def test_the_generated_tables_give_the_integer_reference(generated, c_simulation, name):
    """FINN's HLS library is not installed with it, so its own layers are worked out from the graph."""
    model, network = generated(name)[0], stored(name).network
    tables = c_simulation([getCustomOp(node) for node in model.get_nodes_by_op_type("TableActivation_hls")])
    limit, inputs = largest(network.input_bits), network.shape[0]
    corners = list(product([-limit, -1, 0, 1, limit], repeat=inputs))
    values = rows = np.vstack(
        [corners, np.random.default_rng(0).integers(-limit, limit + 1, (100_000, inputs))]
    )
    for node in model.graph.node:
        if node.name in tables:
            values = tables[node.name](values)
        else:
            operation = {"MVAU_hls": np.matmul, "ElementwiseAdd_hls": np.add}[node.op_type]
            values = operation(values, model.get_initializer(node.input[1]).astype(np.int64))
        kind = getCustomOp(node).get_output_datatype()
        assert kind.min() <= values.min() <= values.max() <= kind.max()
    assert np.array_equal(values, network(rows))


@pytest.mark.parametrize("name", CYCLES)
def test_nothing_generated_uses_the_unit_that_loses_data(generated, name):
    layers = map(getCustomOp, generated(name)[0].graph.node)
    files = [file for layer in layers for file in Path(layer.get_nodeattr("code_gen_dir_ipgen")).iterdir()]
    assert any(b"Matrix_Vector_Activate" in file.read_bytes() for file in files)
    assert not [file for file in files if b"mvu_vvu_axi" in file.read_bytes()]


@pytest.mark.parametrize("style", ["rtl", ""])
def test_settings_that_would_bring_that_unit_back_are_refused(generated, tmp_path, style):
    settings = tmp_path / "layers.json"
    settings.write_text(json.dumps({"Defaults": {}, "MVAU_1": {"preferred_impl_style": style}}))
    model = ModelWrapper(str(generated("pendulum")[1].parent / "model.onnx"))
    with pytest.raises(CompileError, match="MVAU_1 would be FINN's RTL unit"):
        step_lower(model, DataflowBuildConfig(specialize_layers_config_file=settings))


def test_weights_that_finn_would_take_for_binary_are_refused(tmp_path):
    deployment = random_deployment(0, (2, 2, 1))
    deployment.network.layers[1].weights[:] = [0, 1]
    model = ModelWrapper(str(exported(deployment, tmp_path) / "model.onnx"))
    with pytest.raises(CompileError, match=r"MVAU_1.*all 0 or 1"):
        step_lower(model, DataflowBuildConfig())


def test_finns_estimate_counts_the_tables(generated):
    """Four lanes share two copies of 4,096 entries of 10 bits, and a BRAM18 holds 4,096 of 4."""
    resources = json.loads((generated("pendulum")[1] / "report/estimate_layer_resources.json").read_text())
    assert resources["TableActivation_hls_0"]["BRAM_18K"] == 6


def test_that_unit_does_overflow_under_back_pressure(program, tmp_path):
    """When a release of FINN mends this, the step may leave the choice to FINN."""
    program("verilator")
    network = random_deployment(0, (2, 2, 1)).network
    design = stock_finn.design(network, 2, tmp_path / "finn", mended=False)
    assert stream(design, network, stock_finn.lanes(network)).wrong_rows == 0
    with pytest.raises(ToolError, match="Overflowing output queue"):
        stream(design, network, stock_finn.lanes(network), ready=0.03)
