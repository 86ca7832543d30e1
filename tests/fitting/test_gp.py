"""The Gaussian process, against dense kernels in closed form and against exact solutions."""

import numpy as np
import pytest
import scipy.optimize
import scipy.signal

import edgepinn
from benchmarks import linear
from edgepinn.errors import FitError, ModelError
from edgepinn.model import configure

TAU, AMBIENT, DISTURBANCE, NOISE = 2.0, 300.0, 0.5, 0.3
TIMES = np.linspace(0, 30, 151)
TANKS = """
inflow : input m/s;
upper_rate : unknown 1/s > 0;
lower_rate : unknown 1/s > 0;
leak : unknown m/s;
tanks : dynamics(t: time) -> (upper: distance, lower: distance) =
{
    d(upper, t) ~ inflow - upper_rate * upper,
    d(lower, t) ~ upper_rate * upper - lower_rate * lower + leak
}
"""


@pytest.fixture(scope="module")
def draughty():
    """A body that cools in a draught: an Ornstein-Uhlenbeck process."""
    path = linear.disturbed_path(-np.eye(1) / TAU, np.array([20.0]), np.array([DISTURBANCE**2]), 0.2, 151, 0)
    return {"t (s)": TIMES, "T (K)": AMBIENT + path[:, 0] + np.random.default_rng(1).normal(0, NOISE, 151)}


def kernel(t, s, tau, disturbance):
    """G G' for d(T, t) + T / tau, from a known start."""
    t, s = np.meshgrid(t, s, indexing="ij")
    return disturbance**2 * tau / 2 * (np.exp(-abs(t - s) / tau) - np.exp(-(t + s) / tau))


def dense(values, tau, ambient, disturbance, noise, at=TIMES):
    """The deviance, and the mean and deviation at some times, with a flat prior on the start.

    Rasmussen and Williams, Gaussian Processes for Machine Learning, section 2.7.
    """
    inverse = np.linalg.inv(kernel(TIMES, TIMES, tau, disturbance) + noise**2 * np.eye(len(TIMES)))
    decay, cross = np.exp(-TIMES / tau), kernel(at, TIMES, tau, disturbance)
    precision = decay @ inverse @ decay
    start = decay @ inverse @ (values - ambient) / precision
    left = values - ambient - start * decay
    deviance = left @ inverse @ left - np.linalg.slogdet(inverse)[1] + np.log(precision)
    variance = np.diag(kernel(at, at, tau, disturbance) - cross @ inverse @ cross.T)
    variance = variance + (np.exp(-at / tau) - cross @ inverse @ decay) ** 2 / precision
    return deviance, ambient + start * np.exp(-at / tau) + cross @ inverse @ left, np.sqrt(variance)


def test_the_likeliest_values_are_those_of_the_dense_kernel(draughty):
    run = edgepinn.fit("cooling", draughty, method="gp")
    best = scipy.optimize.minimize(
        lambda p: dense(draughty["T (K)"], *p)[0], [TAU, AMBIENT, DISTURBANCE, NOISE]
    ).x
    assert run.parameters["tau"].value == pytest.approx(best[0], rel=0.005)
    assert run.parameters["ambient"].value == pytest.approx(best[1], abs=0.01)
    assert run.report["disturbances"]["T_dot"] == pytest.approx(best[2], rel=0.03)
    assert run.report["sensors"]["T"]["noise"] == pytest.approx(best[3], rel=0.05)


def test_the_mean_and_the_band_are_those_of_the_dense_kernel_also_beyond_the_record(draughty):
    run = edgepinn.fit("cooling", draughty, method="gp", values={"tau": TAU, "ambient": AMBIENT})
    found, at = (
        (run.report["disturbances"]["T_dot"], run.report["sensors"]["T"]["noise"]),
        np.arange(0.1, 60, 0.5),
    )
    _, mean, deviation = dense(draughty["T (K)"], TAU, AMBIENT, *found, at)
    table = edgepinn.predict(run, {"t": at})
    assert np.abs((table["T"] - mean) / deviation).max() < 0.2
    ratios = (table["T_high"] - table["T"]).to_numpy() / (1.96 * deviation)
    assert [ratios[at < 30].mean(), ratios[at > 30].mean()] == pytest.approx([1, 1], abs=0.1)


def test_only_the_equation_that_is_disturbed_gets_a_disturbance():
    t, random = np.arange(400) / 10, np.random.default_rng(0)
    inflow, rates = np.repeat(random.uniform(0, 2, 10), 40), np.array([[-0.5, 0], [0.5, -0.25]])
    system = rates, [[1, 0], [0, 1]], np.eye(2), np.zeros((2, 2))
    levels = scipy.signal.lsim(system, np.column_stack([inflow, 0 * t - 0.1]), t, [1, 2], interp=False)[1]
    levels += linear.disturbed_path(rates, np.zeros(2), np.array([0, 0.1**2]), 0.1, 400, 1)
    upper, lower = (levels + random.normal(0, [0.01, 0.05], levels.shape)).T
    log = {"t (s)": t, "inflow (m/s)": inflow, "upper (m)": upper, "lower (m)": lower}
    run = edgepinn.fit(edgepinn.parse_model(TANKS), log, method="gp")
    assert run.report["disturbances"] == pytest.approx({"upper_dot": 0, "lower_dot": 0.1}, abs=0.02)
    assert [s["noise"] for s in run.report["sensors"].values()] == pytest.approx([0.01, 0.05], rel=0.15)
    for name, value in {"upper_rate": 0.5, "lower_rate": 0.25, "leak": -0.1}.items():
        assert abs(run.parameters[name].value - value) < np.ptp(run.parameters[name].ci95) < 0.3


@pytest.mark.parametrize("case", [linear.spring(1), linear.diffusion(0)], ids=["spring", "diffusion"])
def test_a_stored_run_follows_the_exact_solution(case, tmp_path):
    edgepinn.fit(case.model, case.samples, method="gp", out=tmp_path / "run")
    run = edgepinn.load_run(tmp_path / "run")
    assert run.report["method"] == "gp"
    assert not [*run.warnings, *filter(None, run.report["disturbances"].values())]
    assert {name: p.value for name, p in run.parameters.items()} == pytest.approx(case.parameters, rel=0.02)
    table = edgepinn.predict(run, case.points)
    margin = table[f"{case.field}_high"] - table[case.field]
    assert np.all(np.abs(table[case.field] - case.truth) < 2 * margin)
    assert margin.max() < 0.1 * case.truth.std()
    assert "A Gaussian process" in (tmp_path / "run" / "report.html").read_text()


@pytest.mark.parametrize("case", [linear.diffusion(0, conditions=False), linear.diffusion(0, forcing=0.3)])
def test_a_field_with_open_edges_or_a_missing_term_lies_within_its_band(case):
    run = edgepinn.fit(case.model, case.samples, method="gp")
    table = edgepinn.predict(run, case.points)
    assert np.mean((table["u_low"] < case.truth) & (case.truth < table["u_high"])) > 0.85
    assert np.median(table["u_high"] - table["u"]) < 0.03
    assert run.parameters["k"].ci95[0] < linear.DIFFUSIVITY < run.parameters["k"].ci95[1]


@pytest.mark.parametrize(
    ("model", "column", "message"),
    [
        (
            "pendulum",
            "phi (rad)",
            r"needs a linear model, and its equation has .*g\*sin\(phi\)/L.*; linearise",
        ),
        ("spring", "x (m)", r"has quadratic\*x_dot\*Abs\(x_dot\); drop that with --set quadratic=0"),
    ],
)
def test_a_nonlinear_term_is_named(model, column, message):
    with pytest.raises(ModelError, match=message):
        edgepinn.fit(model, {"t (s)": TIMES, column: np.sin(TIMES)}, method="gp")


def test_a_misfit_may_be_the_disturbance():
    case = linear.spring(0, disturbance=0.15)
    run = edgepinn.fit(case.model, case.samples, method="gp")
    assert not run.report["equation_fits"]
    assert "unless something drives the system at random, add the term" in run.warnings[0]


def test_too_many_samples_or_none_are_refused():
    t = np.arange(1_000_001.0)
    with pytest.raises(FitError, match=r"1,000,001 samples .* limit of 1,000,000; .* --range t=FROM:TO"):
        edgepinn.fit("cooling", {"t (s)": t, "T (K)": 300 + np.exp(-t / 1e5)}, method="gp")
    with pytest.raises(FitError, match="learns from samples"):
        edgepinn.fit("diffusion", method="gp")


def test_the_slowest_alias_is_taken_also_where_one_solution_fits_poorly():
    model = configure(edgepinn.load_model("spring"), {"quadratic": 0}, ranges={"omega": "1:200"})
    run = edgepinn.fit(model, linear.spring(2, disturbance=0.05).samples, method="gp")
    assert run.parameters["omega"].value == pytest.approx(linear.OMEGA, rel=0.02)
