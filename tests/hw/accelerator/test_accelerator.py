"""The generated RTL against the integer reference."""

from dataclasses import replace

import numpy as np
import pytest

import edgepinn
from edgepinn.compilation import tools
from edgepinn.compilation.folding import make_build
from edgepinn.compilation.rtl import FILE_LIST, TOP, write_rtl
from edgepinn.errors import BoardError, RunError
from edgepinn.runtime import beats, save_deployment
from edgepinn.runtime.build import save_build
from edgepinn.sim import runner
from edgepinn.sim.accelerator import SimulatedAccelerator
from tests.compilation.networks import built, probes, random_build, random_deployment, refitted, stored

BENCH = "tests.hw.accelerator.accelerator_bench"


def check(accelerator, network, rows, load=True, **stalls):
    answers = accelerator.run(network if load else None, rows, **stalls)
    np.testing.assert_array_equal(answers.beats, beats.respond(accelerator.build, network, rows))
    return answers


def share():
    """Of a long run that the default simulator gets: Icarus is hundreds of times slower than Verilator."""
    return 1 if runner.default_simulator() == "verilator" else 0.01


def saved(folder, deployment, build):
    (folder / "run.json").write_text('{"format": "edgepinn-run"}')
    save_deployment(deployment, folder)
    save_build(build, folder)
    return folder


@pytest.mark.parametrize("name", ["pendulum", "heat"])
def test_real_networks_are_exact_on_100_000_rows_and_the_corners(name):
    deployment = stored(name)
    build = built(deployment)
    accelerator, rows = SimulatedAccelerator(build), probes(build, round(100_000 * share()))
    answers = check(accelerator, deployment.network, rows)
    assert (answers.latency, answers.interval) == (build.latency, build.interval)
    check(accelerator, refitted(deployment.network, 1), rows, offered=0.7, taken=0.6, false_start=101)
    check(accelerator, deployment.network, rows[: len(rows) // 50], taken=0.01, false_start=100)


@pytest.mark.parametrize("seed", range(12))
def test_random_shapes_bit_widths_and_foldings_are_exact(seed, program, tmp_path):
    """In Icarus, which builds at once."""
    program("iverilog")
    deployment, build = random_build(seed)
    accelerator = SimulatedAccelerator(build, "icarus", write_rtl(build, deployment.network, tmp_path))
    answers = check(accelerator, deployment.network, probes(build, 40, seed), load=False)
    assert (answers.latency, answers.interval) == (build.latency, build.interval)
    offered, taken = ((1, 0.01), (0.5, 0.3), (0.02, 0.5))[seed % 3]
    rough = {"offered": offered, "taken": taken, "false_start": build.latency + 3 + seed}
    check(accelerator, refitted(deployment.network, 99), probes(build, 10)[-30:], **rough)


def test_the_double_pendulums_shape_is_folded_and_exact():
    deployment = random_deployment(0, (5, 40, 28, 4), 14, 15, 16)
    build = built(deployment)
    answers = check(SimulatedAccelerator(build), deployment.network, probes(build, round(5000 * share())))
    assert (answers.latency, answers.interval) == (build.latency, 8)


@pytest.mark.parametrize("interval", [1, 6])
def test_stalls_resets_and_reloads_on_the_buses(interval, simulator, tmp_path, monkeypatch):
    monkeypatch.setenv("RUN", "")  # As under make; the bench's own must win.
    deployment = random_deployment(0, (3, 5, 2), 14, 15, 8, "tanh")
    build = built(deployment, interval)
    design = write_rtl(build, deployment.network, tmp_path / "rtl")
    environment = {"RUN": str(saved(tmp_path, deployment, build))}
    assert "PASS=6" in runner.build(design, simulator, optimization="-O0").run(BENCH, environment=environment)


@pytest.mark.parametrize("seed", range(4))
def test_generated_rtl_passes_verilators_lint(seed, program, tmp_path):
    program("verilator")
    deployment, build = random_build(seed)
    write_rtl(build, deployment.network, tmp_path)
    assert "%Warning" not in tools.run(
        "verilator", ["--lint-only", "-Wall", "--top", TOP, "-f", FILE_LIST], tmp_path
    )


def test_infer_in_rtl_equals_the_integer_back_end_and_runs_nothing_from_the_run(tmp_path):
    deployment = stored("pendulum")
    (saved(tmp_path, deployment, built(deployment)) / "rtl").mkdir()
    (tmp_path / "rtl/edgepinn_accelerator.v").write_text("not Verilog")
    rng = np.random.default_rng(0)
    table = {port.name: rng.uniform(1.1 * port.lower, 1.1 * port.upper, 300) for port in deployment.inputs}
    expected = edgepinn.infer(tmp_path, table, as_measured=True)
    assert 0 < expected["out_of_range"].mean() < 0.5
    assert edgepinn.infer(tmp_path, table, backend="rtl", as_measured=True).equals(expected)


def test_infer_in_rtl_needs_a_build_that_the_network_fits(tmp_path):
    saved(tmp_path, random_deployment(0, (1, 3, 1)), built(random_deployment(0, (1, 4, 1))))
    with pytest.raises(BoardError, match=r"1-3-1.*1-4-1.*edgepinn compile"):
        edgepinn.infer(tmp_path, {"x0": [0.0]}, backend="rtl")
    (tmp_path / "accelerator.json").unlink()
    with pytest.raises(RunError, match="edgepinn compile"):
        edgepinn.infer(tmp_path, {"x0": [0.0]}, backend="rtl")


def test_infer_in_rtl_refuses_a_build_that_compile_would_not_make(tmp_path):
    deployment = random_deployment(0, (1, 300, 1))
    build = built(deployment)
    unfolded = make_build([replace(layer, pe=layer.outputs, simd=layer.inputs) for layer in build.layers])
    for forged in (unfolded, replace(build, latency=1)):
        with pytest.raises(RunError, match="not hardware that `compile` builds"):
            edgepinn.infer(saved(tmp_path, deployment, forged), {"x0": [0.0]}, backend="rtl")
