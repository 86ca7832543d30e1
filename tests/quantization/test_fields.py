"""Whole field networks against closed forms and a simulation, on points of the test's own."""

import json
from dataclasses import asdict, replace

import numpy as np
import onnx
import pytest

from edgepinn.cli.summary import quantize_lines
from edgepinn.errors import QuantizeError
from edgepinn.model.definition import Bounded
from edgepinn.quantization import QuantizeOptions, quantize_surface
from edgepinn.quantization.activations import SINE, TANH
from edgepinn.quantization.backends import BACKENDS, run_backend
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.regression import Regression
from edgepinn.quantization.sampling import Pool, Sample
from edgepinn.quantization.target import multiplications
from edgepinn.quantization.verdict import Verdict
from edgepinn.runtime import FILES
from tests.quantization.surfaces import EPOCH, SURFACES, build

SMALL = {"activation": "tanh", "tolerance": 1e-2}
CASES = {
    "edge": {"activation": "tanh"},
    "epoch": SMALL,
    "corner": SMALL,
    "soliton": {"activation": "sine", "tolerance": 3e-3},
}


def points_of(surface, count):
    lower, upper = np.array([(variable.lower, variable.upper) for variable in surface.variables]).T
    points = np.random.default_rng(7).uniform(lower, upper, (count, len(lower)))
    return points[surface.inside(points)]


@pytest.mark.parametrize("name", CASES)
def test_each_field_meets_the_tolerance_in_every_back_end(quantized, name):
    run = quantized(name, **CASES[name])
    surface, result, points = run.source, run.result, points_of(run.source, 100_000)
    truth, found = surface.evaluate(points), {key: run_backend(run.folder, points, key) for key in BACKENDS}
    for backend in ("float", "integer"):
        outputs, flags = found[backend]
        errors = np.sqrt(((outputs - truth) ** 2).mean(axis=0)) / (np.ptp(truth, axis=0) / 2)
        assert errors.max() <= result.tolerance
        assert errors == pytest.approx([getattr(o, f"{backend}_error") for o in result.outputs], rel=0.15)
        assert not flags.any()
    assert np.array_equal(found["onnx"][0], found["integer"][0])
    assert [(o.name, o.unit) for o in result.outputs] == [(f.name, f.unit) for f in surface.fields]
    assert (result.activation, result.rollouts, result.fastest_period) == (
        CASES[name]["activation"],
        (),
        None,
    )
    assert result.weight_bits <= 12
    assert result.multiplications <= 197
    assert result.exact_in_float32
    assert result.agreement.brevitas_mismatches == result.agreement.qonnx_mismatches == 0
    json.dumps(asdict(result), allow_nan=False)


@pytest.mark.parametrize("backend", BACKENDS)
def test_epoch_seconds_saturate_and_flag_to_a_millisecond(quantized, backend):
    run = quantized("epoch", **SMALL)
    rows = np.array([[EPOCH + age, 0.0] for age in (0, -1e-3, np.nan, 60, 60.001)])
    outputs, flags = run_backend(run.folder, rows, backend)
    assert flags.tolist() == [False, True, True, False, True]
    assert np.array_equal(outputs[:, 0], outputs[[0, 0, 0, 3, 3], 0])
    assert run_backend(run.folder, rows, backend, as_measured=True)[0] == pytest.approx(outputs + 1.5)


def test_the_origin_and_the_domain_are_stated(quantized):
    run = quantized("epoch", **SMALL)
    metadata = {
        entry.key: json.loads(entry.value) for entry in onnx.load(run.folder / "model.onnx").metadata_props
    }
    assert metadata["edgepinn.kind"] == "field"
    assert [port["origin"] for port in metadata["edgepinn.inputs"]] == [EPOCH, 0]
    text = "\n".join(quantize_lines(run.result, run.folder))
    for part in ("tanh network", "1700000060.25", "model.onnx takes t less 1700000000.25 s"):
        assert part in text
    assert "75% of its box" in quantized("corner", **SMALL).result.warnings[0]


@pytest.mark.parametrize(
    ("function", "activation"), [(lambda x: [np.sin(20 * x)], "sine"), (lambda x: [np.tanh(30 * x)], "tanh")]
)
def test_the_cheaper_activation_is_chosen_and_repeats(tmp_path, function, activation):
    surface, contents = build("curve", {"x": (-1, 1)}, {"u": "1"}, function), []
    for _ in range(2):
        result = quantize_surface(surface, tmp_path, QuantizeOptions())
        contents.append([(tmp_path / name).read_bytes() for name in FILES])
    assert result.activation == activation
    assert result.multiplications <= 8
    assert contents[0] == contents[1]


def test_four_variables_a_constant_field_and_a_given_width(tmp_path):
    box, fields = dict.fromkeys("txyz", (2e-19, 1)), {"u": "1", "T": "K"}
    surface = build("box", box, fields, lambda t, x, y, z: [t + x - y * z, np.full_like(t, 300)])
    result = quantize_surface(surface, tmp_path, QuantizeOptions(width=5, weight_bits=11))
    assert (result.shape, result.weight_bits) == ((4, 5, 2), 11)
    assert not run_backend(tmp_path, [[0, 0, 1, 1]], "integer")[1].any()
    assert run_backend(tmp_path, [[0.5, 0.2, 0.5, 0.4]], "integer")[0][0] == pytest.approx(
        [0.5, 300], abs=5e-3
    )


@pytest.mark.parametrize(
    ("change", "options", "complaint"),
    [
        ({}, {"max_dt": 1.0}, "leave out max_dt"),
        ({}, {"width": 1}, r"the best reached \d.*leave out or raise width"),
        ({"variables": (Bounded("t", "s", 0), Bounded("x", "m", 0, 1))}, {}, "t runs from 0 to inf"),
        ({"inside": lambda points: points[:, 0] < 1e-3}, {}, "fills only 0.00%"),
        (
            {"evaluate": lambda points: np.where(points[:, :1] > 59, np.nan, 1)},
            {},
            "T is not finite at t = 59",
        ),
        ({"evaluate": lambda points: 101325 + points[:, :1] / 60}, {"width": 2}, "model T as a difference"),
    ],
)
def test_what_cannot_be_deployed_is_refused(tmp_path, change, options, complaint):
    with pytest.raises(QuantizeError, match=complaint):
        quantize_surface(replace(SURFACES["gaussian"](), **change), tmp_path, QuantizeOptions(**options))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("activation", [SINE, TANH])
def test_the_jacobian_equals_finite_differences(activation):
    rng = np.random.default_rng(0)
    layers = tuple(0.2 * rng.normal(size=shape) for shape in [(4, 3), (3, 5), (2, 4)])
    network = FloatNetwork(layers, activation)
    sample = Sample(rng.uniform(-1, 1, (20, 2)), rng.normal(size=(20, 2)), rng.random(20))
    loss, x = Regression(sample, network, noise=1e-3, tolerance=0.1), network.parameters
    columns = [(loss.residual(x + step) - loss.residual(x - step)) / 2e-6 for step in 1e-6 * np.eye(len(x))]
    np.testing.assert_allclose(loss.tangent(x).jacobian, np.transpose(columns), rtol=1e-5, atol=1e-6)


def test_points_crowd_at_the_error_and_the_loss_stays_unbiased():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-1, 1, (200_000, 1))
    pool = Pool(rows, np.exp(-((rows / 0.02) ** 2)), rng)
    for _ in range(8):
        sample = pool.redraw(np.zeros_like, 4000)
    assert (np.abs(sample.rows) < 0.04).mean() > 0.5
    assert sample.shares @ sample.values[:, 0] ** 2 == pytest.approx(0.01 * np.sqrt(np.pi / 2), rel=0.08)


def test_more_in_hand_is_not_worth_a_network_that_must_be_folded(monkeypatch, tmp_path):
    """No design is let meet the first aim, and the chip is made to hold the first network that passes."""
    options, stages = QuantizeOptions(tolerance=2e-2, activation="sine"), []
    smallest = quantize_surface(SURFACES["gaussian"](), tmp_path, options)
    grade = Verdict.grade.fget
    monkeypatch.setattr(Verdict, "grade", property(lambda verdict: max(1, grade(verdict))))
    for module in ("search", "climb"):
        monkeypatch.setattr(f"edgepinn.quantization.{module}.DSPS", smallest.multiplications)
    quantize_surface(SURFACES["gaussian"](), tmp_path, options, stages.append)
    trained = [stage.split()[2].split("-") for stage in stages if stage.startswith("training")]
    assert max(multiplications(tuple(map(int, shape))) for shape in trained) == smallest.multiplications
