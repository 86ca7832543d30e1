"""The parts of training and of the rollout check, each against a truth known in closed form."""

import numpy as np
import pytest

from edgepinn.quantization.activations import SINE, TANH
from edgepinn.quantization.collocation import collocate, trace_orbits
from edgepinn.quantization.network import FloatNetwork
from edgepinn.quantization.residual import Collocating, PhysicsResidual, jets
from edgepinn.quantization.rollouts import roll_out, true_orbits, worst_errors
from edgepinn.quantization.rounding import FeedbackRounding, Grid, Precision
from edgepinn.quantization.scaling import scale_plant
from edgepinn.quantization.training import Trainer
from edgepinn.quantization.tuning import tune
from tests.quantization.plants import PLANTS, build


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("activation", [SINE, TANH])
@pytest.mark.parametrize("shape", [(4, 3, 2), (4, 3, 4, 2)])
def test_jets_and_the_jacobian_equal_finite_differences(rng, shape, activation):
    scaled = scale_plant(PLANTS["tanks"](), None, rng)
    layers = (0.1 * rng.normal(size=(shape[k + 1], shape[k] + 1)) for k in range(len(shape) - 1))
    network = FloatNetwork(tuple(layers), activation)
    collocation = collocate(scaled, trace_orbits(scaled, rng), 50, 1e-3, rng)

    rows, nudge = collocation.rows, np.array([0, 0, 0, 1e-6])
    by_dt = (network(rows + nudge) - network(rows - nudge)) / 2e-6
    assert jets(network, rows)[-1].rate == pytest.approx((rows[:, -1:] + 1) * by_dt, abs=1e-8)

    problem = PhysicsResidual(scaled, collocation, network, noise=1e-3)
    x = network.parameters
    columns = [
        (problem.residual(x + step) - problem.residual(x - step)) / 2e-6 for step in 1e-6 * np.eye(len(x))
    ]
    np.testing.assert_allclose(problem.tangent(x).jacobian, np.transpose(columns), rtol=1e-5, atol=1e-4)


def test_error_feedback_beats_nearest_and_tuning_beats_both(rng):
    trainer = Trainer(Collocating(scale_plant(PLANTS["ideal"](), None, rng), 1e-3, 3e-4, rng), SINE, rng)
    trained = trainer.train((3, 8, 2))
    x, problem = trained.network.parameters, trained.problem
    grid, tangent = Grid(trained.network, Precision(8, 14, 16)), problem.tangent(x)
    rounding = FeedbackRounding(grid, tangent.normal)

    def cost(parameters):
        assert np.array_equal(parameters, grid.nearest(parameters))
        counts = grid.integers(parameters)(np.rint(problem.rows * 2**13).astype(np.int64))
        return (problem.residual(parameters, counts * grid.output_steps) ** 2).sum()

    unquantized = (problem.residual(x) ** 2).sum()
    assert cost(rounding(x)) - unquantized < (cost(grid.nearest(x)) - unquantized) / 3
    assert cost(tune(problem, tangent, rounding)) < cost(rounding(x))


@pytest.mark.parametrize(
    ("rates", "start", "duration", "period"),
    [
        (lambda x, v: [v, -25 * x], [1e-3, 0], 10, 2 * np.pi / 5),
        (lambda x, v: [(300 - x) / 40, (300 - v) / 4000], [350, 310], 9000, 2 * np.pi * 40),
    ],
)
def test_the_longest_step_is_a_tenth_of_the_fastest_period(rng, rates, start, duration, period):
    plant = build("plant", {"x": "1", "v": "1"}, rates, start, duration)
    scaled = scale_plant(plant, None, rng)
    assert scaled.max_dt == pytest.approx(period / 10)
    assert np.abs(scaled.from_si(plant.visited_states)).max() < 0.92


@pytest.mark.parametrize(("faster", "decay"), [(0, 0), (0.01, 0), (0, 1e-3)])
def test_the_rollout_check_measures_a_known_fault(rng, faster, decay):
    scaled = scale_plant(build("spring", {"x": "1", "v": "1"}, lambda x, v: [v, -x], [1, 0], 20), None, rng)

    def predict(rows):
        turned = (rows[:, 0] + 1j * rows[:, 1]) * np.exp((-1j * (1 + faster) - decay) * rows[:, 2])
        return np.column_stack([turned.real, turned.imag])

    rollouts = roll_out(scaled, true_orbits(scaled, rng), predict)
    period_error, amplitude_error, path_error, _ = worst_errors(rollouts)
    assert period_error == pytest.approx(faster, abs=2e-4)
    assert amplitude_error == pytest.approx(1 - np.exp(-decay * 20 * np.pi), abs=5e-3)
    assert path_error is None
    assert all(rollout.steps >= 200 and rollout.dt == pytest.approx(np.pi / 10, 1e-3) for rollout in rollouts)


def test_a_chaotic_rollout_ends_before_its_neighbours_part(rng):
    def rates(x, y, z):
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3]

    plant = build("lorenz", dict.fromkeys("xyz", "1"), rates, [1, 1, 20], 30)
    scaled = scale_plant(plant, None, rng)

    def runge_kutta(rows, speed=1.0):
        x, dt, slopes = rows[:, :3], speed * rows[:, 3:], [0.0]
        for share in (0, 0.5, 0.5, 1):
            slopes.append(plant.rate(x + share * dt * slopes[-1], rows[:, :0]))
        return x + dt * (slopes[1] + 2 * slopes[2] + 2 * slopes[3] + slopes[4]) / 6

    orbits = true_orbits(scaled, rng)
    assert worst_errors(roll_out(scaled, orbits, runge_kutta))[2] < 0.01
    assert worst_errors(roll_out(scaled, orbits, lambda rows: runge_kutta(rows, 1.05)))[2] > 0.05
