"""The cycles of a plan, simulated, and the room that its overlay takes, by yosys: `make bench-rollout`."""

import sys
import tempfile
from pathlib import Path

from benchmarks import overlay
from benchmarks.results import Results
from tests.compilation.networks import built, stored
from tests.hw.rollout.test_rollout import cycles_per_plan

MOST_CYCLES = 100_000


def engine_figures(deployment):
    """For a predictor of the motor pendulum. Each simulated plan is also held to the integer reference."""
    with tempfile.TemporaryDirectory() as scratch:
        cycles = cycles_per_plan(Path(scratch), deployment)
    fit = overlay.measure("accelerator, with the rollout engine", deployment)
    met = fit["met"] and cycles <= MOST_CYCLES
    return fit | {"interval": built(deployment).interval, "cycles_per_plan": cycles, "met": met}


def main():
    figures = engine_figures(stored("motor"))
    results = Results("rollout")
    results.section("engine", "1,000 rollouts of 30 steps, and the whole overlay on the xc7z020", [figures])
    results.write(cycles_per_plan=figures["cycles_per_plan"])
    sys.exit(None if figures["met"] else "The plan is too slow, or its overlay is over its limits.")


if __name__ == "__main__":
    main()
