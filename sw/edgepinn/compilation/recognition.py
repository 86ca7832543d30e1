"""Passes that find the integers in a Brevitas export, before FINN converts the rest."""

import numpy as np
from onnx import NodeProto, helper
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.base import Transformation

from edgepinn.compilation.extraction import SUPPORTED
from edgepinn.compilation.table_op import DOMAIN
from edgepinn.errors import CompileError
from edgepinn.runtime.tables import TABLES
from edgepinn.runtime.widths import MOST_BITS

_LOOKUPS = {
    "sine": ("Floor", "Cast", "Mod", "Gather", "Quant"),
    "tanh": ("Floor", "Clip", "Add", "Cast", "Gather", "Quant"),
}


def chain(model: ModelWrapper, tensor: str, op_types: tuple[str, ...]) -> list[NodeProto]:
    """Those of `op_types` that follow the tensor in that order, with no fork."""
    nodes = []
    for op_type in op_types:
        consumers = model.find_consumers(tensor)
        if [node.op_type for node in consumers] == [op_type]:
            nodes += consumers
            tensor = consumers[0].output[0]
    return nodes


def replace(model: ModelWrapper, old: list[NodeProto], new: list[NodeProto]) -> None:
    place = model.get_node_index(old[0])
    for node in old:
        model.graph.node.remove(node)
    for node in reversed(new):
        model.graph.node.insert(place, node)


def constant(model: ModelWrapper, value: np.ndarray | float) -> str:
    name = model.make_new_valueinfo_name()
    model.set_initializer(name, np.asarray(value, dtype=np.float32))
    return name


def quantizer(model: ModelWrapper, node: NodeProto) -> tuple[float, int]:
    """The step and the bits of an activation's Quant node."""
    step, zero, bits = (model.get_initializer(name) for name in node.input[1:])
    op = getCustomOp(node)
    plain = op.get_nodeattr("signed") and op.get_nodeattr("rounding_mode").upper() in ("ROUND", "HALF_EVEN")
    if not plain or step.size != 1 or zero.any() or not 2 <= bits.item() <= MOST_BITS:
        raise CompileError(
            f"an activation's quantizer must be signed, of 2 to {MOST_BITS} bits, with one scale and no zero "
            "point, and round to nearest, as QuantIdentity does by default"
        )
    return step.item(), int(bits.item())


class MakeInputInteger(Transformation):
    """The hardware is given the input quantizer's integers, so only its step stays, as a Mul."""

    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        name = model.graph.input[0].name
        nodes = chain(model, name, ("Quant",))
        if not nodes:
            raise CompileError(f"the input does not go straight into a quantizer; {SUPPORTED}")
        step, bits = quantizer(model, nodes[0])
        replace(model, nodes, [helper.make_node("Mul", [name, constant(model, step)], nodes[0].output)])
        model.set_tensor_datatype(name, DataType[f"INT{bits}"])
        return model, False


class InferTableActivation(Transformation):
    """Each QuantSine or QuantTanh becomes a TableActivation, as yet with no bias or shift, and a Mul."""

    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        for floor in model.get_nodes_by_op_type("Floor"):
            for function, op_types in _LOOKUPS.items():
                nodes = chain(model, floor.input[0], op_types)
                if len(nodes) == len(op_types):
                    _replace_lookup(model, function, nodes)
                    return model, True
        return model, False


def _replace_lookup(model: ModelWrapper, function: str, nodes: list[NodeProto]) -> None:
    floor, *addressing, gather, quant = nodes
    step, bits = quantizer(model, quant)
    values = model.get_initializer(gather.input[0])
    phases = len(values)
    phase_bits = phases.bit_length() - 1
    limits = [model.get_initializer(name).item() for node in addressing for name in node.input[1:]]
    expected = [phases] if function == "sine" else [-phases / 2, phases / 2 - 1, phases / 2]
    table = TABLES[function].sampled(phase_bits, bits)
    if limits != expected or not np.array_equal(values, table.unfolded * step):
        raise CompileError(
            f"a look-up table is not edgepinn's {function}; use QuantSine or QuantTanh as they are"
        )
    rows, channels = model.get_tensor_shape(floor.input[0])
    counts = model.make_new_valueinfo_name()
    model.set_tensor_shape(counts, (rows, channels))
    layer = helper.make_node(
        "TableActivation",
        floor.input,
        [counts],
        domain=DOMAIN,
        backend="fpgadataflow",
        function=function,
        phase_bits=phase_bits,
        NumChannels=channels,
        bias=[0] * channels,
        shifts=[0] * channels,
        inputDataType="FLOAT32",
        outputDataType=f"INT{bits}",
    )
    replace(model, nodes, [layer, helper.make_node("Mul", [counts, constant(model, step)], quant.output)])
