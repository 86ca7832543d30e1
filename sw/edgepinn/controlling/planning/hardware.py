"""The planner that runs on the rollout engine: a board's, the simulated board's, or the RTL."""

from dataclasses import replace

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.board.accelerator import Accelerator
from edgepinn.board.engine import Writes
from edgepinn.board.registers import rollout
from edgepinn.controlling.planning.planners import IntegerPlanner, Outcome, Planner
from edgepinn.controlling.planning.problem import Problem
from edgepinn.controlling.planning.program import Program, Scale
from edgepinn.errors import BoardError
from edgepinn.runtime import engine

REGISTERS = {register.name: register for register in rollout.MAP.registers}
"""Each array of a program has a register of its name."""


class HardwarePlanner(Planner):
    """It plans with the accelerator's present weights, and first holds a small plan to the integer reference."""

    def __init__(self, accelerator: Accelerator, problem: Problem) -> None:
        deployment = accelerator.deployment
        problem.check(deployment)
        if accelerator.engine is None or accelerator.build.controls != len(deployment.controls):
            raise BoardError(
                f"the accelerator has no rollout engine for {deployment.name}; compile it again, "
                f"with at most {engine.MOST_INPUTS} inputs to its network"
            )
        self._accelerator, self._engine = accelerator, accelerator.engine
        super().__init__(deployment, replace(problem, horizon=3, rollouts=2 * engine.ELITE))
        self._check()
        self.pose(problem)

    def pose(self, problem: Problem) -> None:
        super().pose(problem)
        self._settings = settings(self.program)

    def _check(self) -> None:
        problem = self.problem
        question = Scale.of(self.deployment.states).centre, np.tile(problem.lower, (problem.horizon, 1)), 0
        found, due = self.plan(*question), IntegerPlanner(self.deployment, problem).plan(*question)
        if found.cost != due.cost or not np.array_equal(found.commands, due.commands):
            raise BoardError(
                "the rollout engine gets a known plan wrong; "
                "check that the overlay met its timing, and the board's power supply"
            )

    def _improve(self, start: Ints, nominal: Ints, seed: int) -> Outcome:
        if self._accelerator.deployment is not self.deployment:
            raise BoardError("the accelerator has been given other weights; make a new planner for them")
        return self._engine.plan(self._settings, start, nominal, seed)


def settings(program: Program) -> Writes:
    writes = [
        (rollout.ROLLOUTS.at(), program.rollouts),
        (rollout.HORIZON.at(), program.horizon),
        (rollout.TERMS.at(), len(program.costing.bias)),
    ]
    for part in (program.stepping, program.commanding, program.costing):
        for number, row in enumerate(zip(*vars(part).values(), strict=True)):
            writes.append((rollout.SELECT.at(), number))
            for name, values in zip(vars(part), row, strict=True):
                writes += [(REGISTERS[name].at(n), int(value)) for n, value in enumerate(np.ravel(values))]
    return writes
