"""`compile` on runs: through FINN to the same integers, and what it leaves in the run."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from qonnx.core.onnx_exec import execute_onnx

import edgepinn
from edgepinn.compilation.dataflow import dataflow_of
from edgepinn.compilation.extraction import read_model
from edgepinn.compilation.lowering import lower
from edgepinn.errors import CompileError, RunError
from edgepinn.runtime import load_deployment, save_deployment
from edgepinn.runtime.build import load_build
from edgepinn.runtime.files import describe
from tests.compilation.networks import built, exported, random_deployment, refitted, stored


def test_finn_executes_its_own_graph_to_the_reference(tmp_path):
    deployment = stored("heat")
    model = lower(read_model(exported(deployment, tmp_path) / "model.onnx"))
    assert [node.op_type for node in model.graph.node] == 3 * ["MVAU", "TableActivation"] + [
        "MVAU",
        "Add",
        "Mul",
    ]
    for row in np.random.default_rng(0).integers(-8191, 8192, (5, 1, 3)):
        tensors = execute_onnx(model, {model.graph.input[0].name: row.astype(np.float32)}, True)
        assert (tensors[model.graph.node[-1].input[0]] == deployment.network(row)).all()


@pytest.mark.parametrize(
    ("shape", "bits", "function"),
    [
        ((5, 40, 28, 4), (14, 15, 16), "sine"),
        ((3, 12, 12, 1), (12, 13, 13), "tanh"),
        ((2, 2, 1), (7, 12, 12), "sine"),
        ((1, 1, 1), (2, 2, 4), "tanh"),
        ((2, 5, 3), (18, 22, 8), "tanh"),
    ],
)
def test_a_run_compiles_to_the_build_of_its_deployment(shape, bits, function, tmp_path):
    deployment = random_deployment(1, shape, *bits, function)
    result = edgepinn.compile(exported(deployment, tmp_path))
    assert result.build == load_build(tmp_path) == built(deployment)
    assert result.build.misfit(deployment.network) is None
    listed = (tmp_path / "rtl/files.txt").read_text().split()
    assert sorted(listed) == sorted(path.name for path in (tmp_path / "rtl").glob("*.*v"))


def test_a_bias_of_one_count_survives_streamlining(tmp_path):
    deployment = random_deployment(0, (2, 3, 1), 12, 14)
    for layer in deployment.network.layers:
        layer.bias[:] = 1
    network = dataflow_of(read_model(exported(deployment, tmp_path) / "model.onnx")).network
    assert [layer.bias.tolist() for layer in network.layers] == [[1, 1, 1], [1]]


def test_our_export_alone_keeps_its_ports(tmp_path):
    deployment = stored("pendulum")
    shutil.copy(exported(deployment, tmp_path / "run") / "model.onnx", tmp_path / "alone.onnx")
    assert edgepinn.compile(tmp_path / "alone.onnx").difference.worst == 0
    assert describe(load_deployment(tmp_path / "alone")) == describe(deployment)


def test_a_later_export_is_refused(tmp_path):
    model = read_model(exported(random_deployment(0, (2, 1)), tmp_path / "run") / "model.onnx")
    model.set_metadata_prop("edgepinn.format_version", "2")
    model.save(tmp_path / "later.onnx")
    with pytest.raises(CompileError, match="format 2 is later"):
        edgepinn.compile(tmp_path / "later.onnx")


@pytest.mark.parametrize("rate", ["0", "-1MHz", "1e999"])
def test_a_rate_must_be_positive_and_finite(rate, tmp_path):
    with pytest.raises(CompileError, match="positive and finite"):
        edgepinn.compile(tmp_path, rate=rate)


def test_a_graph_that_is_not_the_deployment_is_refused(tmp_path):
    deployment = random_deployment(0, (2, 3, 1))
    save_deployment(
        replace(deployment, network=refitted(deployment.network, 1)), exported(deployment, tmp_path)
    )
    with pytest.raises(CompileError, match="not the network of the deployment file"):
        edgepinn.compile(tmp_path)
    assert not (tmp_path / "rtl").exists()


def test_new_weights_remove_the_rtl_and_keep_the_build(tmp_path):
    run = tmp_path / "run"

    def fit():
        times = np.linspace(0, 600, 60)
        edgepinn.fit("cooling", {"t": times, "T": 295 + 60 * np.exp(-times / 200)}, out=run)

    fit()
    with pytest.raises(RunError, match="edgepinn quantize"):
        edgepinn.compile(run)
    edgepinn.quantize(run)
    for change in (lambda: edgepinn.quantize(run, like=run, seed=1), fit):
        build = edgepinn.compile(run).build
        change()
        assert not (run / "rtl").exists()
        assert load_build(run) == build


def test_the_command_writes_to_the_run_alone(tmp_path):
    run, home = exported(stored("pendulum"), tmp_path / "a run"), tmp_path / "home"
    home.mkdir()
    before = set(os.listdir(run))
    done = subprocess.run(
        [sys.executable, "-m", "edgepinn", "compile", run, "--rate", "25MHz"],
        cwd=home,
        env=os.environ | {"HOME": str(home)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "a row every 4 cycles" in done.stdout
    assert "Warning" not in done.stderr
    assert set(os.listdir(run)) - before == {"rtl", "accelerator.json"}
    assert not os.listdir(home)
