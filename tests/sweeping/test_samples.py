from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import edgepinn
from edgepinn.data.measurements import Measurements, Record, Series, Stack
from edgepinn.model import configure
from edgepinn.sweeping import samples
from edgepinn.sweeping.grid import Fitting
from edgepinn.sweeping.problems import held_out
from edgepinn.sweeping.simulation import simulate

EVERYTHING = Fitting("m", "pinn", None, None, 0.0, 0)


def record_of(times, values):
    return Record("log", {"T": Series(times, values)}, {})


def problem_of(log, model=None):
    data = Measurements((record_of(log["t"], log["T"]),))
    return held_out(model or edgepinn.load_model("cooling"), data, "gaps", 0.2)


def trained(problem, **changes):
    return problem.training(replace(EVERYTHING, **changes)).records[0].readings["T"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(3, 200), st.floats(0.01, 0.99), st.sampled_from(samples.HOLD_OUTS))
def test_the_share_is_held_out_and_the_first_sample_stays(count, share, kind):
    times = np.arange(count, dtype=float)
    held = samples.held_times(record_of(times, times), kind, share)
    assert len(set(held)) == len(held) == np.clip(round(share * count), 1, count - 2)
    assert held[0] > 0
    assert (held[-1] == times[-1]) == (kind == "end")


def test_gaps_are_five_stretches():
    times = np.arange(100.0)
    held = samples.held_times(record_of(times, times), "gaps", 0.1)
    assert held.tolist() == [9, 10, 29, 30, 49, 50, 69, 70, 89, 90]


@pytest.mark.parametrize("spacing", ["even", "random", "first"])
def test_no_training_sample_is_judged(cup, spacing):
    problem = problem_of(cup)
    times = trained(problem, points=200, spacing=spacing).times
    assert len(np.unique(times)) == 200
    assert not np.isin(problem.tested[0][0].coordinates, times).any()


def test_a_spike_is_not_judged_by(cup):
    cup["T"][30] = -999
    values = problem_of(cup).tested[0][0].values
    assert (len(values), values.min() > 289) == (59, True)


def test_a_condition_keeps_its_first_sample(cup):
    text = edgepinn.load_model("cooling").source.replace("/ tau", "/ tau, at t = start(t): T ~ 350 K")
    assert trained(problem_of(cup, edgepinn.parse_model(text)), points=4, spacing="random").times[0] == 0


@pytest.mark.parametrize(("noise", "kelvin"), [(2.0, 2), ("2degC", 2), ("3.6 degF", 2), ("10%", 1.55)])
def test_noise_is_a_difference(cup, noise, kelvin):
    problem = problem_of(cup)
    assert (trained(problem, noise=noise).values - trained(problem).values).std() == pytest.approx(
        kelvin, rel=0.1
    )


def test_a_stack_gives_frames_or_scattered_points():
    times, places, random = np.arange(11.0), np.arange(4.0)[:, None], np.random.default_rng(0)
    stack = Stack(
        "T", times, np.ones(11), 10 * times[:, None] + places.T, places, np.ones(4), np.zeros(4), (0, 10)
    )
    assert samples.chosen("T", stack, 12, "even", random).times.tolist() == [0, 5, 10]
    cloud = samples.chosen("T", stack, 12, "random", random)
    assert len(set(cloud.values)) == 12
    np.testing.assert_array_equal(cloud.values, cloud.coordinates @ [10, 1])


def test_a_simulation_is_scipys_solution():
    model = configure(edgepinn.load_model("pendulum"), ranges={"t": (0, 2)})
    pool, truth = simulate(model, {"L": "50cm", "viscous": 0.1, "zero": 0.3}, {"phi": "1 rad"})
    one, other = (each.records[0].readings["phi"] for each in (pool, truth))
    rates = lambda _, y: [y[1], -0.1 * y[1] - 9.81 / 0.5 * np.sin(y[0])]  # noqa: E731
    exact = solve_ivp(rates, (0, 2), [1, 0], "DOP853", other.times, rtol=1e-11, atol=1e-11).y[0]
    np.testing.assert_allclose(other.values, exact + 0.3, atol=1e-8)
    assert pool.simulated
    assert not np.isin(one.times, other.times).any()
