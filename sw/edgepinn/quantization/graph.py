"""model.onnx, run by stock qonnx."""

import hashlib
import json
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx

from edgepinn.arrays import Floats, Mask
from edgepinn.runtime import Deployment
from edgepinn.runtime.deployment import Singles
from edgepinn.runtime.files import ONNX_FILE, damaged, describe, digest, missing

INPUTS = "inputs"
OUTPUTS = "outputs"
FLAGS = "out_of_range"
ACCUMULATORS = "accumulators"
QUANT = ("qonnx.custom_op.general", "Quant")
"""qonnx imports the module that a node's domain names, so no other node with a domain may reach it."""


def graph_digest(graph: onnx.GraphProto) -> str:
    parts = (*graph.node, *graph.initializer, *graph.input, *graph.value_info, *graph.output)
    return hashlib.sha256(b"".join(part.SerializeToString() for part in parts)).hexdigest()


class Graph:
    def __init__(self, folder: Path, deployment: Deployment) -> None:
        path = folder / ONNX_FILE
        if not path.is_file():
            raise missing(path)
        try:
            proto = onnx.load(path, format="protobuf", load_external_data=False)
        except DecodeError as error:
            raise damaged(path, "it is not ONNX") from error
        stated = {entry.key: entry.value for entry in proto.metadata_props}
        if stated.get("edgepinn.deployment_sha256") != json.dumps(digest(describe(deployment))):
            raise damaged(path, "it was not exported with the deployment file beside it")
        if any(node.domain and (node.domain, node.op_type) != QUANT for node in proto.graph.node):
            raise damaged(path, "it has an operator that edgepinn does not export")
        if stated.get("edgepinn.graph_sha256") != json.dumps(graph_digest(proto.graph)):
            raise damaged(path, "its checksum does not match")
        self.model, self.deployment = ModelWrapper(proto), deployment

    def tensors(self, inputs: Floats) -> dict[str, NDArray]:
        """Every tensor, by name. qonnx runs fixed shapes only, so the graph's are set to this batch."""
        graph = self.model.graph
        varying = {INPUTS}
        for node in graph.node:
            if varying.intersection(node.input):
                varying.update(node.output)
        for tensor in (*graph.input, *graph.value_info, *graph.output):
            if tensor.name in varying:
                tensor.type.tensor_type.shape.dim[0].dim_value = len(inputs)
        given = {INPUTS: self.deployment.to_single(inputs)}
        return execute_onnx(self.model, given, return_full_exec_context=True)

    def evaluate(self, inputs: Floats) -> tuple[Singles, Mask]:
        tensors = self.tensors(inputs)
        return tensors[OUTPUTS], tensors[FLAGS][:, 0].astype(np.bool_)
