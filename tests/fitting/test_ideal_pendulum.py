"""The dissertation's simulated cases."""

import numpy as np
import pytest

import edgepinn
from benchmarks.dissertation import NOISY
from benchmarks.pendulums import GRID, fit_ideal, ideal, rmse

POINTS = {
    "5 even": np.linspace(0, 6, 5),
    "10 even": np.linspace(0, 6, 10),
    "5 adjacent": GRID[:5],
    **{
        f"{count} random, seed {seed}": np.sort(
            np.random.default_rng(seed).choice(GRID, count, replace=False)
        )
        for count in (5, 10)
        for seed in range(5)
    },
}


@pytest.mark.parametrize("name", POINTS)
def test_a_few_exact_points_give_the_whole_swing(name):
    assert rmse(fit_ideal(POINTS[name], ideal(POINTS[name])), GRID, ideal(GRID)) <= 1e-6


def test_a_forecast_from_five_adjacent_points_needs_no_range():
    run = edgepinn.fit("pendulum-ideal", {"t": GRID[:5], "phi": ideal(GRID[:5])})
    assert rmse(run, GRID, ideal(GRID)) <= 1e-6


@pytest.mark.parametrize("noise", NOISY)
def test_noisy_points_beat_the_dissertation(noise):
    times = np.linspace(0, 6, 100)
    noises = (np.random.default_rng(seed).normal(0, noise, 100) for seed in range(20))
    errors = [rmse(fit_ideal(times, ideal(times) + n), GRID, ideal(GRID)) for n in noises]
    assert np.mean(errors) <= 0.6 * NOISY[noise][0]


def test_without_physics_dense_points_are_followed_and_sparse_ones_are_not():
    dense, sparse = np.linspace(0, 6, 150), POINTS["5 even"]
    assert rmse(fit_ideal(dense, ideal(dense), method="network"), GRID, ideal(GRID)) < 0.004
    assert rmse(fit_ideal(sparse, ideal(sparse), method="network"), GRID, ideal(GRID)) > 0.5


def test_the_same_seed_gives_the_same_result():
    times = POINTS["10 even"]
    angles = ideal(times) + np.random.default_rng(0).normal(0, 0.05, 10)
    one, other = (edgepinn.predict(fit_ideal(times, angles, seed=3), {"t": GRID}) for _ in range(2))
    assert one.equals(other)
