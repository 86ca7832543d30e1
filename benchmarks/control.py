"""Closing the loop: `python -m benchmarks.control [PART ...]` runs some of the parts, and by default all.

swing     the motor pendulum from random starts: our MPC, the same on the exact equation, and CasADi's
engine    the cycles of one plan in the RTL, and the overlay's room on the chip
rod       a step of the rod's far end: our MPC, the constrained optimum, and a tuned PI
plate     the plate's operator on unseen heating
tracking  the estimator on real logs, and its alarm
"""

import sys
from functools import cache

import edgepinn
from benchmarks import rod_steps, swing_ups
from benchmarks.operators import plate_forecast
from benchmarks.pendulums import DATA
from benchmarks.results import ROOT, Results
from benchmarks.rollout import engine_figures
from benchmarks.tracking import measure
from edgepinn.runtime import load_deployment
from examples import simulated_motor, simulated_rod

FOLDER = ROOT / "build" / "bench" / "control"


@cache
def prepared(model):
    """A run that is fitted to a simulated log, and quantized."""
    example, options = {
        "pendulum-motor": (simulated_motor, {}),
        "heat-rod-driven": (simulated_rod, {"operator": True, "max_dt": simulated_rod.STEP}),
    }[model]
    example.save(log := FOLDER / f"{model}.csv")
    run = edgepinn.fit(model, log, out=FOLDER / model)
    edgepinn.quantize(run, **options)
    return run


def swing(results):
    rows = swing_ups.compare(prepared("pendulum-motor"))
    results.section("swing_ups", "Swinging up a simulated pendulum whose parameters are 5% off", rows)
    return {"swing_ups_of_100": rows[0]["held"], "cost_ratio": rows[0]["cost_ratio"]}


def engine(results):
    figures = engine_figures(load_deployment(prepared("pendulum-motor").path))
    results.section("engine", "A plan of 1,000 rollouts of 30 steps, in the simulated RTL", [figures])
    return {"cycles_per_plan": figures["cycles_per_plan"]}


def rod(results):
    rows = rod_steps.compare(prepared("heat-rod-driven"))
    results.section("rod", "A step of a simulated rod's far end", rows)
    return {"rod_error_ratio": rows[0]["ratio"]}


def plate(results):
    figures = plate_forecast()
    results.section("plate", "The plate's operator, 10 s ahead on unseen heating (simulated)", [figures])
    return {"plate_forecast_error": figures["forecast_rms"]}


def tracking(results):
    if DATA.is_dir():
        return measure(results)
    print(f"SKIPPED: tracking needs the real measurements in {DATA}; docs/benchmarks.md lists them.")
    return {}


PARTS = {part.__name__: part for part in (swing, engine, rod, plate, tracking)}


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    results, headlines = Results("-".join(["control", *names])), {}
    for name in names or PARTS:
        headlines |= PARTS[name](results)
    results.write(**headlines)


if __name__ == "__main__":
    main(sys.argv[1:])
