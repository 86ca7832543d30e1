"""Operators against solvers that share nothing with them, under inputs that they were not shown."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import edgepinn
from edgepinn.errors import DataError, QuantizeError, RunError
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.quantization.operators.stepping import Stepper
from edgepinn.runtime import load_deployment
from examples import simulated_rod

PLACES = np.linspace(0, 0.1, 21)
UNIT = "a: constant = 1 m**2/s; k: constant = 1 1/m; r: constant = 1 1/s;"
LINE = "m: dynamics(t: time in [0, 1 s], x: distance in [0, 1 m])"
TIMES = np.linspace(0, 1, 101)


def solved(text, *data, **options):
    return edgepinn.fit(edgepinn.parse_model(UNIT + text), *data, tolerance=1e-3, **options)


@pytest.fixture(scope="module")
def rod(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rod")
    simulated_rod.save(folder / "rod.csv")
    edgepinn.fit("heat-rod-driven", folder / "rod.csv", out=folder / "run")
    edgepinn.quantize(folder / "run", operator=True, max_dt="5 s")
    return folder / "run"


def test_the_rod_follows_the_exact_series_for_200_steps(rod):
    powers = np.repeat(np.random.default_rng(3).uniform(0, 5, 25), 8)
    truth = simulated_rod.temperatures(powers, 5.0, PLACES)
    deployment = load_deployment(rod)
    states = [deployment.trunk.project(PLACES[:, None], {"T": truth[0]})]
    for power in powers:
        (state,), flags = deployment.run([[*states[-1], power, 5.0]])
        assert not flags.any()
        states.append(state)
    found = deployment.trunk.values(np.array(states), PLACES[:, None], "T")
    assert np.abs(found - truth).max() < 0.015 * np.ptp(truth)


@pytest.mark.parametrize("backend", ["float", "integer", "onnx"])
def test_infer_forecasts_from_a_noisy_frame_with_a_gap(rod, backend):
    truth = simulated_rod.temperatures(np.r_[[5.0] * 30, [1.0] * 4], 5.0, PLACES)
    frame = truth[30] + np.random.default_rng(0).normal(0, 0.1, len(PLACES))
    frame[7] = np.nan
    table = {"x (mm)": 1000 * PLACES, "T (degC)": frame - 273.15, "power": np.ones(len(PLACES))}
    found = edgepinn.infer(rod, table, dt="20 s", backend=backend)
    assert found["T_next"].to_numpy() == pytest.approx(truth[-1], abs=0.25)
    assert np.abs(truth[30] - truth[-1]).max() > 5
    assert not found["out_of_range"].any()


def test_a_frame_that_the_modes_cannot_show_is_flagged(rod):
    x = np.linspace(0, 0.1, 101)
    table = {"x": x, "T": 310 + 20 * np.exp(-(((x - 0.06) / 0.005) ** 2)), "power": 0 * x}
    assert edgepinn.infer(rod, table)["out_of_range"].all()


@pytest.mark.parametrize(
    ("change", "dt", "message"),
    [
        ({}, 7, "step is 5 s"),
        ({"x": 2 * PLACES}, None, "reaches from 0 to 0.1 m only"),
        ({"power": PLACES}, None, "power differs between rows"),
        ({"T": np.nan * PLACES}, None, "holds no value of T"),
    ],
)
def test_a_bad_frame_is_refused(rod, change, dt, message):
    with pytest.raises(DataError, match=message):
        edgepinn.infer(rod, {"x": PLACES, "T": 300 + 0 * PLACES, "power": 0 * PLACES} | change, dt=dt)


def test_infer_also_takes_the_modes_and_flags_another_step(rod):
    table = {port.name: np.zeros(2) for port in load_deployment(rod).inputs} | {"dt": np.array([5.0, 2.0])}
    assert edgepinn.infer(rod, table)["out_of_range"].tolist() == [0, 1]


def test_a_nonlinear_equation_with_a_nonlinear_boundary(tmp_path):
    solved(
        f"""g: input dimensionless; {LINE} -> (u: dimensionless) = {{
        d(u, t) ~ a * d((1 + u / 2) * d(u, x), x) - r * u**2,
        at t = 0: u ~ 0, at x = 0: -d(u, x) ~ k * g, at x = 1 m: -d(u, x) ~ k * u**3 }}""",
        {"t (s)": TIMES, "g": np.sin(np.pi * TIMES) ** 2},
        out=tmp_path,
    )
    result = edgepinn.quantize(tmp_path, operator=True, max_dt=0.02, tolerance=2e-3)
    x = np.linspace(0, 1, 81)
    widths = np.r_[0.5, np.ones(79), 0.5] / 80

    def rates(_, u, g):
        inner = (1 + (u[1:] + u[:-1]) / 4) * np.diff(u) * 80
        return np.diff(np.r_[-(1 + u[0] / 2) * g, inner, -(1 + u[-1] / 2) * u[-1] ** 3]) / widths - u**2

    table = {"x": x, "u": 0 * x}
    truth = table["u"]
    for g in (0.9, 0.1, 0.6):
        truth = solve_ivp(rates, (0, 0.2), truth, "LSODA", args=(g,), rtol=1e-7, atol=1e-9).y[:, -1]
        table["u"] = edgepinn.infer(tmp_path, table | {"g": g + 0 * x}, dt=0.2)["u_next"].to_numpy()
        assert table["u"] == pytest.approx(truth, abs=0.01 * result.fields[0].upper)


def stepped(run, start, step, inputs=()):
    """The fields a step after `start`, a function of position, and the points where they are given."""
    evolution = Evolution(run.solution, (), (), {})
    count, points = len(evolution.fields), evolution.grid.points().T
    scaled = (np.array(start(*points)) - evolution.centre[:count, None]) / evolution.half[:count, None]
    held = (np.array(inputs) - evolution.centre[count:]) / evolution.half[count:]
    stepper = Stepper(evolution, step, 1e-5, np.random.default_rng(0))
    after = stepper(np.r_[evolution.grid.coefficients(scaled).ravel(), held][None])
    fields = evolution.grid.values(evolution.by_field(after))[0]
    return evolution.centre[:count, None] + evolution.half[:count, None] * fields, points


def test_two_fields_on_a_ring_travel_as_a_wave():
    run = solved(
        """m: dynamics(t: time in [0, 1 s], x: distance in [0, 2 * pi / k] periodic)
        -> (u: dimensionless, v: dimensionless) = { d(u, t) ~ r / k * d(v, x), d(v, t) ~ r / k * d(u, x),
        at t = 0: u ~ sin(k * x), at t = 0: v ~ 0 }"""
    )
    fields, (x,) = stepped(run, lambda x: [np.cos(2 * x)] * 2, 0.3)
    assert fields == pytest.approx(np.array([np.cos(2 * (x + 0.3))] * 2), abs=1e-6)


def test_a_plate_with_fixed_and_insulated_edges_decays_as_its_eigenfunction():
    run = solved(
        """g: input dimensionless;
        m: dynamics(t: time in [0, 0.1 s], x: distance in [0, 1 m], y: distance in [0, 2 m]) -> (u: dimensionless)
        = { d(u, t) ~ a * (d(u, x, 2) + d(u, y, 2)), at t = 0: u ~ 0, at x = 0: u ~ g, on boundary: normal(u) ~ 0 }""",
        {"t (s)": TIMES / 10, "g": TIMES**2},
    )

    def shape(x, y):
        return np.sin(np.pi * x / 2) * np.cos(np.pi * y)

    (u,), points = stepped(run, lambda x, y: [0.3 + shape(x, y)], 0.05, [0.3])
    assert u == pytest.approx(0.3 + shape(*points) * np.exp(-1.25 * np.pi**2 * 0.05), abs=1e-4)


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("d(u, t, 2) ~ a * r * d(u, x, 2), at t = 0: d(u, t) ~ 0, on boundary: u ~ 0", "of order 2 in t"),
        ("d(u, t) ~ a * d(u, x, 2), on boundary: u ~ r * t", "uses t itself"),
    ],
)
def test_what_cannot_be_stepped_is_refused(statements, message):
    run = solved(f"{LINE} -> (u: dimensionless) = {{ at t = 0: u ~ sin(pi * k * x), {statements} }}")
    with pytest.raises(QuantizeError, match=message):
        Evolution(run.solution, (), (), {})


def test_a_rod_whose_ends_are_unknown_is_refused(rod):
    run = edgepinn.fit("heat-rod", rod.parent / "rod.csv")
    with pytest.raises(QuantizeError, match="depends on 2 conditions at the ends of x, and it has 0"):
        Evolution(run.solution, (), (), {})


def test_ranges_need_the_operator(rod):
    with pytest.raises(RunError, match="add --operator"):
        edgepinn.quantize(rod, vary="alpha")
