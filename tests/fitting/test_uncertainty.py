import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from scipy.optimize import curve_fit

import edgepinn
from benchmarks import simulated
from benchmarks.pendulums import fit_pendulum
from edgepinn.fitting.noise import covariance_of_sums

T = np.linspace(0, 20, 1000)
DECAY = 0.05 * np.exp(-0.125 * T) * np.cos(np.sqrt(75 - 0.125**2) * T)


@pytest.mark.parametrize("correlation", [0.0, 0.9])
def test_intervals_hold_the_truth_nineteen_times_in_twenty(correlation):
    runs = [fit_pendulum(simulated.TIMES, simulated.noisy_swing(seed, correlation)) for seed in range(100)]
    for name, truth in simulated.TRUTH.items():
        intervals = np.array([run.parameters[name].ci95 for run in runs])
        assert 90 <= np.sum((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) <= 99, name


def test_intervals_and_correlations_match_scipys_on_white_noise():
    def exact(t, tau, ambient, start):
        return ambient + (start - ambient) * np.exp(-t / tau)

    t = np.linspace(0, 3000, 600)
    kelvin = exact(t, 1000, 295, 360) + np.random.default_rng(0).normal(0, 0.2, len(t))
    values, covariance = curve_fit(exact, t, kelvin, [900, 290, 350])
    run, deviations = edgepinn.fit("cooling", {"t (s)": t, "T (K)": kelvin}), np.sqrt(np.diag(covariance))
    for i, name in enumerate(("tau", "ambient")):
        assert run.parameters[name].value == pytest.approx(values[i], abs=0.02 * deviations[i])
        assert np.ptp(run.parameters[name].ci95) == pytest.approx(2 * 1.96 * deviations[i], rel=0.1)
    assert run.report["correlations"]["tau"]["ambient"] == pytest.approx(
        covariance[0, 1] / deviations[:2].prod(), abs=0.02
    )

    at = np.array([0, 1000, 3000, 6000.0])
    slopes = np.array([exact(at, *(values + 1e-4 * step)) - exact(at, *values) for step in np.eye(3)]) / 1e-4
    table = edgepinn.predict(run, {"t": at})
    expected = 1.96 * np.sqrt(np.diag(slopes.T @ covariance @ slopes))
    assert (table["T_high"] - table["T"]).to_numpy() == pytest.approx(expected, rel=0.25)


def test_the_variance_of_a_sum_of_correlated_errors():
    count, random = 4000, np.random.default_rng(0)
    weights = np.array([np.ones(count), np.sin(0.3 * np.arange(count))])
    errors = scipy.signal.lfilter([0.6], [1, -0.8], random.normal(size=count))
    exact = weights @ scipy.linalg.toeplitz(0.8 ** np.arange(count)) @ weights.T
    assert np.diag(covariance_of_sums(weights, errors, 0.0)) == pytest.approx(np.diag(exact), rel=0.15)


def test_a_forecasts_band_holds_what_the_sensor_goes_on_to_read():
    seen, shares = simulated.TIMES < 20, []
    for seed in range(5):
        angles = simulated.noisy_swing(seed)
        run = fit_pendulum(simulated.TIMES[seen], angles[seen])
        table = edgepinn.predict(run, {"t": simulated.TIMES[~seen]}, as_measured=True)
        shares.append(np.mean((table["phi_low"] < angles[~seen]) & (angles[~seen] < table["phi_high"])))
        assert (table["phi_high"] - table["phi"]).max() < 0.1
    assert 0.9 <= np.mean(shares) <= 0.995


def test_mass_and_stiffness_are_determined_only_as_a_ratio(noisy):
    model = edgepinn.parse_model("""M: unknown mass > 0; k: unknown N/m > 0; c: unknown N*s/m >= 0;
        m: dynamics(t: time) -> (x: distance) = { M * d(x, t, 2) + c * d(x, t) + k * x ~ 0 }""")
    run = edgepinn.fit(model, {"t": T, "x": noisy(DECAY)})
    assert [(p.identifiable, p.ci95) for p in run.parameters.values()] == [(False, None)] * 3
    found = {c["expression"]: c["value"] for c in run.report["combinations"]}
    assert found == pytest.approx({"k / M": 75, "c / M": 0.25}, rel=5e-3)
    assert "only k / M" in run.warnings[0]
    fixed = edgepinn.fit(model, {"t": T, "x": noisy(DECAY)}, values={"M": "200g"})
    assert fixed.parameters["k"].identifiable
    assert fixed.parameters["k"].value == pytest.approx(15, rel=1e-3)


def test_springs_side_by_side_are_determined_only_as_a_sum(noisy):
    model = edgepinn.parse_model("""a: unknown 1/s**2 > 0, guess 20 1/s**2; b: unknown 1/s**2 > 0; c: unknown 1/s;
        m: dynamics(t: time) -> (x: distance) = { d(x, t, 2) + c * d(x, t) + (a + b) * x ~ 0 }""")
    run = edgepinn.fit(model, {"t": T, "x": noisy(DECAY)})
    (combination,) = run.report["combinations"]
    assert (combination["expression"], combination["value"]) == ("a + b", pytest.approx(75, rel=1e-3))
    assert run.parameters["c"].identifiable


def test_aliased_sampling_is_reported_and_a_guess_decides(noisy):
    t = 0.6 * np.arange(60)
    log = {"t": t, "x": noisy(0.1 * np.exp(-0.02 * t) * np.cos(7 * t))}
    blind = edgepinn.fit("spring", log)
    assert not blind.parameters["omega"].identifiable
    assert "aliased" in blind.warnings[0]
    assert "omega = 7" in blind.warnings[0]
    guided = edgepinn.fit("spring", log, guesses={"omega": 6.8})
    assert guided.parameters["omega"].value == pytest.approx(7, rel=1e-3)
    assert "aliased" in guided.warnings[0]


def test_an_equation_that_does_not_fit_says_where():
    t = np.linspace(0, 6000, 400)
    kelvin = (
        295 + 45 * np.exp(-t / 2000) + 25 * np.exp(-t / 150) + np.random.default_rng(0).normal(0, 0.05, 400)
    )
    run = edgepinn.fit("cooling", {"t (s)": t, "T (K)": kelvin})
    assert not run.report["equation_fits"]
    assert any("does not" in warning and "from t = 0 to" in warning for warning in run.warnings)


@pytest.mark.parametrize(
    ("model", "name", "values", "message"),
    [
        ("spring", "x (m)", np.random.default_rng(0).normal(size=100), "unexplained"),
        ("spring", "x (m)", np.full(200, 0.2), "never changes"),
        ("cooling", "T (K)", 300 + np.sin(np.arange(200) / 4), "failed"),
        ("pendulum", "phi (rad)", np.array([0.1, 0.3, 0.2]), "cannot determine"),
    ],
)
def test_a_fit_that_failed_raises(model, name, values, message):
    with pytest.raises(edgepinn.FitError, match=message):
        edgepinn.fit(model, {"t (s)": np.arange(len(values)) / 10, name: values})
