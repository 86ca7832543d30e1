"""The generator's statistics, the weights, and the quick form of the network."""

import numpy as np
import pytest
from scipy import stats

from edgepinn.controlling.planning.program import HALF, rate_drop
from edgepinn.controlling.planning.reference import Predictor
from edgepinn.controlling.planning.sampling import noise, weigh
from tests.controlling.planning.problems import random_predictor


def test_noise_is_triangular_and_unrelated_between_rollouts_steps_and_seeds():
    x, y = np.ix_(np.arange(1000, dtype=np.uint16), np.arange(16, dtype=np.uint16))
    samples = np.array([noise(x, y, seed) for seed in range(8)]) / 2**16
    assert stats.kstest(samples.ravel(), stats.triang(0.5, -1, 2).cdf).pvalue > 0.01
    for axis in range(3):
        for lag in (1, 2, 4):
            correlation = np.corrcoef(samples.ravel(), np.roll(samples, lag, axis).ravel())[0, 1]
            assert abs(correlation) < 4 / samples.size**0.5


@pytest.mark.parametrize("bits", [7, 20, 51])
def test_weights_are_exponential_at_any_spread(bits):
    excess = np.sort([0, (1 << bits) - 1, *np.random.default_rng(bits).integers(0, 1 << bits, 30)])
    ratio = weigh(excess + 12345) / 2 ** (11 - 8 * excess / 2**bits)
    assert 1 <= ratio.min() <= ratio.max() < 1.16


def test_equal_costs_weigh_the_same():
    assert set(weigh(np.full(32, 7))) == {2048}


@pytest.mark.parametrize("function", ["sine", "tanh"])
@pytest.mark.parametrize("bits", [(4, 5, 6), (12, 13, 13), (18, 24, 14)])
def test_products_in_floats_equal_the_integer_network(function, bits):
    network = random_predictor(0, 3, 1, hidden=(9, 4), bits=bits, function=function).network
    words = np.random.default_rng(0).integers(-HALF, HALF, (5, 2000))
    integers = np.floor(words.T / 2 ** (24 - network.input_bits) + 0.5).astype(np.int64)
    np.testing.assert_array_equal(Predictor(network)(words).T, network(integers) >> rate_drop(network))
