"""Learned laws, against records that SciPy made from known ones."""

import itertools

import numpy as np
import pytest
from selenium.webdriver.common.by import By

import edgepinn
from benchmarks import learned, pendulums
from benchmarks.laws import CASES, heat_loss
from edgepinn.cli.summary import fit_lines
from edgepinn.fitting.laws.neurons import Frame, Layer, activations, candidates
from edgepinn.fitting.laws.search import best_subset
from edgepinn.model import parse_model
from edgepinn.run.storage import load_run
from edgepinn.sim.plants import altered
from tests.browser import browser  # noqa: F401

DRAG = CASES["quadratic drag"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return DRAG.fit(0, out=tmp_path_factory.mktemp("laws") / "run")


@pytest.mark.parametrize("name", CASES)
def test_a_known_law_is_recovered_within_its_band(name):
    case = CASES[name]
    run = case.fit(7)
    for law in case.laws:
        error, held = case.judge(run, law)
        assert error < 0.05
        assert held > 0.9
    assert run.warnings == []


def test_weights_are_no_parameters_and_the_range_is_the_datas(run):
    assert list(run.parameters) == ["L", "zero", "drift"]
    assert list(run.report["correlations"]) == ["L", "zero"]
    assert run.parameters["L"].value == pytest.approx(0.5, rel=1e-3)
    rates = edgepinn.predict(run, {"t": np.arange(0, 5, 0.005)}, bands=False)["phi_dot"]
    (curve,) = run.report["laws"]["friction"]["curves"]
    # The range is that of the collocation points, which may miss a peak by a quarter of a radian.
    assert [curve["at"][0], curve["at"][-1]] == pytest.approx(
        [rates.min(), rates.max()], rel=1 - np.cos(0.25)
    )
    assert any("friction (rad/s**2)" in line for line in fit_lines(run.report, run.path))


def test_a_stored_run_forecasts_and_gives_its_plant(run, integrate):
    stored, times, friction = load_run(run.path), np.linspace(0, 36, 361), DRAG.laws["friction"]
    truth = integrate(lambda _, y: [y[1], -friction(y[1]) - 9.81 / 0.5 * np.sin(y[0])], [1.2, 0], times)
    assert edgepinn.predict(stored, {"t": times})["phi"].to_numpy() == pytest.approx(truth[0], abs=2e-3)
    assert stored.laws["friction"](3.0) == run.laws["friction"](3.0)
    rate = stored.solution.plant().rate(np.array([0.0, 3.0]), np.empty(0))
    assert rate == pytest.approx([3.0, -friction(3.0)], rel=0.01)


def test_a_stored_forecasts_band_holds_beyond_the_covered_range(tmp_path, integrate):
    stored, times = load_run(CASES["cooling"].fit(1, out=tmp_path / "run").path), np.arange(0, 700.0, 10)
    truth = integrate(lambda _, y: -heat_loss(y), [600.0], times)[0][-10:]
    ahead = edgepinn.predict(stored, {"t": times[-10:]})
    assert np.all((ahead["T_low"] < truth) & (truth < ahead["T_high"]))
    assert np.all(ahead["T_high"] - ahead["T_low"] < 0.05 * (600 - 293))


def test_an_interval_allows_for_the_neurons_that_were_left_out():
    model = parse_model(
        "air : unknown temperature; h : learned(T: temperature) -> 1/s > 0;"
        "body : dynamics(t: time) -> (T: temperature) = { d(T, t) ~ -h(T) * (T - air) }"
    )
    run = edgepinn.fit(model, CASES["cooling"].log(0))
    low, high = run.parameters["air"].ci95
    assert 280 < low < 293 < high < 305
    factor, *rest = (altered(run.solution, {}, 0.05, 0).unknowns / run.solution.unknowns - 1)[1:]
    assert (abs(factor), *rest) == pytest.approx((0.05, *[0] * len(rest)))


def test_a_mismatch_scales_a_law_as_a_whole(run):
    for seed in range(5):
        plant = altered(run.solution, {}, 0.05, seed).plant()
        friction = -plant.rate(np.array([0.0, 3.0]), np.empty(0))[1]
        assert abs(friction / run.laws["friction"](3.0) - 1) == pytest.approx(0.05)


def test_a_record_with_no_noise_gives_the_law_and_no_warning(integrate):
    times, friction = np.arange(0, 20, 0.02), DRAG.laws["friction"]
    angles = integrate(lambda _, y: [y[1], -friction(y[1]) - 14 * np.sin(y[0])], [1.0, 0], times)[0]
    run = edgepinn.fit("pendulum-learned", {"t (s)": times, "phi (rad)": angles})
    assert run.laws["friction"](2.0) == pytest.approx(friction(2.0), rel=1e-3)
    assert run.warnings == []


def test_a_law_that_is_zero_still_has_a_band(integrate, noisy):
    times = np.arange(0, 10, 0.02)
    angles = integrate(lambda _, y: [y[1], -14 * np.sin(y[0])], [1.0, 0], times)[0]
    run = edgepinn.fit("pendulum-learned", {"t (s)": times, "phi (rad)": noisy(angles)})
    low, high = run.laws["friction"].band(2.0)
    assert -0.02 < low < 0 < high < 0.02


@pytest.mark.parametrize(("unit", "jumps"), [("m/s", True), ("rad/s", True), ("V", False), ("N", False)])
def test_a_law_jumps_only_in_a_rate(unit, jumps):
    model = parse_model(
        f"f : learned(x: {unit}) -> {unit}/s; m : dynamics(t: time) -> (x: {unit}) = {{ d(x, t) ~ f(x) }}"
    )
    assert (("sign(z)",) in candidates(model.laws[0], [Frame()], False, 300).neurons) == jumps


def test_a_forecast_may_begin_a_rounding_error_beyond_the_record(run):
    end = run.report["records"][0]["end"]
    near, exact = (
        edgepinn.predict(run, {"t": [t, end + 1]}, bands=False) for t in (np.nextafter(end, 99), end)
    )
    assert near["phi"].to_numpy() == pytest.approx(exact["phi"].to_numpy())


def test_beyond_the_data_a_law_goes_on_straight(run):
    far = run.laws["friction"]([10.0, 100.0, 190.0])
    assert 0 < far[0] < far[1]
    assert far[1] == pytest.approx((far[0] + far[2]) / 2)


def test_the_page_draws_the_law(run, browser):  # noqa: F811
    browser.get((run.path / "report.html").as_uri())
    canvas = browser.find_element(By.CSS_SELECTOR, "#laws canvas")
    painted = "requestAnimationFrame(() => setTimeout(() => arguments[1](arguments[0].toDataURL().length)))"
    assert browser.execute_async_script(painted, canvas) > 10_000
    assert "friction" in browser.find_element(By.CSS_SELECTOR, "#equations .equation").text
    assert not browser.get_log("browser")


def test_a_neural_ode_finds_van_der_pols_limit_cycle(integrate, noisy):
    def rates(_, y):
        return [y[1], 3 * (1 - y[0] ** 2) * y[1] - y[0]]

    times = np.arange(0, 30, 0.05)
    run = edgepinn.fit(
        "spring", {"t": times, "x": noisy(integrate(rates, [0.2, 0], times)[0])}, method="node"
    )
    other = edgepinn.predict(run, {"t": times}, initial={"x": -1.5, "x_dot": 1.0}, bands=False)
    assert np.std(other["x"] - integrate(rates, [-1.5, 1.0], times)[0]) < 0.03
    assert run.parameters == {}
    along_x = run.report["laws"]["f_x"]["curves"][0]
    rate, x = run.report["laws"]["f_x"]["curves"][1]["held_at"], np.array(along_x["at"])
    assert abs(rate) > 0.5
    assert x[-1] == pytest.approx(2.02, rel=0.02)
    assert along_x["value"] == pytest.approx(rates(0, [x, rate])[1], abs=0.3)


def test_a_law_that_an_unknown_scales_is_called_undetermined(integrate, noisy):
    model = parse_model(
        "M : unknown mass > 0; pull : learned(x: distance) -> force, odd;"
        "spring : dynamics(t: time) -> (x: distance) = { M * d(x, t, 2) + pull(x) ~ 0 }"
    )
    times = np.arange(0, 10, 0.02)
    positions = integrate(lambda _, y: [y[1], -40 * y[0] - 3000 * y[0] ** 3], [0.1, 0], times)[0]
    run = edgepinn.fit(model, {"t": times, "x": noisy(positions)})
    assert "does not determine M, pull" in " ".join(run.warnings)
    assert run.laws["pull"](0.08) / run.parameters["M"].value == pytest.approx(3.2 + 1.536, rel=0.02)


@pytest.mark.usefixtures("shared_data")
def test_learned_friction_halves_the_forecasts_error_on_a_real_log():
    log = pendulums.LOGS[0]
    assert learned.forecast(log.name, *log.read(), "pendulum")["gain"] > 2


def test_the_neurons_slopes_are_those_of_their_outputs():
    layer = Layer((Frame(280, 320, 300, 20),), tuple((name,) for name in activations()))
    at = np.random.default_rng(0).uniform(250, 350, 50)
    above, below = (layer.outputs([at + step], [0]) for step in (1e-5, -1e-5))
    assert layer.outputs([at], [1]) == pytest.approx((above - below) / 2e-5, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_no_single_move_improves_the_chosen_subset(seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(30, 8)) + random.normal(size=(30, 1))
    target, prices = columns @ random.normal(size=8), random.uniform(1, 30, 8)

    def cost(subset):
        used = columns[:, list(subset)]
        return np.sum((target - used @ np.linalg.lstsq(used, target)[0]) ** 2) + prices[list(subset)].sum()

    matrix = np.column_stack([columns, target])
    chosen = set(best_subset(matrix.T @ matrix, np.zeros(8), prices, np.empty(0, dtype=int)).tolist())
    neighbours = (
        chosen - {out} | {new} - {None} for out, new in itertools.product([None, *range(8)], repeat=2)
    )
    assert cost(chosen) <= min(map(cost, neighbours)) + prices.min() / 2
