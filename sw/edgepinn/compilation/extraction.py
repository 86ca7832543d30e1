"""The network within a QONNX file: from its first quantizer to its last accumulators, for one row."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.util.cleanup import cleanup_model

from edgepinn.errors import CompileError
from edgepinn.quantization.graph import ACCUMULATORS, QUANT
from edgepinn.runtime.files import FORMAT_VERSION

SUPPORTED = (
    "the accelerator takes a signed input quantizer and then linear layers, with one QuantSine or QuantTanh "
    "and no other quantizer between each two, exported by `export_qonnx(..., dynamo=False)`"
)
_LINEAR = ("Gemm", "MatMul", "Transpose", "Add", "Sub", "Mul", "Div", "BatchNormalization")
_LOOKUP = ("Floor", "Clip", "Cast", "Mod", "Gather")
_OPERATORS = {*(("", name) for name in (*_LINEAR, *_LOOKUP, "Constant", "Identity")), QUANT}


def read_model(path: Path) -> ModelWrapper:
    try:
        proto = onnx.load(path, format="protobuf", load_external_data=False)
    except OSError as error:
        raise CompileError(f"cannot be read ({error.strerror}); give a run or a QONNX file") from None
    except DecodeError:
        proto = onnx.ModelProto()
    if not (proto.graph.node and proto.graph.input and proto.graph.output):
        raise CompileError("this is not an ONNX model; give a run, or a file that `export_qonnx` wrote")
    constants = [a.t for node in proto.graph.node for a in node.attribute] + list(proto.graph.initializer)
    if any(tensor.external_data for tensor in constants):
        raise CompileError("its weights are in other files; save it as one file")
    return ModelWrapper(proto)


def is_our_export(model: ModelWrapper) -> bool:
    version = model.get_metadata_prop("edgepinn.format_version")
    if version is not None and int(version) > FORMAT_VERSION:
        raise CompileError(
            f"format {version} is later than the {FORMAT_VERSION} that this edgepinn reads; upgrade edgepinn"
        )
    return version is not None


def extract_network(model: ModelWrapper) -> ModelWrapper:
    """Our own export loses its SI steps. A user's must be a network and nothing else."""
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    inputs = [tensor for tensor in graph.input if tensor.name not in constants]
    dimensions = inputs[0].type.tensor_type.shape.dim if len(inputs) == 1 else []
    if len(dimensions) != 2:
        raise CompileError("the model must have one input, of shape (rows, inputs)")
    start, end = inputs[0].name, graph.output[0].name
    if is_our_export(model):
        quantized = (node.input[0] for node in graph.node if node.op_type == "Quant")
        start, end = next((name for name in quantized if name not in constants), start), ACCUMULATORS
    elif len(graph.output) > 1:
        raise CompileError("the model must have one output; join them in its last layer")

    needed, nodes = {end}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output) - {start}:
            if (node.domain, node.op_type) not in _OPERATORS:
                raise CompileError(f"there is no hardware for its {node.op_type!r} node; {SUPPORTED}")
            needed.update(node.input)
            nodes.append(node)
    network = onnx.helper.make_graph(
        nodes[::-1],
        "network",
        [onnx.helper.make_tensor_value_info(start, onnx.TensorProto.FLOAT, (1, dimensions[1].dim_value))],
        [onnx.helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, None)],
        [tensor for tensor in graph.initializer if tensor.name in needed],
    )
    proto = onnx.helper.make_model(
        network, opset_imports=model.model.opset_import, ir_version=model.model.ir_version
    )
    return cleanup_model(ModelWrapper(proto))
