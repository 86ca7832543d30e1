"""The real driver on the generated top, against the integer reference. RUN holds a build and its deployment."""

import os
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, Timer

from edgepinn.board.accelerator import Accelerator
from edgepinn.board.engine import plan_cycles
from edgepinn.board.registers import rollout
from edgepinn.board.registers.accelerator import CONTROL, STATUS, WORD
from edgepinn.controlling.planning import HardwarePlanner, IntegerPlanner
from edgepinn.errors import BoardError
from edgepinn.runtime import beats, load_deployment
from edgepinn.runtime.engine import MOST_STEPS, MOST_TERMS
from tests.compilation.networks import probes
from tests.controlling.planning.problems import SWING_UP, assert_same, random_problem, random_question
from tests.hw.accelerator.accelerator_bench import BUILD, Bench

RUN = Path(os.environ["RUN"])
DEPLOYMENT = load_deployment(RUN)
CLOCK_HZ = 100_000_000
bounded = cocotb.test(timeout_time=50, timeout_unit="ms")


class Host(Bench):
    """Registers, and time, for a driver that runs in a thread of its own. `meanwhile` happens during the next plan."""

    meanwhile = None

    @classmethod
    async def planning(cls, dut, problem):
        dut.aresetn.value = 0
        Clock(dut.aclk, 10, "ns", impl="gpi").start(start_high=False)
        await ClockCycles(dut.aclk, 2)
        host = cls(dut)
        await host.reset()
        accelerator = await bridge(Accelerator)(host, None, BUILD, CLOCK_HZ, host.sleep)
        accelerator.deployment = DEPLOYMENT
        host.planner = await bridge(HardwarePlanner)(accelerator, problem)
        return host

    @resume
    async def read(self, offset):
        return await self.bus.read_dword(offset)

    @resume
    async def write(self, offset, value):
        await self.bus.write_dword(offset, value)
        if offset == rollout.START.at() and self.meanwhile:
            meanwhile, self.meanwhile = self.meanwhile, None
            await meanwhile

    @resume
    async def sleep(self, seconds):
        await Timer(round(seconds * 1e9), "ns")

    async def check(self, *question):
        plan = await bridge(self.planner.plan)(*question)
        assert_same(plan, IntegerPlanner(DEPLOYMENT, self.planner.problem).plan(*question))
        return plan


def small(seed):
    rng = np.random.default_rng(seed)
    problem = random_problem(rng, DEPLOYMENT, terms=3, horizon=4, rollouts=40)
    return problem, random_question(rng, DEPLOYMENT, problem)


@bounded
async def the_pendulums_plans_are_exact(dut):
    """Hanging, through the wrap at the top, and at the edge of the speed's range. It leaves the cycles in RUN."""
    host = await Host.planning(dut, replace(SWING_UP, dt=min(SWING_UP.dt, DEPLOYMENT.inputs[-1].upper)))
    nominal = np.zeros((SWING_UP.horizon, 1))
    for seed, state in enumerate(([0, 0], [3.1, 1], [-2, DEPLOYMENT.states[1].upper])):
        plan = await host.check(state, nominal, seed)
        nominal = plan.commands
    assert plan.breaches
    (RUN / "cycles.txt").write_text(str(plan.cycles))


@bounded
async def a_small_plan_is_exact(dut):
    problem, question = small(0)
    await (await Host.planning(dut, problem)).check(*question)


@bounded
async def random_plans_are_exact_and_take_the_stated_cycles(dut):
    rng = np.random.default_rng(cocotb.RANDOM_SEED)
    host = await Host.planning(dut, small(0)[0])
    for terms, horizon, rollouts in (
        (1, 1, 32),
        (MOST_TERMS, 2, 33),
        (2, 14, 290),
        (5, 9, 6 * BUILD.slots + 32),
    ):
        host.planner.pose(problem := random_problem(rng, DEPLOYMENT, terms, horizon, rollouts))
        plan = await host.check(*random_question(rng, DEPLOYMENT, problem))
        assert 0 <= plan_cycles(BUILD, rollouts, horizon, terms) - plan.cycles <= 1


@bounded
async def the_largest_plans_are_exact(dut):
    rng = np.random.default_rng(cocotb.RANDOM_SEED)
    host = await Host.planning(dut, small(0)[0])
    for horizon, rollouts in ((MOST_STEPS, 32), (2, 4096)):
        host.planner.pose(problem := random_problem(rng, DEPLOYMENT, 2, horizon, rollouts))
        await host.check(*random_question(rng, DEPLOYMENT, problem))


@bounded
async def a_reset_in_any_phase_is_reported_and_spoils_no_later_plan(dut):
    problem, question = small(1)
    host = await Host.planning(dut, problem)
    cycles = (await host.check(*question)).cycles

    async def reset_after(delay):
        await ClockCycles(dut.aclk, delay)
        await host.reset()

    for delay in (cycles // 4, cycles - 185, cycles - 100, cycles - 20):
        host.meanwhile = reset_after(delay)
        with pytest.raises(BoardError, match="reset in the middle"):
            await bridge(host.planner.plan)(*question)
        await host.check(*question)


@bounded
async def rows_and_plans_take_turns_on_the_datapath(dut):
    problem, question = small(2)
    host = await Host.planning(dut, problem)
    rows = probes(BUILD, 10)[-40:]

    async def release():
        await ClockCycles(dut.aclk, 100)
        host.sink.pause = False

    host.sink.pause, host.meanwhile = True, release()
    host.send(rows)
    await host.check(*question)
    answers = await host.sink.recv()
    assert bytes(answers.tdata) == beats.respond(BUILD, DEPLOYMENT.network, rows).tobytes()
    assert host.sink.empty()


@bounded
async def no_write_changes_a_plan_that_is_under_way(dut):
    """It comes last, since it leaves a reload unfinished."""
    problem, question = small(3)
    host = await Host.planning(dut, replace(problem, rollouts=200))

    async def meddle():
        for register in (rollout.START, rollout.MOST, rollout.HORIZON, rollout.COMMAND, CONTROL, WORD, WORD):
            await host.bus.write_dword(register.at(), 1)
        assert not STATUS["IDLE"].of(await host.bus.read_dword(STATUS.at()))

    host.meanwhile = meddle()
    await host.check(*question)
    with pytest.raises(BoardError, match="part of its weights"):
        await bridge(host.planner.plan)(*question)
