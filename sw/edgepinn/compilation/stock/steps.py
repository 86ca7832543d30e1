"""The step to inject before FINN's first, for `build_dataflow` to take our export."""

import json
from pathlib import Path

import numpy as np
from finn.builder.build_dataflow_config import DataflowBuildConfig
from finn.transformation.fpgadataflow.convert_to_hw.elementwise_binary_operation import (
    InferElementwiseBinaryOperation,
)
from finn.transformation.fpgadataflow.set_folding import divisors
from finn.transformation.general import ApplyConfig
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.general import GiveUniqueNodeNames

from edgepinn.compilation.lowering import lower
from edgepinn.compilation.stock import table_hls  # noqa: F401 (it registers the back end)
from edgepinn.errors import CompileError

OUTPUT_SCALE = "edgepinn.output_scale"


def step_lower(model: ModelWrapper, cfg: DataflowBuildConfig) -> ModelWrapper:
    """From QONNX to layers that take the network's integer inputs and give its last accumulators."""
    model = _without_output_scale(lower(model)).transform(InferElementwiseBinaryOperation())
    model = model.transform(GiveUniqueNodeNames())
    _choose_hls(model, cfg.specialize_layers_config_file)
    if cfg.minimize_bit_width:
        _refuse_binary_weights(model)
    if cycles := cfg._resolve_cycles_per_frame():
        _fold_tables(model, cycles)
    return model


def _without_output_scale(model: ModelWrapper) -> ModelWrapper:
    """FINN would build a floating-point multiplier for it."""
    scaling = model.graph.node.pop()
    model.set_metadata_prop(
        OUTPUT_SCALE, json.dumps(model.get_initializer(scaling.input[1]).ravel().tolist())
    )
    unscaled, output = scaling.input[0], model.graph.output[0].name
    model.set_tensor_datatype(output, model.get_tensor_datatype(unscaled))
    model.graph.node[-1].output[0] = output
    return model


def _choose_hls(model: ModelWrapper, settings: Path | None) -> None:
    """Left to itself, FINN takes its RTL matrix-vector unit, whose output queue overflows under back-pressure."""
    for node in model.graph.node:
        getCustomOp(node).set_nodeattr("preferred_impl_style", "hls")
    if settings is None:
        return
    for node in model.transform(ApplyConfig(settings)).get_nodes_by_op_type("MVAU"):
        if getCustomOp(node).get_nodeattr("preferred_impl_style") != "hls":
            raise CompileError(
                f"{settings}: {node.name} would be FINN's RTL unit, which corrupts results when its output "
                'stalls; set its preferred_impl_style to "hls", or use `edgepinn compile` for RTL'
            )


def _refuse_binary_weights(model: ModelWrapper) -> None:
    """FINN would narrow them to a type for which it then has no code."""
    for node in model.get_nodes_by_op_type("MVAU"):
        if np.isin(model.get_initializer(node.input[1]), (0, 1)).all():
            raise CompileError(
                f"{node.name}: FINN cannot build weights that are all 0 or 1 in one bit; "
                "set minimize_bit_width to false, or use `edgepinn compile`"
            )


def _fold_tables(model: ModelWrapper, cycles: int) -> None:
    """FINN's folding skips a layer that is not its own, and would then slow the others to that one's pace."""
    for layer in map(getCustomOp, model.get_nodes_by_op_type("TableActivation")):
        channels = layer.get_nodeattr("NumChannels")
        layer.set_nodeattr("PE", min(pe for pe in divisors(channels) if channels <= pe * cycles))
