"""A deployment for a QONNX file that has none, and how far its integers are from that file."""

import json
from dataclasses import replace

import numpy as np
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.change_batchsize import ChangeBatchSize
from qonnx.transformation.infer_shapes import InferShapes

from edgepinn.compilation.dataflow import Dataflow
from edgepinn.compilation.extraction import extract_network, is_our_export
from edgepinn.compilation.recognition import quantizer
from edgepinn.compilation.result import Difference
from edgepinn.errors import CompileError
from edgepinn.runtime import Deployment, InputPort, OutputPort
from edgepinn.runtime.files import parse_trunk

CHECKED_ROWS = 10_000
MOST_ERROR = 0.01


def import_deployment(name: str, model: ModelWrapper, dataflow: Dataflow) -> Deployment:
    """A user's ports are x0, x1, ... over the input quantizer's range, and y0, y1, ...; ours keep their own."""
    numbered = _numbered(name, extract_network(model), dataflow)
    return _with_our_ports(numbered, model) if is_our_export(model) else numbered


def checked_difference(model: ModelWrapper, dataflow: Dataflow) -> Difference:
    network = extract_network(model)
    difference = _difference(_numbered("", network, dataflow), network)
    if not difference.rms <= MOST_ERROR:
        raise CompileError(
            f"in integers its outputs would be off by {difference.rms:.1%} of their range (RMS), and the limit is "
            f"{MOST_ERROR:.0%}; give its input, tables and weights more bits, and its input narrow_range=True"
        )
    return difference


def _numbered(name: str, network: ModelWrapper, dataflow: Dataflow) -> Deployment:
    step, bits = quantizer(network, network.find_consumer(network.graph.input[0].name))
    half = step * (1 << (bits - 1))
    return Deployment(
        name,
        "field",
        tuple(InputPort(f"x{n}", "1", -half, half) for n in range(dataflow.network.shape[0])),
        tuple(OutputPort(f"y{n}", "1", scale) for n, scale in enumerate(dataflow.output_scales.tolist())),
        dataflow.network,
    )


def _difference(deployment: Deployment, network: ModelWrapper) -> Difference:
    half, shape = deployment.inputs[0].upper, (CHECKED_ROWS, len(deployment.inputs))
    rows = np.random.default_rng(0).uniform(-half, half, shape).astype(np.float32)
    network = network.transform(ChangeBatchSize(CHECKED_ROWS)).transform(InferShapes())
    expected = execute_onnx(network, {network.graph.input[0].name: rows})[network.graph.output[0].name]
    spans = np.ptp(expected, axis=0) / 2
    errors = np.abs(deployment.run(rows.astype(np.float64))[0] - expected) / np.where(spans > 0, spans, 1)
    return Difference(len(rows), float(np.sqrt((errors**2).mean(axis=0)).max()), float(errors.max()))


def _with_our_ports(deployment: Deployment, model: ModelWrapper) -> Deployment:
    name, kind, inputs, outputs, zeros = (
        json.loads(model.get_metadata_prop(f"edgepinn.{key}"))
        for key in ("name", "kind", "inputs", "outputs", "zeros")
    )
    ports = tuple(InputPort(**port) for port in inputs), tuple(OutputPort(**port) for port in outputs)
    described = model.get_metadata_prop("edgepinn.trunk")
    trunk = parse_trunk(json.loads(described)) if described else None
    return replace(
        deployment, name=name, kind=kind, inputs=ports[0], outputs=ports[1], zeros=zeros, trunk=trunk
    )
