"""Fields fitted to simulated and to real data."""

import numpy as np
import pytest

import edgepinn
from benchmarks import exact, fields, thermal
from benchmarks.unseen_systems import SYSTEMS
from examples import simulated_block, simulated_rod

ALPHA = 3e-5
PROBES = np.array([3, 8, 14, 19, 27, 33]) * 1e-3
T = np.arange(0, 200, 0.1)


def rod_log(positions=PROBES):
    """A wave of 40 s running into a long rod; each probe has an offset."""
    random, depth = np.random.default_rng(0), np.sqrt(2 * ALPHA / (2 * np.pi / 40))
    truth = 300 + 3 * np.exp(-positions / depth) * np.cos(2 * np.pi * T[:, None] / 40 - positions / depth)
    read = truth + random.normal(0, 0.3, len(positions)) + random.normal(0, 0.02, truth.shape)
    return {"t (s)": T, **{f"p{i} (K)": column for i, column in enumerate(read.T)}}, read


def fit_rod(log, error=""):
    return edgepinn.fit(
        "heat-rod", log, columns=[f"T@{1e3 * x:g}mm{error}=p{i}" for i, x in enumerate(PROBES)]
    )


def test_a_rod_with_an_offset_on_each_probe():
    log, read = rod_log()
    run = fit_rod(log)
    low, high = run.parameters["alpha"].ci95
    assert 0.98 * ALPHA < low < ALPHA < high < 1.02 * ALPHA
    table = edgepinn.predict(run, {"t": T, "x": np.full(len(T), PROBES[2])}, as_measured=True)
    assert np.std(table["T"] - read[:, 2]) == pytest.approx(0.02, rel=0.1)
    assert np.mean((table["T_low"] < read[:, 2]) & (read[:, 2] < table["T_high"])) == pytest.approx(
        0.95, abs=0.02
    )
    assert len(run.traces) == len(PROBES)


def test_the_probes_uncertainty_enters_the_interval():
    """Against the scatter of fits to rods whose probes really are misplaced by that much."""
    stated = fit_rod(rod_log()[0], "+-0.05mm").parameters["alpha"].ci95
    shifts = 5e-5 * np.eye(len(PROBES))
    exactly = fit_rod(rod_log()[0]).parameters["alpha"].value
    moves = [fit_rod(rod_log(PROBES + shift)[0]).parameters["alpha"].value - exactly for shift in shifts]
    assert np.ptp(stated) == pytest.approx(2 * 1.96 * np.linalg.norm(moves), rel=0.25)


@pytest.mark.parametrize("heater", ["edge", "inside"])
def test_the_simulated_block(heater):
    block = simulated_block.simulate(heater)
    run = fields.fit_block(block)
    assert fields.block_rmse(run, block) <= 0.1
    assert run.parameters["alpha"].value == pytest.approx(simulated_block.ALPHA, rel=0.02)
    assert run.warnings == []
    sources = run.report["sources"]
    assert sources["unevenness"]["share"] == 0
    if heater == "inside":
        assert sources["heater"]["onset"] == pytest.approx(400, abs=30)
        assert 0 < sources["heater"]["share"] < 0.2
    else:
        assert sources["inflow"]["at"]["x"] == pytest.approx(0, abs=1e-9)


def cooling_plate(rows, columns):
    """Three modes of an insulated 40 x 30 mm plate that conducts twice as well along x."""
    t, y, x = np.meshgrid(
        np.linspace(0, 30, 300), *((np.arange(n) + 0.5) * 0.03 / rows for n in (rows, columns)), indexing="ij"
    )
    along, across = np.pi / 0.04, np.pi / 0.03
    modes = np.cos(along * x) * np.exp(-2e-5 * along**2 * t) + np.cos(across * y) * np.exp(
        -1e-5 * across**2 * t
    )
    modes += np.cos(2 * along * x) * np.exp(-8e-5 * along**2 * t)
    return 310 + 10 * modes + np.random.default_rng(0).normal(0, 0.2, t.shape)


def fit_plate(model, frames, **options):
    return edgepinn.fit(model, frames, rate=299 / 30, columns=["T=:K"], **{"pitch": "2mm"} | options)


def test_a_diffusivity_for_each_axis_and_the_pitchs_uncertainty():
    run = fit_plate("heat-plate-axes", cooling_plate(15, 20), pitch="2mm+-3%")
    for name, truth in (("alpha_x", 2e-5), ("alpha_y", 1e-5)):
        assert run.parameters[name].value == pytest.approx(truth, rel=0.01)
        # A diffusivity goes with the square of the pitch.
        assert np.ptp(run.parameters[name].ci95) == pytest.approx(2 * 1.96 * 0.06 * truth, rel=0.1)


def test_a_mask_and_a_pattern_of_offsets(tmp_path):
    keep, pattern = np.ones((9, 12)), np.random.default_rng(1).normal(0, 0.5, (9, 12))
    keep[:3, :4] = 0
    frames = np.where(keep, cooling_plate(9, 12) + pattern, 280.0)
    run = fit_plate("heat-plate-axes", frames, mask=keep, pitch=0.01 / 3, out=tmp_path / "r")
    assert run.parameters["alpha_x"].value == pytest.approx(2e-5, rel=0.02)
    assert run.report["sensors"]["T"]["rmse"] == pytest.approx(0.2, rel=0.03)
    table = edgepinn.predict(
        tmp_path / "r", {"t": [30, 30], "x": [0.025, 0.001], "y": [0.015, 0.001]}, as_measured=True
    )
    assert table["T"][0] == pytest.approx(frames[-20:, 4, 7].mean(), abs=0.15)
    assert np.isnan(table["T"][1])


def test_burgers_viscosity_from_scattered_samples_with_unknown_edges():
    random = np.random.default_rng(0)
    t, x = random.uniform(0, 1, 3000), random.uniform(-1, 1, 3000)
    model = edgepinn.parse_model("""nu: unknown diffusivity > 0;
        m: dynamics(t: time, x: distance) -> (u: speed) = { d(u, t) + u * d(u, x) ~ nu * d(u, x, 2) }""")
    decay = np.exp(-0.05 * np.pi**2 * t)
    u = 0.1 * np.pi * decay * np.sin(np.pi * x) / (1.2 + decay * np.cos(np.pi * x))
    run = edgepinn.fit(model, {"t (s)": t, "x": x, "u": u + random.normal(0, 0.002, len(t))})
    assert run.parameters["nu"].value == pytest.approx(0.05, rel=0.005)
    assert run.report["sensors"]["u"]["noise"] == pytest.approx(0.002, rel=0.1)
    assert run.solution.patches[0].network.size < 10 * len(t)


def test_burgers_viscosity_through_its_shock():
    random = np.random.default_rng(0)
    t, x = random.uniform(0, 1, 4000), random.uniform(-1, 1, 4000)
    model = edgepinn.parse_model("""nu: unknown diffusivity > 0; k: constant = 1 1/m; c: constant = 1 m/s;
        m: dynamics(t: time in [0, 1 s], x: distance in [-1 m, 1 m]) -> (u: speed) = {
        d(u, t) + u * d(u, x) ~ nu * d(u, x, 2), at t = 0: u ~ -c * sin(pi * k * x), on boundary: u ~ 0 }""")
    run = edgepinn.fit(
        model, {"t (s)": t, "x": x, "u": exact.burgers(t, x) + random.normal(0, 0.005, len(t))}
    )
    assert run.parameters["nu"].value == pytest.approx(0.01 / np.pi, rel=0.02)


def test_a_wave_is_not_heat():
    t = T[::5]
    wave = np.cos(2 * np.pi * t[:, None] / 40) * np.cos(150 * PROBES)
    read = np.random.default_rng(0).normal(300 + wave, 0.01)
    with pytest.raises(edgepinn.FitError, match="unexplained"):
        fit_rod({"t (s)": t, **{f"p{i} (K)": column for i, column in enumerate(read.T)}})


@pytest.mark.parametrize("name", fields.BRASS_RODS)
def test_the_brass_rods(shared_data, name):
    assert fields.fit_rod(name).parameters["alpha"].value == pytest.approx(34e-6, rel=0.05)


def test_physics_makes_far_more_of_one_frame_in_500():
    block = simulated_block.simulate("inside")
    ours, plain = (
        fields.block_rmse(fields.fit_block(block, every=500, method=m), block, 97)
        for m in ("pinn", "network")
    )
    assert plain < 0.5
    assert ours <= plain / 3


def test_the_strip_with_missing_values_and_spikes(shared_data):
    row = thermal.strip(shared_data / "thermal-mlx90640-strip" / "ds-16-55-20200704-DSN4xG200uA5u.raw")
    assert row["ratio"] <= 1.3
    assert row["diffusivity"] == "not determined"


def test_the_interval_allows_for_a_heaters_faint_fringe():
    """A Gaussian heater on an insulated plate, summed over the plate's cosine modes."""
    x, t, length, alpha = (np.arange(14) + 0.5) * 2e-3, np.linspace(0, 40, 80), 0.028, 1e-5
    fine, waves = (np.arange(560) + 0.5) * 5e-5, np.arange(30) * np.pi / length
    shape = (
        np.cos(np.outer(waves, fine)) @ np.exp(-(((fine - 0.015) / 3e-3) ** 2) / 2) / 560 * (1 + (waves > 0))
    )
    rates, modes = alpha * np.add.outer(waves**2, waves**2) + 0.003, shape * np.cos(np.outer(x, waves))
    frames = 295 + 3 * modes @ (-np.expm1(-rates * t[:, None, None]) / rates) @ modes.T
    frames += np.random.default_rng(0).normal(0, 0.1, frames.shape)
    run = edgepinn.fit("heat-plate", frames, rate=79 / 40, columns=["T=:K"], pitch="2mm")
    low, high = run.parameters["alpha"].ci95
    assert 0.7 * alpha < low < alpha < high < 1.4 * alpha


def test_a_strings_speed_with_no_guess():
    t, x = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, 400), np.linspace(0, 1, 12)))
    u = np.sin(np.pi * x) * np.cos(3 * np.pi * t) + 0.3 * np.sin(3 * np.pi * x) * np.sin(9 * np.pi * t)
    model = edgepinn.parse_model("""c: unknown speed > 0;
        string: dynamics(t: time, x: distance in [0, 1 m]) -> (u: distance) = {
        d(u, t, 2) ~ c**2 * d(u, x, 2), on boundary: u ~ 0 }""")
    noise = np.random.default_rng(0).normal(0, 0.02, len(t))
    run = edgepinn.fit(model, {"t (s)": t, "x (m)": x, "u (mm)": u + noise})
    assert run.parameters["c"].value == pytest.approx(3, rel=0.005)
    assert run.warnings == []


def test_a_plate_that_cools_evenly_gives_its_loss_and_no_diffusivity():
    kelvin = 295 + 60 * np.exp(-0.02 * np.arange(300) * 30 / 299 * 4)[:, None, None]
    frames = kelvin + np.random.default_rng(0).normal(0, 0.2, (300, 12, 14))
    # In an even plate, loss through the edges looks like loss through the face.
    run = fit_plate("heat-plate", frames, values={"edge_loss": 0})
    assert run.parameters["loss"].value == pytest.approx(0.08, rel=0.01)
    assert run.parameters["air"].value == pytest.approx(295, abs=0.2)
    assert not run.parameters["alpha"].identifiable


@pytest.mark.parametrize("name", ["beam", "river"])
def test_four_probes_in_awkward_units_with_no_guess(name, tmp_path):
    """A slender beam's modulus is 10^7 times what its unit suggests; the river is finer than its probes."""
    system = SYSTEMS[name]
    run = edgepinn.fit(system.model, system.write_log(tmp_path / "log.csv"), columns=system.flags)
    for unknown, truth in system.truth.items():
        low, high = run.parameters[unknown].ci95
        assert 0.9 * truth < low < truth < high < 1.1 * truth
    assert run.warnings == []


def test_a_heaters_watts_give_the_conductivity_with_no_guess():
    rod, times = simulated_rod, np.arange(0, 900, 5.0)
    power = np.take([0, 4, 1.0], (times // 300).astype(int))
    read = rod.temperatures(power[:-1], 5.0, np.array([0.01, 0.05, 0.1]))
    read += np.random.default_rng(0).normal(0, 0.05, read.shape)
    model = edgepinn.parse_model("""k: unknown thermalConductivity > 0; capacity: unknown J/(m**3*K) > 0;
        h: unknown W/(m**2*K) > 0; air: unknown temperature; r: constant = 5 mm; power: input W;
        rod: dynamics(t: time, x: distance in [0, 10 cm]) -> (T: temperature) = {
        capacity * d(T, t) ~ k * d(T, x, 2) - 2 * h / r * (T - air),
        at x = 0: -k * pi * r**2 * d(T, x) ~ power, at x = end(x): d(T, x) ~ 0 }""")
    log = {"t (s)": times, "power (W)": power} | {f"p{i} (K)": column for i, column in enumerate(read.T)}
    run = edgepinn.fit(model, log, columns=["T@1cm=p0", "T@5cm=p1", "T@10cm=p2"])
    conductivity = 1 / (rod.GAIN * np.pi * 5e-3**2)
    assert run.parameters["k"].value == pytest.approx(conductivity, rel=0.003)
    assert run.parameters["capacity"].value == pytest.approx(conductivity / rod.ALPHA, rel=0.003)


def test_spikes_among_scattered_samples_are_left_out():
    random = np.random.default_rng(0)
    t, x = random.uniform(0, 1, (2, 300))
    u = np.exp(-0.2 * np.pi**2 * t) * np.sin(np.pi * x) + random.normal(0, 0.003, len(t))
    u[np.flatnonzero(t > 0.2)[:6]] += [10, -3, 1, 1, 0.3, -0.1]
    model = edgepinn.parse_model("""k: unknown diffusivity > 0;
        m: dynamics(t: time in [0, 1 s], x: distance in [0, 1 m]) -> (u: speed) = {
        d(u, t) ~ k * d(u, x, 2), on boundary: u ~ 0 }""")
    run = edgepinn.fit(model, {"t (s)": t, "x": x, "u": u})
    assert run.parameters["k"].value == pytest.approx(0.2, rel=0.01)
    assert run.report["sensors"]["u"]["spikes"] == 6
    assert any(note.startswith("6 of the") and "spikes" in note for note in run.report["notes"])


def test_many_spikes_of_any_size_with_no_conditions():
    random = np.random.default_rng(5)
    t, x = random.uniform(0, 10, 500), random.uniform(-10, 10, 500)
    u = exact.diffusion(t, x) + random.normal(0, 1e-3, len(t))
    u[:60] += 1
    u[:3] = -9999, 1e9, 50
    model = edgepinn.parse_model("""k: unknown diffusivity > 0;
        m: dynamics(t: time in [0, 10 s], x: distance in [-10 m, 10 m]) -> (u: 1/m) = {
        d(u, t) ~ k * d(u, x, 2) }""")
    run = edgepinn.fit(model, {"t (s)": t, "x": x, "u": u})
    low, high = run.parameters["k"].ci95
    assert 0.98 < low < 1 < high < 1.02
    assert 60 <= run.report["sensors"]["u"]["spikes"] <= 63
    assert run.report["sensors"]["u"]["noise"] == pytest.approx(1e-3, rel=0.15)
    assert run.solution.patches[0].network.size < 10 * len(t)


def test_a_network_with_no_physics_follows_a_plane():
    t, x = np.linspace(0, 890, 28)[:, None, None], np.arange(8) * 2.5e-3
    frames = 295 - (20 - 200 * x - 50 * x[:, None]) * np.expm1(-t / 300)
    frames += np.random.default_rng(0).normal(0, 2, frames.shape)
    run = fit_plate("heat-plate", frames, method="network")
    assert run.report["sensors"]["T"]["rmse"] == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("method", ["pinn", "gp"])
def test_a_wave_that_scattered_samples_hardly_show_lies_within_its_band(method):
    t, x = np.random.default_rng(2).random((2, 700)) * [[6], [1]]
    u = sum(a * np.sin(n * np.pi * x) * np.cos(n * np.pi * t) for n, a in ((1, 1), (3, 0.5)))
    read = u[:300] + np.random.default_rng(3).normal(0, 0.02, 300)
    run = edgepinn.fit("wave", {"t": t[:300], "x": x[:300], "u": read}, method=method)
    table = edgepinn.predict(run, {"t": t[300:], "x": x[300:]})
    assert np.abs(table["u"] - u[300:]).max() < 1e-4
    assert np.mean((table["u_low"] <= u[300:]) & (u[300:] <= table["u_high"])) > 0.9
