"""The pass that turns what streamlining leaves after each MatMul, a scale and an offset, into integers."""

import numpy as np
from onnx import NodeProto, helper
from qonnx.core.datatype import DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.base import Transformation

from edgepinn.arrays import Floats
from edgepinn.compilation.extraction import SUPPORTED
from edgepinn.compilation.recognition import chain, constant, replace
from edgepinn.errors import CompileError
from edgepinn.quantization.rounding import LEAST_SPAN
from edgepinn.runtime.built_layer import NARROW_PORT
from edgepinn.runtime.widths import largest

RESCALED_BITS = NARROW_PORT
"""Of weights that take in a scale which no shift can stand for."""
LEAST_PRODUCT_BITS = 18
"""Of a last layer whose bias is not a whole number of counts: its weights gain zeros, so that little is rounded off."""


class AbsorbScales(Transformation):
    """A hidden layer's scale and offset become its table's shifts and bias; the last layer's, an Add of integers
    and then a Mul. Whatever is not such a chain of layers is refused."""

    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        tensor, end = model.graph.input[0].name, model.graph.output[0].name
        while True:
            nodes = chain(model, tensor, ("MatMul", "Mul", "Add", "TableActivation"))
            if not nodes or nodes[0].op_type != "MatMul" or nodes[0].input[0] != tensor:
                raise _unsupported(model, tensor)
            tensor = nodes[-1].output[0]
            if nodes[-1].op_type == "TableActivation":
                _absorb_into_table(model, nodes[:-1], nodes[-1])
            elif tensor == end:
                _absorb_into_output(model, nodes)
                return model, False
            else:
                raise _unsupported(model, tensor)


def _unsupported(model: ModelWrapper, tensor: str) -> CompileError:
    for scaling in chain(model, tensor, ("Mul",)):
        tensor = scaling.output[0]
    found = " and a ".join(node.op_type for node in model.find_consumers(tensor))
    problem = f"a {found} stands where it has no hardware" if found else "it does not end in a linear layer"
    return CompileError(f"{problem}; {SUPPORTED}")


def _affine(model: ModelWrapper, nodes: list[NodeProto]) -> tuple[Floats, Floats, Floats]:
    """The weights (inputs, neurons), and each neuron's scale and offset."""
    values = {node.op_type: model.get_initializer(node.input[1]) for node in nodes}
    if not all(value is not None and np.isfinite(value).all() for value in values.values()):
        raise CompileError("a layer's weights, scale and bias must be finite constants; train it again")
    weights = values["MatMul"].astype(np.float64)
    zeros = np.zeros(weights.shape[1])
    return weights, zeros + np.ravel(values.get("Mul", 1)), zeros + np.ravel(values.get("Add", 0))


def _absorb_into_table(model: ModelWrapper, nodes: list[NodeProto], activation: NodeProto) -> None:
    matmul, op = nodes[0], getCustomOp(activation)
    weights, scale, offset = _affine(model, nodes)
    mantissas, exponents = np.frexp(scale)
    shifts = 1 - exponents
    # A bias's fraction cannot reach a phase that drops bits, so rounding it down changes nothing.
    whole = (shifts >= 0) | (np.ldexp(offset, shifts) % 1 == 0)
    if not (_is_integer(model, matmul) and (mantissas == 0.5).all() and whole.all()):
        operand_bits = model.get_tensor_datatype(matmul.input[0]).bitwidth()
        least = np.ldexp(LEAST_SPAN, op.get_nodeattr("phase_bits") - operand_bits + 1)
        shifts[:] = np.floor(np.log2(largest(RESCALED_BITS) / max(np.abs(weights * scale).max(), least)))
        _set_weights(model, matmul, np.ldexp(weights * scale, shifts), RESCALED_BITS)
    op.set_nodeattr("bias", [int(bias) for bias in np.floor(np.ldexp(offset, shifts))])
    op.set_nodeattr("shifts", shifts.tolist())
    _make_narrow(model, matmul)
    activation.input[0] = matmul.output[0]
    for node in nodes[1:]:
        model.graph.node.remove(node)


def _absorb_into_output(model: ModelWrapper, nodes: list[NodeProto]) -> None:
    matmul = nodes[0]
    weights, scale, offset = _affine(model, nodes)
    if not (_is_integer(model, matmul) and (scale > 0).all()):
        real = weights * scale
        scale = np.full_like(scale, (np.abs(real).max() or 1.0) / largest(RESCALED_BITS))
        _set_weights(model, matmul, real / scale, RESCALED_BITS)
    elif (offset / scale % 1).any():
        operand_bits, bits = (model.get_tensor_datatype(name).bitwidth() for name in matmul.input)
        zeros = max(0, LEAST_PRODUCT_BITS - operand_bits - bits)
        scale = np.ldexp(scale, -zeros)
        _set_weights(model, matmul, np.ldexp(weights, zeros), bits + zeros)
    _make_narrow(model, matmul)
    bias = constant(model, np.rint(offset / scale))
    model.set_tensor_datatype(bias, DataType.get_smallest_possible(-np.abs(offset / scale).max() // 1 - 2))
    sums, biased = (f"{nodes[-1].output[0]}_{name}" for name in ("sums", "biased"))
    tail = [
        helper.make_node("MatMul", matmul.input, [sums]),
        helper.make_node("Add", [sums, bias], [biased]),
        helper.make_node("Mul", [biased, constant(model, scale)], nodes[-1].output),
    ]
    replace(model, nodes, tail)


def _is_integer(model: ModelWrapper, matmul: NodeProto) -> bool:
    return model.get_tensor_datatype(matmul.input[1]).is_integer()


def _set_weights(model: ModelWrapper, matmul: NodeProto, weights: Floats, bits: int) -> None:
    model.set_initializer(matmul.input[1], np.rint(weights).astype(np.float32))
    model.set_tensor_datatype(matmul.input[1], DataType[f"INT{bits}"])


def _make_narrow(model: ModelWrapper, matmul: NodeProto) -> None:
    """Weights that are unsigned, or that use their type's most negative value, get one more bit."""
    weights = model.get_initializer(matmul.input[1])
    declared = model.get_tensor_datatype(matmul.input[1]).bitwidth()
    _set_weights(model, matmul, weights, max(declared, int(np.abs(weights).max()).bit_length() + 1))
