"""Equations solved from their conditions alone, against exact solutions."""

import functools

import numpy as np
import pytest
import scipy.io
import scipy.optimize
import scipy.special

import edgepinn
from benchmarks import exact
from benchmarks.fields import relative_error


@functools.cache
def bundled(name, tolerance):
    return edgepinn.fit(name, tolerance=tolerance)


def solve(text, *data, **options):
    return edgepinn.fit(edgepinn.parse_model(text), *data, **options)


@pytest.mark.parametrize(
    ("name", "tolerance", "within"),
    [
        ("burgers", 1e-2, 1e-2),
        ("burgers", 1e-6, 1e-6),
        ("burgers", 1e-8, 1e-8),
        ("wave", 1e-6, 1e-6),
        ("diffusion", 1e-6, 1e-6),
        ("laplace", 1e-6, 1e-6),
        ("kdv", 1e-6, 1e-6),
        ("schroedinger", 1e-6, 2e-4),
        ("poisson-l-shape", 1e-5, 3e-4),
    ],
)
def test_bundled_models_and_their_error_estimates(name, tolerance, within):
    run = bundled(name, tolerance)
    error = relative_error(run, getattr(exact, name.replace("-", "_")))
    assert error <= within
    assert error / 4 <= run.report["error_estimate"] <= 30 * error
    assert bool(run.warnings) == (run.report["error_estimate"] > 3 * tolerance)


@pytest.mark.parametrize(("name", "file"), [("kdv", "KdV.mat"), ("schroedinger", "NLS.mat")])
def test_raissis_arrays(shared_data, name, file):
    arrays = scipy.io.loadmat(shared_data / "reference-raissi" / file)
    grid = arrays["tt"].ravel(), arrays["x"].ravel()
    assert relative_error(bundled(name, 1e-6), lambda *_: arrays["uu"].T, grid) <= 2e-4


def test_neumann_and_robin_ends_in_real_units():
    root = scipy.optimize.brentq(lambda m: m * np.tan(m * 0.04) - 25, 1, 39)
    run = solve(f"""a: constant = 34 mm**2/s; h: constant = 25 1/m; air: constant = 20 degC; m: constant = {root!r} 1/m;
        rod: dynamics(t: time in [0, 2 min], x: distance in [0, 4 cm]) -> (T: temperature) = {{
        d(T, t) ~ a * d(T, x, 2), at t = 0: T ~ air + 30 K * cos(m * x),
        at x = 0: d(T, x) ~ 0, at x = end(x): d(T, x) ~ -h * (T - air) }}""")
    t, x = np.linspace(0, 120, 50), np.linspace(0, 0.04, 50)[::-1]
    expected = 293.15 + 30 * np.cos(root * x) * np.exp(-34e-6 * root**2 * t)
    assert edgepinn.predict(run, {"t": t, "x": x})["T"].to_numpy() == pytest.approx(expected, abs=1e-4)


def test_an_end_that_is_suddenly_heated():
    run = solve("""a: constant = 1 m**2/s;
        rod: dynamics(t: time in [0, 1 s], x: distance in [0, 12 m]) -> (u: dimensionless) = {
        d(u, t) ~ a * d(u, x, 2), at t = 0: u ~ 0, at x = 0: u ~ 1, at x = 12 m: u ~ 0 }""")
    t, x = np.linspace(0.01, 1, 50), np.linspace(0.05, 3, 50)
    expected = scipy.special.erfc(x / (2 * np.sqrt(t)))
    assert edgepinn.predict(run, {"t": t, "x": x})["u"].to_numpy() == pytest.approx(expected, abs=1e-4)


def test_advection_round_a_ring():
    run = solve("""c: constant = 2 m/s; k: constant = 1 1/m;
        ring: dynamics(t: time in [0, 3 s], x: distance in [0, 1 m] periodic) -> (u: dimensionless) = {
        d(u, t) + c * d(u, x) ~ 0, at t = 0: u ~ exp(sin(2 * pi * k * x)) }""")
    assert relative_error(run, lambda t, x: np.exp(np.sin(2 * np.pi * (x - 2 * t)))) <= 1e-5


def test_a_disc_with_a_hole_and_a_flux():
    run = solve("""q: constant = 2 1/m;
        ring: dynamics(x: distance, y: distance) -> (u: dimensionless) = {
        region rim = disc((0, 0), 2 m), hole bore = disc((0, 0), 0.5 m),
        d(u, x, 2) + d(u, y, 2) ~ 0, on rim: u ~ 0, on bore: normal(u) ~ q }""")

    def truth(x, y):
        return np.where((np.hypot(x, y) >= 0.5) & (np.hypot(x, y) <= 2), np.log(2 / np.hypot(x, y)), np.nan)

    assert relative_error(run, truth) <= 1e-5
    assert np.isnan(edgepinn.predict(run, {"x": [0.1], "y": [0.1]})["u"][0])


def test_torsion_of_a_triangle():
    run = solve("""L: constant = 1 m; H: constant = 0.8660254037844386 m;
        bar: dynamics(x: distance, y: distance) -> (u: area) = {
        region = polygon((-L / 2, 0), (L / 2, 0), (0, H)), d(u, x, 2) + d(u, y, 2) ~ -1, on boundary: u ~ 0 }""")
    x, y, height = np.array([0, 0.2, -0.1]), np.array([0.29, 0.1, 0.6]), np.sqrt(0.75)
    expected = y * ((height - y) ** 2 - 3 * x**2) / (4 * height)
    assert edgepinn.predict(run, {"x": x, "y": y})["u"].to_numpy() == pytest.approx(expected, rel=1e-5)


def test_a_cooling_disc():
    root = float(scipy.special.jn_zeros(0, 1)[0])
    run = solve(
        """a: constant = 1 m**2/s; R: constant = 1 m;
        plate: dynamics(t: time in [0, 0.6 s], x: distance, y: distance) -> (u: dimensionless) = {
        region = disc((0, 0), R), d(u, t) ~ a * (d(u, x, 2) + d(u, y, 2)),
        at t = 0: u ~ 1 - (x**2 + y**2) / R**2, on boundary: u ~ 0 }""",
        tolerance=1e-3,
    )
    r = np.array([0, 0.3, 0.8])
    expected = 8 / (root**3 * scipy.special.j1(root)) * scipy.special.j0(root * r) * np.exp(-0.5 * root**2)
    table = edgepinn.predict(run, {"t": [0.5] * 3, "x": 0.6 * r, "y": -0.8 * r})
    assert table["u"].to_numpy() == pytest.approx(expected, abs=5e-4)


CUBE = """a: constant = 1 m**2/s; k: constant = 1 1/m;
    cube: dynamics(t: time in [0, 0.1 s], x: distance in [0, 1 m], y: distance in [0, 1 m], z: distance in [0, 1 m])
    -> (u: dimensionless) = { d(u, t) ~ a * (d(u, x, 2) + d(u, y, 2) + d(u, z, 2)),
    at t = 0: u ~ sin(pi * k * x) * sin(pi * k * y) * cos(pi * k * z / 2),
    at z = 0: d(u, z) ~ 0, on boundary: u ~ 0 }"""


def test_three_dimensions_and_time():
    t, x, y, z = np.random.default_rng(0).random((4, 200)) * [[0.1], [1], [1], [1]]
    table = edgepinn.predict(solve(CUBE, tolerance=1e-3), {"t": t, "x": x, "y": y, "z": z})
    expected = np.sin(np.pi * x) * np.sin(np.pi * y) * np.cos(np.pi * z / 2) * np.exp(-2.25 * np.pi**2 * t)
    assert table["u"].to_numpy() == pytest.approx(expected, abs=2e-3)


def test_torch_factors_to_the_same_solution():
    assert relative_error(edgepinn.fit("laplace", device="cpu"), exact.laplace) <= 1e-6
    with pytest.raises(edgepinn.FitError, match="cannot use the device"):
        edgepinn.fit("laplace", device="abacus")


def test_a_stored_field_predicts_the_same_and_keeps_its_pictures(tmp_path):
    fresh, points = (
        edgepinn.fit("kdv", tolerance=1e-3, out=tmp_path / "r"),
        {"t": [0, 0.37, 1], "x": [-1, 0.2, 1]},
    )
    assert edgepinn.predict(tmp_path / "r", points).equals(edgepinn.predict(fresh, points))
    (frames,) = edgepinn.load_run(tmp_path / "r").frames
    assert (frames.across.name, frames.down.name) == ("t", "x")
    assert frames.fitted[0, :, 0] == pytest.approx(np.cos(np.pi * np.linspace(-1, 1, 257)[1::2]), abs=0.02)
    with pytest.raises(edgepinn.DataError, match="--range t="):
        edgepinn.predict(fresh, {"t": [2.0], "x": [0.0]})


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("d(u, t) ~ a * d(u, x, 2), at t = 0: u ~ 1, at x = 0: u ~ 1", "1 of the 2 conditions"),
        (
            "d(u, t) ~ a * d(u, x, 2) + 9 Hz * u**2, at t = 0: u ~ 1, on boundary: normal(u) ~ 0",
            "beyond t = 0.111",
        ),
    ],
)
def test_what_cannot_be_solved_is_refused(statements, message):
    head = "a: constant = 1 m**2/s; m: dynamics(t: time in [0, 1 s], x: distance in [0, 1 m]) -> (u: dimensionless)"
    with pytest.raises(edgepinn.FitError, match=message):
        solve(f"{head} = {{ {statements} }}", tolerance=1e-3)


def test_a_brief_pulse_is_not_stepped_over():
    run = solve(
        """a: constant = 1e-3 m**2/s; k: constant = 1 1/m; w: constant = 1 1/s;
        rod: dynamics(t: time in [0, 100 s], x: distance in [0, 1 m]) -> (u: dimensionless) = {
        d(u, t) ~ a * d(u, x, 2) + w * cos(pi * k * x) * exp(-((w * t - 41) / 0.1)**2),
        at t = 0: u ~ cos(pi * k * x), on boundary: normal(u) ~ 0 }""",
        tolerance=1e-4,
    )
    rate = 1e-3 * np.pi**2
    expected = np.exp(-100 * rate) + 0.1 * np.sqrt(np.pi) * np.exp(-59 * rate)
    assert edgepinn.predict(run, {"t": [100.0], "x": [0.0]})["u"][0] == pytest.approx(expected, abs=5e-4)


def test_a_membrane_driven_at_its_resonance_has_no_solution():
    with pytest.raises(edgepinn.FitError, match="no solution"):
        solve(
            """k: constant = 1 1/m;
            drum: dynamics(x: distance in [0, 1 m], y: distance in [0, 1 m]) -> (u: dimensionless) = {
            d(u, x, 2) + d(u, y, 2) + 2 * (pi * k)**2 * u ~ k**2, on boundary: u ~ 0 }""",
            tolerance=1e-4,
        )


def test_a_trace_beside_a_field_of_the_same_unit():
    run = solve("""a: constant = 0.01 m**2/s; k: constant = 1 1/m;
        pair: dynamics(t: time in [0, 0.5 s], x: distance in [0, 1 m]) -> (u: dimensionless, v: dimensionless) = {
        d(u, t) ~ a * d(u, x, 2), d(v, t) ~ a * d(v, x, 2), at t = 0: u ~ 1e-7 * cos(9 * pi * k * x),
        at t = 0: v ~ cos(pi * k * x), on boundary: normal(u) ~ 0, on boundary: normal(v) ~ 0 }""")
    t, x = np.random.default_rng(0).random((2, 200)) * [[0.5], [1]]
    expected = 1e-7 * np.cos(9 * np.pi * x) * np.exp(-0.81 * np.pi**2 * t)
    assert edgepinn.predict(run, {"t": t, "x": x})["u"].to_numpy() == pytest.approx(expected, abs=2e-12)


def test_an_edge_that_follows_a_logged_input():
    t = np.linspace(0, 1, 401)
    run = solve(
        """g: input dimensionless; a: constant = 1 m**2/s; k: constant = 1 1/m;
        rod: dynamics(t: time, x: distance in [0, 1 m]) -> (u: dimensionless) = { d(u, t) ~ a * d(u, x, 2),
        at t = 0: u ~ cos(k * x), at x = 0: u ~ g, at x = 1 m: u ~ g * cos(1) }""",
        {"t (s)": t, "g": np.exp(-t)},
    )
    assert relative_error(run, lambda t, x: np.exp(-t) * np.cos(x)) <= 1e-5


def test_a_hot_plate_that_cools_through_its_edges():
    """The product of two slabs' series."""

    def slab(t, x, half):
        roots = [
            scipy.optimize.brentq(lambda z: z * np.tan(z) - 30 * half, n * np.pi, (n + 0.4999999) * np.pi)
            for n in range(60)
        ]
        z = np.array(roots)[:, None]
        terms = 4 * np.sin(z) / (2 * z + np.sin(2 * z)) * np.cos(z * (x / half - 1))
        return (terms * np.exp(-1e-5 * t * (z / half) ** 2)).sum(axis=0)

    run = solve(
        """a: constant = 1e-5 m**2/s; h: constant = 30 1/m;
        m: dynamics(t: time in [0, 100 s], x: distance in [0, 8 cm], y: distance in [0, 6 cm]) -> (T: temperature) = {
        d(T, t) ~ a * (d(T, x, 2) + d(T, y, 2)), at t = 0: T ~ 350 K, on boundary: normal(T) ~ -h * (T - 295 K) }""",
        tolerance=1e-3,
    )
    t, x, y = np.random.default_rng(0).uniform([1, 0, 0], [100, 0.08, 0.06], (300, 3)).T
    error = (
        edgepinn.predict(run, {"t": t, "x": x, "y": y})["T"] - 295 - 55 * slab(t, x, 0.04) * slab(t, y, 0.03)
    )
    assert np.sqrt(np.mean(error**2)) <= 1e-3 * 55 / 3


def test_a_front_that_runs_into_an_unstable_state_keeps_to_the_tolerance():
    """Fisher's equation, with the front of Ablowitz and Zeppetella. Each window's error grows twentyfold."""
    run = solve(
        """k: constant = 1 1/m; r: constant = 1 1/s;
        m: dynamics(t: time in [0, 20 s], x: distance in [-10 m, 60 m]) -> (u: dimensionless) = {
        let front = (1 + exp(k * x / sqrt(6) - 5 / 6 * r * t))**-2,
        d(u, t) / r ~ d(u, x, 2) / k**2 + u * (1 - u), at t = 0: u ~ front, on boundary: u ~ front }""",
        tolerance=1e-3,
    )
    error = relative_error(run, lambda t, x: (1 + np.exp(x / 6**0.5 - 5 / 6 * t)) ** -2.0)
    assert error < min(1e-3, 2 * run.report["error_estimate"])
