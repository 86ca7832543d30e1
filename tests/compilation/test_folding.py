from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from edgepinn.compilation.folding import BUDGET, make_build, plan_build
from edgepinn.compilation.resources import Resources
from edgepinn.errors import CompileError
from edgepinn.quantization.activations import ACTIVATIONS
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.rounding import Grid, Precision
from edgepinn.quantization.target import DSPS
from tests.compilation.networks import built, random_deployment, refitted, stored


def fits(build):
    return Resources(**build.estimate).within(BUDGET)


def test_quantize_aims_at_the_dsps_that_compile_has():
    assert BUDGET.dsps == DSPS


def test_the_pendulum_takes_a_row_a_cycle_and_answers_within_ten():
    build = built(stored("pendulum"))
    assert (build.interval, build.estimate["dsps"]) == (1, 160)
    assert build.latency <= 10


@pytest.mark.parametrize(("shape", "phase_bits"), [((5, 41, 3), 10), ((3, 30, 1), 17), ((4, 13, 17, 1), 15)])
def test_no_faster_folding_fits(shape, phase_bits):
    """Against every folding in turn, but for those with more lanes than their folds need."""
    build = built(random_deployment(0, shape, phase_bits=phase_bits))
    assert fits(build)
    options = [
        [
            folded
            for pe, simd in product(range(1, layer.outputs + 1), range(1, layer.inputs + 1))
            if (folded := replace(layer, pe=pe, simd=simd)).steps < build.interval
            and (pe - 1) * folded.neuron_folds < layer.outputs
            and (simd - 1) * folded.synapse_folds < layer.inputs
        ]
        for layer in build.layers
    ]
    assert all(options)
    assert not any(fits(make_build(layers)) for layers in product(*options))


@pytest.mark.parametrize("interval", [2, 7, 100, 10**6])
def test_a_lower_rate_is_kept_with_fewer_dsps(interval):
    build = built(stored("heat"), interval)
    assert build.interval <= interval
    assert build.estimate["dsps"] <= 2 * 198 / interval + len(build.layers)


@pytest.mark.parametrize(
    ("shape", "bits", "rate", "cause"),
    [
        ((2, 14, 14, 14, 1), (13, 19, 18), None, r"BRAM18s.*fewer phase bits"),
        ((5, 40, 28, 4), (14, 15, 12), 50e6, r"DSPs.*at most 12,500,000"),
        ((2, 2, 1), (8, 8, 8), 101e6, "one a cycle"),
        ((65, 2, 1), (8, 8, 8), None, "inputs in a beat"),
        ((2, 2, 1), (20, 20, 8), None, "bits of a weight"),
    ],
)
def test_what_cannot_fit_is_refused_with_the_resource(shape, bits, rate, cause):
    network = random_deployment(0, shape, *bits, "tanh").network
    with pytest.raises(CompileError, match=cause):
        plan_build(network, network.accumulator_bits, rate)


@pytest.mark.parametrize("function", ["sine", "tanh"])
def test_the_hardware_id_covers_structure_and_not_weights(function):
    deployment = random_deployment(0, (3, 8, 2), function=function)
    build = built(deployment)
    for seed in range(1, 20):
        assert built(replace(deployment, network=refitted(deployment.network, seed))) == build
    others = [
        built(deployment, interval=3),
        built(random_deployment(0, (3, 9, 2), function=function)),
        built(random_deployment(0, (3, 8, 2), phase_bits=11, function=function)),
    ]
    assert len({one.hardware_id for one in (build, *others)}) == 4


@pytest.mark.parametrize("function", ["sine", "tanh"])
@pytest.mark.parametrize("bits", [(9, 11, 14), (14, 15, 12), (18, 22, 10), (2, 2, 4)])
def test_a_build_has_room_for_whatever_quantize_rounds(bits, function):
    """From neurons with no weights at all to those of 30 spans of the table."""
    build, rng = built(random_deployment(0, (3, 8, 2), *bits, function)), np.random.default_rng(0)
    for size in (0, 1e-4, 1, 30):
        layers = [np.hstack([rng.uniform(-size, size, (n, m)), np.ones((n, 1))]) for n, m in ((8, 3), (2, 8))]
        network = FloatNetwork(tuple(layers), ACTIVATIONS[function])
        assert (
            build.misfit(Grid(network, Precision(*bits, capped=False)).integers(network.parameters)) is None
        )
