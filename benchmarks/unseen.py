"""The models of examples/models/, each from a simulated log to simulated RTL, with default options and no guess.

Names on the command line choose among them.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import edgepinn
from benchmarks.results import Results
from benchmarks.unseen_logs import Experiment, Motion, Probes
from benchmarks.unseen_systems import SYSTEMS
from edgepinn.arrays import NORMAL_95
from edgepinn.runtime import InputPort

SIDE = 8
"""The RTL gets the square of this many rows."""
MOST_SIGMAS = 3.0
"""Of some thirty parameters, one or two should lie beyond their 95% intervals."""
MOST_ERROR = 0.01

Table = dict[str, np.ndarray]


def journey(system: Experiment, folder: Path) -> dict[str, Any]:
    """Errors are RMS, in the worst field, as a share of half its true span."""
    log, start = system.write_log(folder / "log.csv"), time.process_time()
    run = edgepinn.fit(system.model, log, columns=system.flags, out=folder / "run")
    fitted = time.process_time()
    ports = edgepinn.quantize(run).inputs
    quantized = time.process_time()
    build = edgepinn.compile(run).build

    points, solution = _field(system, ports) if isinstance(system, Probes) else _path(system)
    rows, truth = (points, solution) if isinstance(system, Probes) else _steps(system, ports)
    integer, rtl = (edgepinn.infer(run, rows, backend=backend) for backend in ("integer", "rtl"))
    found = [(run.parameters[name], value) for name, value in system.truth.items()]
    sigmas = [2 * NORMAL_95 * abs(p.value - value) / np.ptp(p.ci95 or [0]) for p, value in found]
    errors = {
        "fit_error": _error(edgepinn.predict(run, points, bands=False), solution),
        "rtl_error": _error(rtl, truth),
    }
    return {
        "model": system.name,
        "worst_parameter": max(abs(p.value / value - 1) for p, value in found),
        "in_interval": f"{sum(p.ci95[0] < value < p.ci95[1] for p, value in found if p.ci95)} of {len(found)}",
        **errors,
        "shape": "-".join(map(str, build.shape)),
        "interval": build.interval,
        "latency": build.latency,
        "fit_s": fitted - start,
        "quantize_s": quantized - fitted,
        "met": rtl.equals(integer)
        and not run.warnings
        and bool(max(sigmas) < MOST_SIGMAS and errors["rtl_error"] < MOST_ERROR),
    }


def _path(system: Motion) -> tuple[Table, Table]:
    return {"t": system.times}, system.signals()


def _steps(system: Motion, ports: tuple[InputPort, ...]) -> tuple[Table, Table]:
    """From true states along the record, over any length of step."""
    random = np.random.default_rng(0)
    chosen = np.linspace(0, len(system.times) - 1, SIDE**2).astype(int)
    t, dt = system.times[chosen], random.uniform(0, ports[-1].upper, SIDE**2)
    states = {name: values[chosen] for name, values in system.signals().items()}
    inputs = {name: at(t) for name, at in system.inputs.items()}
    ends = [
        system.advance(
            [v[k] for v in states.values()], [v[k] for v in inputs.values()], t[k] + dt[k] * np.r_[0, 1]
        )
        for k in range(SIDE**2)
    ]
    truth = {f"{name}_next": values for name, values in zip(states, np.array(ends)[..., -1].T, strict=True)}
    return {"t": t, "dt": dt} | states | inputs, truth


def _field(system: Probes, ports: tuple[InputPort, ...]) -> tuple[Table, Table]:
    """On a grid over the whole domain, and so mostly between the probes."""
    t, x = (np.linspace(port.lower, port.upper, 2 * SIDE + 1)[1::2] for port in ports)
    return {"t": np.repeat(t, SIDE), "x": np.tile(x, SIDE)}, {system.sensor: system.solution(t, x).ravel()}


def _error(table: Any, truth: Table) -> float:
    return max(float(np.sqrt(np.mean((table[k] - v) ** 2)) / (np.ptp(v) / 2)) for k, v in truth.items())


def main() -> None:
    os.environ.setdefault("SIM", "icarus")  # On so few rows it is done before Verilator has built.
    results, rows = Results("unseen"), []
    for name in sys.argv[1:] or SYSTEMS:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(journey(SYSTEMS[name], Path(folder)))
    results.section("models", "From a simulated log to simulated RTL", rows)
    results.write()


if __name__ == "__main__":
    main()
