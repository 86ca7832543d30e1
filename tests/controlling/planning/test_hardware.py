"""The driver on the simulated board's fast model, and the engine's place in a build."""

from dataclasses import replace

import numpy as np
import pytest

from edgepinn.board.registers import rollout
from edgepinn.compilation.folding import BUDGET, make_build
from edgepinn.controlling.planning import HardwarePlanner, IntegerPlanner
from edgepinn.errors import BoardError
from edgepinn.sim.board import World
from edgepinn.sim.board.model import Model
from tests.compilation.networks import built, refitted, stored
from tests.controlling.planning.problems import (
    SWING_UP,
    assert_same,
    random_predictor,
    random_problem,
    random_question,
)

MOTOR = stored("motor")
QUESTION = [1, 2], np.zeros((30, 1)), 5


class Faulty(Model):
    """One register reads with some bits set."""

    offset = bits = 0

    def read(self, block, offset):
        return super().read(block, offset) | self.bits * ((block, offset) == ("accelerator", self.offset))


def loaded(deployment, build=None):
    model = Faulty(World(), build or built(deployment))
    accelerator = model.board().accelerator
    accelerator.load(deployment)
    return model, accelerator


@pytest.mark.parametrize("seed", range(4))
def test_two_planners_share_a_board_and_equal_the_reference(seed):
    rng, deployment = np.random.default_rng(seed), random_predictor(seed, 1 + 2 * seed, 1 + seed, seed % 2)
    _, accelerator = loaded(deployment)
    planners = [HardwarePlanner(accelerator, random_problem(rng, deployment, n, 7, 50)) for n in (2, 5)]
    for planner in 2 * planners:
        question = random_question(rng, deployment, planner.problem)
        assert_same(planner.plan(*question), IntegerPlanner(deployment, planner.problem).plan(*question))


def test_an_engine_that_hangs_or_errs_is_reported():
    model, accelerator = loaded(MOTOR)
    planner = HardwarePlanner(accelerator, SWING_UP)
    model.offset, model.bits = rollout.PROGRESS.at(), rollout.PROGRESS["BUSY"].mask
    with pytest.raises(BoardError, match="does not finish"):
        planner.plan(*QUESTION)
    model.offset, model.bits = rollout.COMMAND.at(1), 0xFFF
    with pytest.raises(BoardError, match="a known plan wrong"):
        HardwarePlanner(accelerator, SWING_UP)


def test_a_planner_refuses_weights_that_came_after_it():
    _, accelerator = loaded(MOTOR)
    planner = HardwarePlanner(accelerator, SWING_UP)
    accelerator.load(replace(MOTOR, network=refitted(MOTOR.network, 0)))
    with pytest.raises(BoardError, match="other weights"):
        planner.plan(*QUESTION)


def test_only_a_predictor_with_controls_gets_an_engine_and_the_id_says_so():
    build = built(MOTOR)
    plain = make_build(build.layers)
    assert (
        build.controls,
        built(stored("pendulum")).controls,
        built(random_predictor(0, 2, 9)).controls,
    ) == (1, 0, 0)
    assert plain.estimate["dsps"] < build.estimate["dsps"] <= BUDGET.dsps
    assert plain.hardware_id != build.hardware_id
    with pytest.raises(BoardError, match="no rollout engine"):
        HardwarePlanner(loaded(MOTOR, plain)[1], SWING_UP)
