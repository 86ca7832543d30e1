"""`quantize --like`: new weights for hardware that is already built."""

from dataclasses import replace

import numpy as np
import pandas
import pytest
from typer.testing import CliRunner

import edgepinn
from edgepinn.cli.quantizing import app
from edgepinn.compilation.rtl import write_rtl
from edgepinn.errors import QuantizeError
from edgepinn.quantization import QuantizeOptions, quantize_plant, quantize_surface
from edgepinn.quantization.likeness import read_likeness
from edgepinn.runtime import beats, load_deployment, save_deployment
from edgepinn.runtime.build import load_build, save_build
from edgepinn.sim.accelerator import SimulatedAccelerator
from tests.compilation.networks import built, probes, random_deployment
from tests.quantization.plants import PLANTS, pendulum
from tests.quantization.surfaces import SURFACES


@pytest.fixture
def like(tmp_path_factory):
    """Options that name a folder which holds nothing but a build."""

    def options(build, **others):
        folder = tmp_path_factory.mktemp("build")
        save_build(build, folder)
        return QuantizeOptions(like=read_likeness(folder), **others)

    return options


def cooling_log(tau):
    t = np.linspace(0, 3000, 60)
    return pandas.DataFrame(
        {"t": t, "T": 295 + 60 * np.exp(-t / tau) + np.random.default_rng(0).normal(0, 0.05, 60)}
    )


def test_a_refit_runs_in_the_old_hardware(quantized, like, program, tmp_path):
    program("iverilog")
    old = load_deployment(quantized("ideal").folder)
    build = built(old)
    result = quantize_plant(pendulum(0.4, 80, 10, viscous=0.2), tmp_path, like(build))
    assert max(output.integer_error for output in result.outputs) <= 1e-3
    assert result.period_error <= 0.005
    assert load_build(tmp_path) == build

    new, given = load_deployment(tmp_path).network, probes(build, 300)
    hardware = SimulatedAccelerator(build, "icarus", write_rtl(build, old.network, tmp_path / "old"))
    before, after = hardware.run(None, given).beats, hardware.run(new, given).beats
    assert np.array_equal(before, beats.respond(build, old.network, given))
    assert np.array_equal(after, beats.respond(build, new, given))
    assert not np.array_equal(before, after)


def test_a_field_keeps_unequal_hidden_layers_and_its_table(like, tmp_path):
    build = built(random_deployment(0, (2, 7, 4, 1), 11, 12, 12, "tanh"))
    result = quantize_surface(SURFACES["gaussian"](), tmp_path, like(build, tolerance=1e-2))
    assert (result.shape, result.activation) == ((2, 7, 4, 1), "tanh")
    assert result.outputs[0].integer_error <= 1e-2
    assert build.misfit(load_deployment(tmp_path).network) is None


def test_a_refit_into_the_same_run_or_another(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    edgepinn.quantize(edgepinn.fit("cooling", cooling_log(500), out=first), width=5, phase_bits=15)
    old = load_deployment(first)

    edgepinn.fit("cooling", cooling_log(900), out=second)
    result = edgepinn.quantize(second, like=edgepinn.load_run(first))
    assert (result.shape, result.phase_bits) == ((2, 5, 1), 15)

    save_build(build := built(old), first)
    edgepinn.fit("cooling", cooling_log(900), out=first)
    done = CliRunner().invoke(app, ["quantize", str(first), "--like", str(first / "rtl")])
    assert done.exit_code == 0, done.output
    assert load_build(first) == build
    new = load_deployment(first)
    assert build.misfit(new.network) is None
    assert new.run([[340, 100]])[0] == pytest.approx(295 + 45 * np.exp(-100 / 900), abs=0.05)


def test_too_small_a_build_is_named_with_the_best_reached(like, tmp_path):
    options = like(built(random_deployment(0, (3, 2, 2))))
    with pytest.raises(
        QuantizeError, match=r"in the shape and bit widths of .*best reached .*3-2-2.*compile again"
    ):
        quantize_plant(PLANTS["ideal"](), tmp_path, options)
    assert not any(tmp_path.iterdir())


def test_weights_that_the_build_cannot_load_are_refused(like, tmp_path):
    build = built(random_deployment(0, (2, 3, 1), 10, 13, 13))
    narrow = replace(build, layers=(build.layers[0], replace(build.layers[1], accumulator_bits=12)))
    with pytest.raises(QuantizeError, match="cannot load the new weights, since layer 2 could overflow"):
        quantize_plant(PLANTS["cooling"](), tmp_path, like(narrow))


def test_a_build_of_another_model_is_refused(like, tmp_path):
    with pytest.raises(QuantizeError, match=r"has 2 inputs and 1 outputs, and .* is 3-4-2"):
        quantize_plant(PLANTS["cooling"](), tmp_path, like(built(random_deployment(0, (3, 4, 2)))))


@pytest.mark.parametrize("given", [{"width": 4}, {"phase_bits": 12}, {"activation": "sine"}])
def test_what_the_build_sets_cannot_be_given_too(like, given):
    with pytest.raises(QuantizeError, match=f"^{next(iter(given))} is set by"):
        like(built(random_deployment(0, (3, 4, 2))), **given)


def test_a_folder_with_no_network_is_refused(tmp_path):
    for place in (tmp_path, tmp_path / "absent", tmp_path / "rtl"):
        with pytest.raises(QuantizeError, match="there is no build"):
            read_likeness(place)


def test_layers_of_different_widths_are_refused(tmp_path):
    deployment = random_deployment(0, (3, 4, 2))
    first, last = deployment.network.layers
    network = replace(deployment.network, layers=(first, replace(last, weight_bits=16)))
    save_deployment(replace(deployment, network=network), tmp_path)
    with pytest.raises(QuantizeError, match="the same bit widths in every layer"):
        read_likeness(tmp_path)
