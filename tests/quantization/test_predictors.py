"""Whole predictors against SciPy, on points, orbits and measures of the test's own."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

from edgepinn.quantization.backends import run_backend
from edgepinn.runtime import load_deployment

PENDULUMS = ["ideal", "short", "dry", "light", "long"]
OTHERS = ["spring", "cooling", "tanks", "van-der-pol", "driven"]


def solve(plant, rows, spans, samples):
    """(samples, rows, states), with each row followed for its own span."""
    states, held = np.hsplit(rows, [len(plant.states)])

    def rate(_, flat):
        return (plant.rate(flat.reshape(states.shape), held) * spans[:, None]).ravel()

    paths = solve_ivp(
        rate, (0, 1), states.ravel(), "DOP853", np.linspace(0, 1, samples), rtol=1e-9, atol=1e-11
    )
    return paths.y.T.reshape(samples, *states.shape)


def ten_periods(path):
    """The time that they take, in steps, and the last peak's height above the crossings."""
    spline = CubicSpline(np.arange(len(path)), path)
    crossings = spline.roots(extrapolate=False)
    return crossings[20] - crossings[0], np.abs(spline(np.linspace(*crossings[19:21], 100))).max()


@pytest.mark.parametrize("name", PENDULUMS + OTHERS)
def test_one_step_meets_the_tolerance(quantized, name):
    run = quantized(name)
    lower, upper = np.array([(port.lower, port.upper) for port in run.result.inputs]).T
    rows = np.random.default_rng(7).uniform(lower, upper, (2000, len(lower)))
    truth = solve(run.source, rows[:, :-1], rows[:, -1], 2)[-1]
    for backend in ("float", "integer"):
        found, flags = run_backend(run.folder, rows, backend)
        errors = np.sqrt(((found - truth) ** 2).mean(axis=0)) / (np.ptp(truth, axis=0) / 2)
        assert errors.max() <= 1e-3
        assert errors == pytest.approx([getattr(o, f"{backend}_error") for o in run.result.outputs], rel=0.35)
        assert not flags.any()


@pytest.mark.parametrize("name", PENDULUMS + OTHERS)
def test_the_design_is_exact_and_fits_the_chip(quantized, name):
    result = quantized(name).result
    assert result.weight_bits <= 12
    assert result.multiplications <= 197
    assert result.exact_in_float32
    assert result.agreement.rows > 100_000
    assert result.agreement.brevitas_mismatches == result.agreement.qonnx_mismatches == 0
    assert result.rollouts
    assert (result.period_error or 0) <= 0.8 * 0.005
    assert (result.amplitude_error or 0) <= 0.8 * 0.05
    assert not result.warnings


@pytest.mark.parametrize("name", PENDULUMS)
def test_a_pendulum_keeps_its_period_and_amplitude_for_ten_periods(quantized, name):
    run = quantized(name)
    period = 2 * np.pi / np.sqrt(-run.source.jacobian(np.zeros(2), np.zeros(0))[1, 0])
    assert run.result.inputs[-1].upper == pytest.approx(period / 10, rel=0.03)

    states = np.outer([1.0, -0.85, 0.7, 0.5, -0.35], [np.abs(run.source.visited_states[:, 0]).max(), 0])
    steps, dt = 250, np.full(len(states), period / 20)
    truth = solve(run.source, states, dt * steps, steps + 1)
    deployment, path = load_deployment(run.folder), [states]
    for _ in range(steps):
        states, flags = deployment.run(np.column_stack([states, dt]))
        assert not flags.any()
        path.append(states)
    for found, true in zip(np.array(path)[..., 0].T, truth[..., 0].T, strict=True):
        period_error, amplitude_error = np.abs(np.divide(ten_periods(found), ten_periods(true)) - 1)
        assert period_error <= 0.005
        assert amplitude_error <= 0.05


def test_a_predictor_takes_tanh_when_asked(quantized):
    run = quantized("cooling", activation="tanh")
    rows = np.random.default_rng(7).uniform([302, 0], [358, run.result.inputs[-1].upper], (2000, 2))
    truth = 295 + (rows[:, :1] - 295) * np.exp(-rows[:, 1:] / 1500)
    errors = run_backend(run.folder, rows, "onnx")[0] - truth
    assert run.result.activation == load_deployment(run.folder).network.layers[0].table.function == "tanh"
    assert np.sqrt((errors**2).mean()) <= 1e-3 * np.ptp(truth) / 2


def test_an_offset_does_not_loosen_the_tolerance(quantized):
    (temperature,) = quantized("cooling").result.outputs
    assert (temperature.name, temperature.unit) == ("T_next", "K")
    assert temperature.magnitude < 40


def test_the_error_vanishes_with_the_step(quantized):
    run = quantized("ideal")
    states = run.source.visited_states[::20].astype(np.float32).astype(np.float64)
    dt = np.full(len(states), run.result.inputs[-1].upper / 200)
    assert np.array_equal(run_backend(run.folder, np.column_stack([states, 0 * dt]), "integer")[0], states)
    found, _ = run_backend(run.folder, np.column_stack([states, dt]), "integer")
    errors = np.sqrt(((found - solve(run.source, states, dt, 2)[-1]) ** 2).mean(axis=0))
    assert (errors < [1e-4 * output.magnitude for output in run.result.outputs]).all()
