import numpy as np
import pytest

from edgepinn.errors import QuantizeError
from edgepinn.quantization import QuantizeOptions
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.pruning import MOST_MULTIPLICATIONS, pruned, wider_shape, without_a_neuron
from edgepinn.quantization.regression import Regression, Resampling
from edgepinn.quantization.sampling import Pool
from edgepinn.quantization.target import multiplications


def test_a_twin_goes_and_the_other_takes_over_its_weight():
    random = np.random.default_rng(0)
    first = np.array([[0.5, 0.1, 0.0], [-0.2, 0.6, 0.1], [0.5, 0.1, 0.0]])
    network, rows = FloatNetwork((first, np.array([[0.8, 0.05, 0.3, 0.0]]))), random.uniform(-1, 1, (2000, 2))
    sample = Pool(rows, network(rows), random).sample(1000)
    smaller = without_a_neuron(Regression(sample, network, 0.0, 1e-3), 1)
    assert smaller.shape == (2, 2, 1)
    assert smaller(rows) == pytest.approx(network(rows), abs=1e-3)


def test_pruning_leaves_a_false_minimum_for_the_exact_network():
    random = np.random.default_rng(0)
    rows = random.uniform(-1, 1, (4000, 1))
    values = np.sin(2 * np.pi * 3 * rows)
    slow = FloatNetwork((np.array([[0.1, 0.0]]), np.array([[0.1, 0.0]])))
    trained = pruned(slow, (1, 3, 1), Resampling(Pool(rows, values, random), 1e-3, 1e-5), random)
    assert (trained.network.shape, trained.pruned_from) == ((1, 1, 1), (1, 3, 1))
    assert trained.network(rows) == pytest.approx(values, abs=1e-3)


def test_a_pruned_network_is_kept_only_if_it_has_less_error(quantized):
    given = {"width": 3, "weight_bits": 12, "activation_bits": 13, "phase_bits": 14, "best_effort": True}
    direct, result = (quantized("cooling", prune=share, **given).result for share in (0.0, 0.5))
    if result.pruned_from is None:
        assert result == direct
    else:
        assert (result.pruned_from, result.shape) == ((2, 6, 1), direct.shape)
        assert result.outputs[0].integer_error < direct.outputs[0].integer_error


def test_the_wider_shape_keeps_within_memory():
    assert wider_shape((3, 8, 2), 1 / 3) == (3, 12, 2)
    assert wider_shape((2, 10, 10, 1), 0.0) == (2, 10, 10, 1)
    assert 1900 < multiplications(wider_shape((2, 10, 10, 1), 0.999999)) <= MOST_MULTIPLICATIONS


@pytest.mark.parametrize("share", [1, -0.1, "half", np.nan])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(QuantizeError, match="prune is"):
        QuantizeOptions(prune=share)
