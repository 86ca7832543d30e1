"""The Brevitas model as QONNX: standard ONNX operators and Quant, with its ports in the metadata."""

import json
import warnings
from pathlib import Path

import onnx
import torch
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.transformation.general import GiveReadableTensorNames, GiveUniqueNodeNames, RemoveStaticGraphInputs
from qonnx.transformation.infer_shapes import InferShapes

from edgepinn.quantization.brevitas_model import DeployedModel
from edgepinn.quantization.graph import ACCUMULATORS, FLAGS, INPUTS, OUTPUTS, graph_digest
from edgepinn.runtime import Deployment
from edgepinn.runtime.files import FORMAT_VERSION, ONNX_FILE, describe, digest

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "fast_hadamard_transform")  # For a Brevitas feature that we never use.
    from brevitas.export import export_qonnx

OPSET = 13


def export(model: DeployedModel, deployment: Deployment, folder: Path) -> None:
    """Write the graph for a batch of one row, which is what FINN takes."""
    proto = export_qonnx(
        model,
        torch.from_numpy(deployment.edge.centre[None]),
        dynamo=False,
        opset_version=OPSET,
        input_names=[INPUTS],
        output_names=[OUTPUTS, FLAGS],
    )
    wrapper = ModelWrapper(proto)
    # qonnx gives random names to the constants that it copies; renaming all makes the file repeatable.
    for step in (RemoveStaticGraphInputs(), InferShapes(), GiveUniqueNodeNames(), GiveReadableTensorNames()):
        wrapper = wrapper.transform(step)
    graph = wrapper.graph
    named = (graph.input[0].name, graph.output[0].name, graph.output[1].name)
    for old, new in zip(named, (INPUTS, OUTPUTS, FLAGS), strict=True):
        wrapper.rename_tensor(old, new)
    wrapper.rename_tensor(wrapper.get_nodes_by_op_type("Gemm")[-1].output[0], ACCUMULATORS)
    graph.name = deployment.name

    content = describe(deployment)
    metadata = {key: content[key] for key in content if key not in ("input_bits", "layers")}
    metadata |= {"format_version": FORMAT_VERSION, "deployment_sha256": digest(content)}
    metadata["graph_sha256"] = graph_digest(graph)
    properties = {f"edgepinn.{key}": json.dumps(value) for key, value in metadata.items()}
    # ONNX tools read the model's metadata, and qonnx reads the graph's.
    onnx.helper.set_model_props(wrapper.model, properties)
    for key, value in properties.items():
        wrapper.set_metadata_prop(key, value)
    onnx.save(wrapper.model, folder / ONNX_FILE)
