"""FINN's sized graph, read as the integer network that the hardware computes."""

from dataclasses import dataclass

import numpy as np
from finn.transformation.fpgadataflow.minimize_accumulator_width import MinimizeAccumulatorWidth
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp

from edgepinn.arrays import Floats
from edgepinn.compilation.lowering import lower
from edgepinn.errors import CompileError
from edgepinn.runtime import Deployment, IntegerNetwork, Layer


@dataclass(frozen=True, eq=False)
class Dataflow:
    network: IntegerNetwork
    accumulator_bits: tuple[int, ...]
    """FINN's, for each layer: enough for any weights of its type, before the bias."""
    output_scales: Floats

    def check_against(self, deployment: Deployment) -> None:
        """The graph holds biases as float32, so beyond 2^24 only the deployment file has their last bits."""
        if _content(self.network) != _content(deployment.network):
            raise CompileError(
                "it is not the network of the deployment file beside it; run `edgepinn quantize` again"
            )


def dataflow_of(model: ModelWrapper) -> Dataflow:
    model = lower(model).transform(MinimizeAccumulatorWidth(datatype_only=True))
    layers, widths = [], []
    *nodes, scale = model.graph.node
    for matrix, after in zip(nodes[::2], nodes[1::2], strict=True):
        op = getCustomOp(matrix)
        weights, bits = (
            model.get_initializer(matrix.input[1]).T.astype(np.int64),
            op.get_input_datatype(1).bitwidth(),
        )
        widths.append(op.get_accumulator_datatype().bitwidth())
        if after.op_type == "Add":
            layers.append(Layer(weights, model.get_initializer(after.input[1]).astype(np.int64), bits))
        else:
            activation = getCustomOp(after)
            layers.append(Layer(weights, activation.bias, bits, activation.table, activation.shifts))
    network = IntegerNetwork(model.get_tensor_datatype(model.graph.input[0].name).bitwidth(), tuple(layers))
    return Dataflow(network, tuple(widths), model.get_initializer(scale.input[1]).astype(np.float64))


def _content(network: IntegerNetwork) -> list[object]:
    return [
        (
            bits,
            layer.weight_bits,
            layer.weights.tolist(),
            layer.bias.astype(np.float32).tolist(),
            layer.shifts.tolist(),
            layer.table and (layer.table.function, layer.table.entries.tolist()),
        )
        for layer, bits in zip(network.layers, network.operand_bits, strict=True)
    ]
