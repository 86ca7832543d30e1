import json
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import onnx
import pytest
from qonnx.core.modelwrapper import ModelWrapper

from edgepinn.errors import RunError
from edgepinn.quantization.agreement import check_agreement, probe_rows
from edgepinn.quantization.backends import BACKENDS, run_backend
from edgepinn.quantization.brevitas_model import DeployedModel
from edgepinn.quantization.export import export
from edgepinn.quantization.graph import Graph, graph_digest
from edgepinn.runtime import Deployment, InputPort, OutputPort, load_deployment
from tests.runtime.networks import random_network

STOCK_QONNX = """
import sys
sys.modules.update(edgepinn=None, brevitas=None, torch=None)
import numpy as np
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.change_batchsize import ChangeBatchSize
from qonnx.transformation.infer_shapes import InferShapes

rows = np.load("rows.npy").astype(np.float32)
model = ModelWrapper(sys.argv[1])
one = execute_onnx(model, {"inputs": rows[:1]})
model.set_tensor_shape("out_of_range", [len(rows), 1])
model = model.transform(ChangeBatchSize(len(rows))).transform(InferShapes())
np.savez("found.npz", first=one["outputs"], **execute_onnx(model, {"inputs": rows}))
"""


@pytest.fixture
def run(quantized):
    return quantized("short")


@pytest.fixture
def rows(run):
    lower, upper = np.array([(port.lower, port.upper) for port in run.result.inputs]).T
    wild = [[np.nan, 0, 0.01], [0, -np.inf, 0.01], [1e30, 0, 0.01], [0, 0, -1e-9]]
    return np.vstack(
        [np.random.default_rng(3).uniform(1.1 * lower, 1.1 * upper, (500, 3)), lower, upper, wild]
    )


def test_stock_qonnx_runs_the_file_with_none_of_our_code(run, rows, tmp_path):
    np.save(tmp_path / "rows.npy", rows)
    command = [sys.executable, "-c", STOCK_QONNX, run.folder / "model.onnx"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    found, (outputs, flags) = np.load(tmp_path / "found.npz"), run_backend(run.folder, rows, "integer")
    assert np.array_equal(found["outputs"], outputs)
    assert np.array_equal(found["first"], outputs[:1])
    assert np.array_equal(found["out_of_range"][:, 0], flags)


def test_the_metadata_names_the_ports(run):
    model = onnx.load(run.folder / "model.onnx")
    onnx.checker.check_model(model)
    metadata = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert metadata["edgepinn.format_version"] == 1
    assert tuple(InputPort(**port) for port in metadata["edgepinn.inputs"]) == run.result.inputs
    assert [(port["name"], port["unit"]) for port in metadata["edgepinn.outputs"]] == [
        ("phi_next", "rad"),
        ("phi_dot_next", "rad/s"),
    ]
    assert metadata["edgepinn.zeros"] == {"phi": np.pi}


def test_the_graph_is_regular_with_power_of_two_scales(run):
    model = ModelWrapper(str(run.folder / "model.onnx"))
    assert {node.op_type for node in model.graph.node if node.domain} == {"Quant"}
    for node in model.get_nodes_by_op_type("Quant"):
        assert (np.frexp(model.get_initializer(node.input[1]))[0] == 0.5).all()
    chain = model.get_nodes_by_op_type("Gemm")[:1]
    for _ in range(7):
        chain.append(model.find_consumer(chain[-1].output[0]))
    assert [node.op_type for node in chain] == [
        "Gemm",
        "Mul",
        "Floor",
        "Cast",
        "Mod",
        "Gather",
        "Quant",
        "Gemm",
    ]


@pytest.mark.parametrize("function", ["sine", "tanh"])
@pytest.mark.parametrize("seed", range(4))
def test_random_shapes_agree_in_all_three_back_ends(tmp_path, seed, function):
    rng = np.random.default_rng(seed)
    shape = (3, *rng.integers(1, 7, 1 + seed % 3).tolist(), 2)
    network = random_network(rng, shape, *rng.integers(3, 12, 3).tolist(), function)
    inputs = (InputPort("T", "K", 299.9, 300.3), InputPort("x", "m", -3e-6, 1e-6), InputPort("t", "s", 0, 7))
    outputs = (OutputPort("a", "K", 3e-7, 0.1), OutputPort("b", "m", 1e-12))
    deployment = Deployment("random", ("predictor", "field")[seed % 2], inputs, outputs, network)
    model, rows = DeployedModel(deployment), probe_rows(deployment, rng)[-10_000:]
    export(model, deployment, tmp_path)
    graph = Graph(tmp_path, deployment)
    assert asdict(check_agreement(deployment, model, graph, rows)) == {
        "rows": 10_000,
        "brevitas_mismatches": 0,
        "qonnx_mismatches": 0,
        "largest_difference": 0,
    }

    last = replace(network.layers[-1], bias=network.layers[-1].bias + 1)
    other = replace(deployment, network=replace(network, layers=(*network.layers[:-1], last)))
    assert check_agreement(other, model, graph, rows).qonnx_mismatches == 10_000


@pytest.mark.parametrize("backend", BACKENDS)
def test_each_back_end_saturates_flags_and_carries_the_zero(run, rows, backend):
    lower, upper = np.array([(port.lower, port.upper) for port in run.result.inputs]).T
    nearest = np.minimum(np.fmax(rows, lower), upper)
    outputs, flags = run_backend(run.folder, rows, backend)
    assert np.array_equal(flags, (nearest != rows).any(axis=1))
    assert np.array_equal(outputs, run_backend(run.folder, nearest, backend)[0])
    np.testing.assert_allclose(outputs, load_deployment(run.folder).run(rows)[0], atol=0.05)

    measured, _ = run_backend(run.folder, rows + np.array([np.pi, 0, 0]), backend, as_measured=True)
    np.testing.assert_allclose(measured - [np.pi, 0], outputs, atol=1e-6)
    assert run_backend(run.folder, rows[:0], backend)[0].shape == (0, 2)


def test_float_and_integer_import_neither_torch_nor_onnx(run):
    script = (
        "import sys; sys.modules.update(torch=None, onnx=None, qonnx=None, scipy=None);"
        "from edgepinn.quantization.options import QuantizeOptions;"
        "from edgepinn.quantization.backends import run_backend;"
        "[run_backend(sys.argv[1], [[0.1, 0, 0.01]], backend) for backend in ('float', 'integer')]"
    )
    subprocess.run([sys.executable, "-c", script, run.folder], check=True)


def test_a_changed_graph_is_refused_and_imports_nothing(run, rows, tmp_path, monkeypatch):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    proto = onnx.load(path := folder / "model.onnx")
    weights = max(proto.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weights.raw_data = weights.raw_data[::-1]
    onnx.save(proto, path)
    with pytest.raises(RunError, match="checksum"):
        run_backend(folder, rows, "onnx")

    (folder / "planted.py").touch()
    monkeypatch.syspath_prepend(folder)
    next(node for node in proto.graph.node if node.domain).domain = "planted"
    seal = next(entry for entry in proto.metadata_props if entry.key == "edgepinn.graph_sha256")
    seal.value = json.dumps(graph_digest(proto.graph))
    onnx.save(proto, path)
    with pytest.raises(RunError, match="operator"):
        run_backend(folder, rows, "onnx")
    assert "planted" not in sys.modules


def test_wrong_files_and_back_ends_are_refused(quantized, run, rows, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    with pytest.raises(RunError, match="choose one of float, integer, onnx"):
        run_backend(folder, rows, "tpu")
    shutil.copy(quantized("ideal").folder / "model.onnx", folder)
    with pytest.raises(RunError, match="not exported with the deployment"):
        run_backend(folder, rows, "onnx")
    (folder / "model.onnx").write_bytes(b"not a graph")
    with pytest.raises(RunError, match="not ONNX"):
        run_backend(folder, rows, "onnx")
    (folder / "float_network.json").unlink()
    with pytest.raises(RunError, match="no such file"):
        run_backend(folder, rows, "float")
