"""The cycles of a plan, simulated, and the room that its overlay takes, by yosys: `make bench-rollout`."""

import tempfile
from pathlib import Path

from benchmarks import overlay
from benchmarks.results import Results
from tests.compilation.networks import built, stored
from tests.hw.accelerator.netlists import netlist_of
from tests.hw.rollout.test_rollout import SMALL, cycles_per_plan, simulate, written

MOST_CYCLES = 100_000


def engine_figures(deployment):
    """For a predictor of the motor pendulum. Each simulated plan is also held to the integer reference."""
    with tempfile.TemporaryDirectory() as scratch:
        cycles = cycles_per_plan(Path(scratch), deployment)
    fit = overlay.measure("accelerator, with the rollout engine", deployment)
    met = fit["met"] and cycles <= MOST_CYCLES
    return fit | {"interval": built(deployment).interval, "cycles_per_plan": cycles, "met": met}


def netlist_figures():
    """A small build's estimate beside yosys's counts. Its netlist must plan exactly, or this raises."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        synthesis, netlist = netlist_of(written(folder, SMALL, 2), folder)
        simulate(folder, netlist, ["a_small_plan_is_exact"], "icarus")
    estimate, counts = built(SMALL, 2).estimate, vars(synthesis.resources)
    row = {kind: f"{estimate[kind]} / {count}" for kind, count in counts.items()}
    return row | {"met": estimate["dsps"] == counts["dsps"]}


def main():
    figures, netlist = engine_figures(stored("motor")), netlist_figures()
    results = Results("rollout")
    results.section("engine", "1,000 rollouts of 30 steps, and the whole overlay on the xc7z020", [figures])
    results.section("netlist", "Two states and two controls: estimated / by yosys", [netlist])
    results.write(cycles_per_plan=figures["cycles_per_plan"])


if __name__ == "__main__":
    main()
