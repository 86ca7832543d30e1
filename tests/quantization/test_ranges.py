"""Stated ranges, angles that go all the way round, and parameters as inputs."""

from dataclasses import replace

import numpy as np
import pytest
import sympy
from scipy.integrate import solve_ivp

import edgepinn
from benchmarks.unseen_systems import SYSTEMS
from edgepinn.errors import ModelError
from edgepinn.model.varying import vary
from edgepinn.quantization.backends import BACKENDS, run_backend
from edgepinn.quantization.excursions import true_excursions
from edgepinn.quantization.scaling import scale_plant
from edgepinn.runtime import load_deployment
from examples import simulated_motor as motor
from tests.quantization.plants import build

DT = 0.05


def stepped(rows, length=None):
    """Rows of phi, its rate, the torque and L, a step later."""
    torque, length = rows[:, 2], rows[:, 3] if length is None else length

    def rates(_, flat):
        phi, speed = flat.reshape(2, -1)
        driving = torque / (motor.MASS * length**2) - motor.GRAVITY / length * np.sin(phi)
        return np.r_[speed, driving - motor.VISCOUS * speed]

    return solve_ivp(rates, (0, DT), rows[:, :2].T.ravel(), rtol=1e-9, atol=1e-11).y[:, -1].reshape(2, -1).T


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("motor")
    motor.save(folder / "log.csv")
    return edgepinn.fit("pendulum-motor", folder / "log.csv", out=folder / "run")


@pytest.fixture(scope="module")
def varied(fitted):
    edgepinn.quantize(fitted, max_dt=DT, vary="L", ranges={"L": "28cm:33cm"})
    return fitted.path


def test_stated_ranges_win_over_the_visited_ones(fitted, varied):
    deployment = load_deployment(varied)
    assert np.abs(fitted.solution.plant().visited_states[:, 0]).max() < 2
    assert [port.name for port in (*deployment.controls, *deployment.parameters)] == ["torque", "L"]
    ends = [(-np.pi, np.pi), (-16, 16), (-0.2, 0.2), (0.28, 0.33), (0, DT)]
    assert np.array([(port.lower, port.upper) for port in deployment.inputs]) == pytest.approx(np.array(ends))
    assert deployment.periodic.tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("backend", BACKENDS)
def test_any_angle_and_any_length_is_stepped_as_scipy_does(varied, backend):
    rows = np.random.default_rng(5).uniform([-20, -16, -0.2, 0.28, DT], [20, 16, 0.2, 0.33, DT], (2000, 5))
    rows[:4, 0] = np.pi, -np.pi, 3 * np.pi, np.nextafter(np.float32(np.pi), 4)
    found, flags = run_backend(varied, rows, backend)
    errors = found - stepped(rows)
    errors[:, 0] = np.angle(np.exp(1j * errors[:, 0]))
    assert (np.sqrt((errors**2).mean(axis=0)) < 1e-3 * np.array([np.pi, 16])).all()
    assert np.abs(found[:, 0]).max() <= np.pi + 1e-6
    assert not flags.any()


def test_a_plan_of_thirty_steps_goes_over_the_top(varied):
    deployment = load_deployment(varied)
    truth = found = np.array([[0.0, 13.5], [2.0, -11.0]])
    for torque in np.random.default_rng(1).uniform(-0.2, 0.2, (30, 2)):
        held = np.column_stack([torque, [0.29, 0.32]])
        truth = stepped(np.hstack([truth, held]))
        found = deployment.run(np.column_stack([found, held, [DT, DT]]))[0]
    assert np.abs(truth[:, 0]).min() > 2 * np.pi
    assert np.abs(deployment.difference(found, truth)[:, 0]).max() < 0.05 * np.pi


def test_a_parameter_with_no_column_keeps_its_fitted_value(varied):
    found = edgepinn.infer(varied, {"phi": [1.5], "phi_dot": [0.0], "torque": [-0.2]}, dt=DT)
    expected = stepped(np.array([[1.5, 0, -0.2]]), motor.LENGTH)
    assert found["phi_dot_next"][0] == pytest.approx(expected[0, 1], abs=0.01)


def test_the_driven_check_tells_a_right_motor_from_a_wrong_one(fitted):
    rng = np.random.default_rng(0)
    scaled = scale_plant(fitted.solution.plant(), DT, rng)
    excursions = true_excursions(scaled, rng)

    def worst(gain):
        rollouts = excursions.roll_out(scaled, lambda rows: stepped(rows * [1, 1, gain, 1], motor.LENGTH))
        assert np.median([rollout.steps for rollout in rollouts]) >= 15
        return max(rollout.driven_error for rollout in rollouts)

    assert worst(1) < 0.01
    assert worst(1.1) > 0.05


@pytest.mark.parametrize(
    ("torque", "stated", "wraps"),
    [
        (lambda phi: sympy.sin(phi), (-3.14, 3.14), True),
        (lambda phi: sympy.sin(phi), (0, 20), True),
        (lambda phi: sympy.sin(phi), (-3, 3), False),
        (lambda phi: sympy.sin(phi) + phi / 100, (-np.pi, np.pi), False),
        (lambda phi: sympy.sin(phi / 2), (-7, 7), False),
        (lambda phi: 0, (0, 2 * np.pi), True),
        (lambda phi: 0, (0, 50), False),
    ],
)
def test_only_an_angle_that_the_equation_repeats_with_wraps(torque, stated, wraps):
    plant = build("arm", {"phi": "rad", "w": "rad/s"}, lambda phi, w: [w, -torque(phi) - w], [0.5, 1], 1)
    port = scale_plant(replace(plant, ranges={"phi": stated}), None, np.random.default_rng(0)).ports[0]
    assert port.periodic == wraps
    assert (port.lower, port.upper) == pytest.approx((-np.pi, np.pi) if wraps else stated)


def test_a_constant_can_vary_too(fitted):
    plant = fitted.solution.plant(names=["g"])
    assert plant.ranges["g"] == pytest.approx((0.9 * 9.81, 1.1 * 9.81))
    assert plant.rate(np.array([np.pi / 2, 0]), np.array([0, 3.0]))[1] == pytest.approx(-10, rel=1e-3)


@pytest.mark.parametrize(
    ("names", "ranges", "message"),
    [
        (["zero"], {}, "no parameter of its equations called zero"),
        (["b"], {}, "c is derived from it"),
        (["k"], {}, "it is zero, which sets no range"),
        ([], {"k": "0:1"}, "add --vary k"),
        ([], {"x": "0:"}, "give both ends"),
        ([], {"x_dot": "0:1"}, "no state, input or parameter called x_dot"),
    ],
)
def test_what_cannot_vary_is_refused(names, ranges, message):
    model = edgepinn.parse_model(
        """b: constant = 2 1/s; c: constant = 2 * b; k: unknown 1/s; zero: unknown distance;
        m: dynamics(t: time) -> (x: distance) = { d(x, t) ~ -(b + c + k) * x, sensor x reads x + zero }"""
    )
    with pytest.raises(ModelError, match=message):
        vary(model, {"k": 0.0, "zero": 0.1}, names, ranges)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("range d(x, t) in [0, 1 m/s]", "a predictor does not take this"),
        ("range x in [0, 1 s]", "x is in m, but this is in s"),
        ("range x in [0, inf]", "give both ends"),
        ("range x in [0, 1 m], range x in [0, 2 m]", "x has two ranges"),
    ],
)
def test_a_wrong_range_statement_is_refused(statement, message):
    with pytest.raises(ModelError, match=message):
        edgepinn.parse_model(
            f"m: dynamics(t: time) -> (x: distance) = {{ d(x, t) ~ -x / (1 s), {statement} }}"
        )


@pytest.mark.parametrize(("name", "stops"), [("draining-tank", True), ("epidemic", False)])
def test_a_margin_stops_at_zero_only_where_the_equation_bends(name, stops, tmp_path):
    run = edgepinn.fit(SYSTEMS[name].model, SYSTEMS[name].write_log(tmp_path / "log.csv"))
    lowest = scale_plant(run.solution.plant(), None, np.random.default_rng(0)).ports[-2].lower
    assert lowest == 0 if stops else lowest < 0
