"""The accelerator through yosys: the estimate beside its counts, its delay, and its netlist in simulation.

The seeds here played no part in writing the estimate, which was set against seeds below 10.
"""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.results import Results
from edgepinn.compilation.rtl import write_rtl
from edgepinn.compilation.yosys import synthesize
from edgepinn.runtime import Deployment, beats
from edgepinn.runtime.build import Build
from edgepinn.sim.accelerator import SimulatedAccelerator
from tests.compilation.networks import built, planned_build, probes, random_build, random_deployment, stored
from tests.hw.accelerator.netlists import netlist_of

SEEDS = range(1000, 1006)
MOST_ERROR, MOST_DELAY_NS = 0.2, 6.0
NETLIST_ROWS = 50


def measure(name: str, deployment: Deployment, build: Build, simulate: bool = False) -> dict[str, Any]:
    row: dict[str, Any] = {"network": name, "shape": "-".join(map(str, build.shape))}
    row |= {"interval": build.interval, "latency": build.latency}
    with tempfile.TemporaryDirectory() as scratch:
        design = write_rtl(build, deployment.network, Path(scratch, "rtl"))
        if simulate:
            synthesis, netlist = netlist_of(design, Path(scratch))
            rows = probes(build, NETLIST_ROWS)
            answers = SimulatedAccelerator(build, "icarus", netlist).run(None, rows, taken=0.5)
            row["netlist_exact"] = (answers.beats == beats.respond(build, deployment.network, rows)).all()
        else:
            synthesis = synthesize(design)
    counts = vars(synthesis.resources)
    row |= {kind: f"{build.estimate[kind]} / {count}" for kind, count in counts.items()}
    row["error"] = max(abs(build.estimate[kind] / count - 1) for kind, count in counts.items())
    row["delay_ns"] = synthesis.delay_ns
    close = row["error"] <= MOST_ERROR and build.estimate["dsps"] == counts["dsps"]
    return row | {"met": close and synthesis.delay_ns < MOST_DELAY_NS and row.get("netlist_exact", True)}


def main() -> None:
    results = Results("synthesis")
    named = {name: stored(name) for name in ("pendulum", "heat")}
    named["random weights"] = random_deployment(0, (5, 40, 28, 4), 14, 15, 16)
    known = [measure(name, one, built(one), simulate=name != "random weights") for name, one in named.items()]
    results.section("known", "Estimated / counted by yosys", known)
    kinds = {"as compiled": planned_build, "folded at random": random_build}
    seeded = [measure(f"{seed}, {kind}", *make(seed)) for seed in SEEDS for kind, make in kinds.items()]
    results.section("seeded", "The same for seeded shapes and bit widths", seeded)
    results.write(
        largest_estimate_error=max(row["error"] for row in known + seeded),
        longest_delay_ns=max(row["delay_ns"] for row in known + seeded),
    )


if __name__ == "__main__":
    main()
