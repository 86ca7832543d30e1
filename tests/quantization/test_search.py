import json
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
import sympy

from edgepinn.errors import QuantizeError
from edgepinn.model.definition import Quantity
from edgepinn.quantization import QuantizeOptions, quantize_plant
from edgepinn.quantization.predictor import PredictorTarget
from edgepinn.quantization.scaling import scale_plant
from edgepinn.runtime import FILES, load_deployment
from tests.quantization.plants import PLANTS, build


def test_the_same_seed_gives_the_same_files(quantized, tmp_path):
    first, stages = quantized("ideal"), []
    assert quantize_plant(first.source, tmp_path, QuantizeOptions(), stages.append) == first.result
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(FILES)
    for name in FILES:
        assert (tmp_path / name).read_bytes() == (first.folder / name).read_bytes()
    assert "training a 3-1-2 sine predictor" in stages


def test_the_result_is_plain_json(quantized):
    report = json.loads(json.dumps(asdict(quantized("ideal").result), allow_nan=False))
    assert [port["name"] for port in report["inputs"]] == ["phi", "phi_dot", "dt"]
    assert report["period_error"] <= 0.005
    assert report["amplitude_error"] <= 0.05


def test_a_looser_tolerance_is_cheaper(quantized):
    loose, usual = quantized("cooling", tolerance=2e-2).result, quantized("cooling").result
    assert loose.multiplications <= usual.multiplications
    assert loose.phase_bits < usual.phase_bits


def test_what_the_user_gives_is_kept(quantized):
    result = quantized(
        "cooling", width=9, weight_bits=11, activation_bits=12, phase_bits=13, max_dt=50.0
    ).result
    assert (result.shape, result.weight_bits, result.activation_bits, result.phase_bits) == (
        (2, 9, 1),
        11,
        12,
        13,
    )
    assert result.inputs[-1].upper == 50.0


def test_accumulators_past_float32_are_reported(quantized):
    result = quantized("cooling", tolerance=1e-5, width=4).result
    assert result.outputs[0].integer_error <= 1e-5
    assert not result.exact_in_float32
    assert result.agreement.qonnx_mismatches > 0
    assert "2^24" in result.warnings[0]


@pytest.mark.parametrize("options", [{"tolerance": 1e-12}, {"width": 1}, {"activation_bits": 4}])
def test_an_unmet_tolerance_states_the_best_reached(tmp_path, options):
    with pytest.raises(QuantizeError, match="the best reached") as raised:
        quantize_plant(PLANTS["cooling"](), tmp_path, QuantizeOptions(**options))
    best = float(re.search(r"reached (\S+)", str(raised.value))[1])
    assert QuantizeOptions(**options).tolerance < best < 0.1
    assert not any(tmp_path.iterdir())


def test_a_range_too_narrow_for_float32_is_named(tmp_path):
    plant = build("vessel", {"p": "Pa"}, lambda p: [101325 - p], [101328], 4)
    with pytest.raises(QuantizeError, match="model p as a difference"):
        quantize_plant(plant, tmp_path, QuantizeOptions())


def test_the_range_stops_where_the_equation_does(tmp_path):
    plant = build("drain", {"h": "m"}, lambda h: [-0.05 * sympy.sqrt(h)], [1], 37)
    result = quantize_plant(plant, tmp_path, QuantizeOptions())
    assert result.inputs[0].lower >= 0
    assert not load_deployment(tmp_path).run([[plant.visited_states.min(), 0]])[1].any()
    assert result.outputs[0].integer_error <= 1e-3
    assert "no solution" in result.warnings[0]


def test_a_plant_at_rest_needs_a_step(tmp_path):
    plant = build("still", {"x": "m"}, lambda x: [0 * x], [3], 1)
    with pytest.raises(QuantizeError, match="give max_dt"):
        quantize_plant(plant, tmp_path, QuantizeOptions())
    assert quantize_plant(plant, tmp_path, QuantizeOptions(max_dt=1)).shape == (2, 1, 1)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"states": (Quantity("dt", "K"),)}, "needs the name dt"),
        ({"visited_states": np.full((4000, 1), np.nan)}, "no finite state"),
        ({"rate": lambda state, held: np.sqrt(-state)}, "undefined"),
    ],
)
def test_a_plant_that_cannot_be_deployed_is_refused(tmp_path, change, complaint):
    with pytest.raises(QuantizeError, match=complaint):
        quantize_plant(replace(PLANTS["cooling"](), **change), tmp_path, QuantizeOptions())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tolerance", 0),
        ("tolerance", float("nan")),
        ("tolerance", "1e-3"),
        ("width", 0),
        ("width", 2.5),
        ("width", True),
        ("weight_bits", 1),
        ("activation_bits", 32),
        ("phase_bits", 21),
        ("max_dt", float("inf")),
        ("seed", -1),
        ("activation", "relu"),
    ],
)
def test_wrong_options_are_refused(name, value):
    with pytest.raises(QuantizeError, match=f"^{name} is"):
        QuantizeOptions(**{name: value})


@pytest.mark.parametrize(("name", "widest"), [("ideal", (3, 39, 2)), ("tanks", (4, 32, 2))])
def test_one_hidden_layer_grows_to_nine_tenths_of_the_dsps_and_no_further(name, widest):
    rng = np.random.default_rng(0)
    (ladder,) = PredictorTarget(scale_plant(PLANTS[name](), None, rng), 1e-3, rng).ladders(QuantizeOptions())
    assert max(shape for shape in ladder.shapes if len(shape) == 3) == widest
