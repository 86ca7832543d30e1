"""The rollout engine's RTL against the integer reference."""

import pytest

from edgepinn.compilation import tools
from edgepinn.compilation.rtl import FILE_LIST, TOP, write_rtl
from edgepinn.runtime import save_deployment
from edgepinn.runtime.build import save_build
from edgepinn.sim import runner
from tests.compilation.networks import built, stored
from tests.controlling.planning.problems import random_predictor

EVERY_SHAPES_TESTS = [
    "random_plans_are_exact_and_take_the_stated_cycles",
    "the_largest_plans_are_exact",
    "a_reset_in_any_phase_is_reported_and_spoils_no_later_plan",
    "rows_and_plans_take_turns_on_the_datapath",
    "no_write_changes_a_plan_that_is_under_way",
]
SMALL = random_predictor(2, 2, 2, hidden=(2,))
SHAPES = {
    "unfolded, three controls": (random_predictor(0, 3, 3, parameters=1, hidden=(3,), bits=(8, 9, 7)), 1),
    "folded, wide, tanh": (random_predictor(1, 1, 1, hidden=(3, 2), bits=(14, 17, 9), function="tanh"), 6),
}


def written(folder, deployment, interval=None):
    """The design, in a folder that the bench can take as its run."""
    build = built(deployment, interval)
    save_deployment(deployment, folder)
    save_build(build, folder)
    return write_rtl(build, deployment.network, folder / "rtl")


def simulate(folder, design, tests, simulator="verilator"):
    simulation = runner.build(design, simulator, optimization="-O0")
    simulation.run("tests.hw.rollout.rollout_bench", tests, environment={"RUN": str(folder)})


def cycles_per_plan(folder, deployment):
    simulate(folder, written(folder, deployment), ["the_pendulums_plans_are_exact"])
    return int((folder / "cycles.txt").read_text())


def test_the_pendulums_plan_is_exact_and_takes_under_a_millisecond(program, tmp_path):
    program("verilator")
    assert 30_000 < cycles_per_plan(tmp_path, stored("motor")) <= 100_000


@pytest.mark.parametrize("shape", SHAPES)
def test_random_predictors_plan_exactly(shape, program, tmp_path):
    program("verilator")
    simulate(tmp_path, written(tmp_path, *SHAPES[shape]), EVERY_SHAPES_TESTS)
    lint = tools.run("verilator", ["--lint-only", "-Wall", "--top", TOP, "-f", FILE_LIST], tmp_path / "rtl")
    assert "%Warning" not in lint


def test_icarus_agrees(program, tmp_path):
    program("iverilog")
    simulate(tmp_path, written(tmp_path, SMALL, 2), ["a_small_plan_is_exact"], "icarus")
