"""The planners against the pendulum's equation, the optimum of a linear problem, and each other."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import lsq_linear

from edgepinn.controlling.planning import FloatPlanner, IntegerPlanner, Problem, Term
from edgepinn.errors import ControlError
from tests.compilation.networks import stored
from tests.controlling.planning.problems import SWING_UP, random_predictor, random_problem, random_question

MOTOR = stored("motor")
REST = np.zeros((SWING_UP.horizon, 1))


def swung(state, torque, length):
    def rates(_, y):
        return y[1], torque / (0.2 * length**2) - 0.15 * y[1] - 9.81 / length * np.sin(y[0])

    return solve_ivp(rates, (0, SWING_UP.dt), state, rtol=1e-6).y[:, -1]


def through_the_network(deployment, problem, parameters=()):
    def step(states, commands):
        held = np.tile([*parameters, problem.dt], (len(states), 1))
        return deployment.evaluate(np.hstack([states, commands, held]))[0]

    return FloatPlanner(deployment, problem, step)


def test_it_swings_up_and_holds_a_pendulum_of_another_length():
    planner, state, nominal, errors = IntegerPlanner(MOTOR, SWING_UP), np.zeros(2), REST, []
    for seed in range(150):
        commands = planner.plan(state, nominal, seed).commands
        state, nominal = swung(state, commands[0, 0], 0.315), commands[[*range(1, len(commands)), -1]]
        errors.append(abs(state[0] % (2 * np.pi) - np.pi))
    assert np.degrees(max(errors[-40:])) < 5


@pytest.mark.parametrize("size", [1e-3, 1, 1e3])
def test_plans_converge_to_the_constrained_optimum_at_any_scale_of_cost(size):
    """An integrator that should reach 1 rad/s, with the command at its limit for the first steps."""
    terms = [Term([0, 1, 0], 1, size), Term([0, 0, 1], weight=5 * size)]
    problem = Problem(terms, [-0.05], [0.15], dt=0.03, horizon=20, rollouts=500)
    planner, commands = FloatPlanner(MOTOR, problem, lambda x, u: x + [0, 1] * u), np.zeros((20, 1))
    for seed in range(15):
        commands = planner.plan([0, 0], commands, seed).commands
    matrix, goal = np.vstack([np.tri(20), 5**0.5 * np.eye(20)]), np.repeat([1, 0], 20)
    best = lsq_linear(matrix, goal, (-0.05, 0.15))
    assert best.active_mask.any()
    assert np.sum((matrix @ commands[:, 0] - goal) ** 2) < 1.02 * 2 * best.cost


@pytest.mark.parametrize("seed", range(8))
def test_fixed_point_costs_are_those_of_floats(seed):
    rng = np.random.default_rng(seed)
    deployment = random_predictor(
        seed, 1 + seed % 4, 1 + seed % 3, seed % 2, bits=(12, 16, 14), function="tanh"
    )
    problem = replace(random_problem(rng, deployment, 1 + seed, horizon=3, rollouts=64), dt=0.02)
    state, *question = random_question(rng, deployment, problem)
    due = through_the_network(deployment, problem, question[-1]).plan(state / 2, *question)
    found = IntegerPlanner(deployment, problem).plan(state / 2, *question)
    assert (found.cost, found.breaches) == (pytest.approx(due.cost, rel=0.01), due.breaches)
    assert np.all((problem.lower <= found.commands) & (found.commands <= problem.upper))


def test_a_limit_outweighs_any_cost_and_a_lost_cause_is_flagged():
    def fastest(upper, speed=0.0):
        problem = replace(SWING_UP, terms=[Term([0, 1, 0], 10, 1, upper=upper)], horizon=8)
        planner, commands = IntegerPlanner(MOTOR, problem), REST[:8]
        for seed in range(10):
            plan = planner.plan([0, speed], commands, seed)
            commands = plan.commands
        state, speeds = np.array([0, speed]), []
        for (torque,) in commands:
            speeds.append((state := swung(state, torque, 0.3))[1])
        return max(speeds), plan.breaches

    assert fastest(np.inf)[0] > 1.5
    assert fastest(1) == (pytest.approx(0.98, abs=0.03), 0)
    assert fastest(1, speed=12)[1] >= 4


def test_whole_turns_change_nothing():
    plans = [IntegerPlanner(MOTOR, SWING_UP).plan([3 + turns * 2 * np.pi, 1], REST, 0) for turns in (0, -3)]
    np.testing.assert_allclose(plans[0].commands, plans[1].commands, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"horizon": 257}, "the horizon must be from 1 to 256"),
        ({"horizon": 2.5}, "whole numbers"),
        ({"rollouts": 31}, "rollouts must be from 32"),
        ({"dt": 0.1}, "the step in seconds"),
        ({"dt": np.nan}, "the step in seconds"),
        ({"upper": [0.3]}, "not within the predictor's range"),
        ({"lower": [0.1], "upper": [0.0]}, "the limits of torque"),
        ({"lower": []}, "two limits for each of torque"),
        ({"terms": []}, "number of terms"),
        ({"terms": [Term([1, 0], weight=1)]}, "a coefficient for each of phi, phi_dot, torque"),
        ({"terms": [Term([0.5, 0, 0], weight=1)]}, "whole number up to 3"),
        ({"terms": [Term([1, 5, 0], weight=1)]}, "more than four turns"),
        ({"terms": [Term([0, 1, 0], np.inf, 1)]}, "not finite"),
        ({"terms": [Term([0, 0, 0], weight=1)]}, "depends on no state"),
        ({"terms": [Term([0, 1, 0], weight=-1)]}, "negative weight"),
        ({"terms": [Term([0, 1, 0])]}, "nothing costs anything"),
    ],
)
def test_a_bad_problem_is_refused(change, cause):
    with pytest.raises(ControlError, match=cause):
        IntegerPlanner(MOTOR, replace(SWING_UP, **change))


@pytest.mark.parametrize(
    ("state", "nominal", "cause"),
    [
        ([0, np.nan], REST, "2 finite"),
        ([0, 0], REST[1:], "30 by 1 finite"),
        ([0, 17], REST, "phi_dot is 17 rad/s"),
    ],
)
def test_a_bad_question_is_refused(state, nominal, cause):
    with pytest.raises(ControlError, match=cause):
        IntegerPlanner(MOTOR, SWING_UP).plan(state, nominal, 0)


def test_a_predictor_with_no_control_is_refused():
    with pytest.raises(ControlError, match="no input to command"):
        IntegerPlanner(stored("pendulum"), SWING_UP)
