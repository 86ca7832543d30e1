"""The predictors that `quantize` finds: `python -m benchmarks.predictors [NAME ...]` runs some, and by default all."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import edgepinn
from benchmarks.pendulums import DATA, LOGS
from benchmarks.results import Results
from edgepinn.quantization import QuantizeOptions, quantize_plant
from edgepinn.quantization.target import named
from examples import simulated_motor
from tests.quantization.plants import PLANTS


def real(model, file, folder, **reading):
    return partial(edgepinn.quantize, edgepinn.fit(model, DATA / file, out=folder, **reading))


def simulated(name, folder, **options):
    return partial(quantize_plant, PLANTS[name](), folder, QuantizeOptions(**options))


def motor(folder, **options):
    simulated_motor.save(log := folder / "motor.csv")
    return partial(edgepinn.quantize, edgepinn.fit("pendulum-motor", log, out=folder / "run"), **options)


REAL = {log.name: partial(real, "pendulum", log.file, columns=log.columns) for log in LOGS} | {
    "cascaded-tanks": partial(
        real,
        "cascaded-tanks",
        "cascaded-tanks/dataBenchmark.csv",
        columns=["u=uEst:V", "y=yEst:V"],
        rate=0.25,
    )
}
CASES = (REAL if DATA.is_dir() else {}) | {
    **{
        name: partial(simulated, name)
        for name in ("ideal", "spring", "cooling", "van-der-pol", "driven", "tanks")
    },
    "ideal-1e-4": partial(simulated, "ideal", tolerance=1e-4),
    "motor": partial(motor, max_dt="60ms"),
    "motor-vary": partial(motor, max_dt="50ms", vary="L", ranges={"L": "28cm:33cm"}),
    "double": partial(simulated, "double"),
}


def row(name):
    with tempfile.TemporaryDirectory() as folder:
        quantize = CASES[name](Path(folder))
        start = time.process_time()
        result = quantize()
    return {
        "plant": name,
        "shape": f"{named(result.shape)} {result.activation}",
        "multiplications": result.multiplications,
        "bits": f"{result.weight_bits}, {result.activation_bits}, {result.phase_bits}",
        "accumulator_bits": max(result.accumulator_bits),
        "one_step": max(output.integer_error for output in result.outputs),
        **{kind: getattr(result, f"{kind}_error") for kind in ("period", "amplitude", "path", "driven")},
        "cpu_seconds": time.process_time() - start,
    }


def main(names):
    if unknown := set(names) - set(CASES):
        sys.exit(f"there is no plant {unknown.pop()}; choose from {', '.join(CASES)}")
    if not DATA.is_dir():
        print(f"SKIPPED: {', '.join(REAL)} need the real measurements in {DATA}.")
    results = Results("predictors")
    results.section(
        "predictors", "Errors against the equation, as shares", [row(name) for name in names or CASES]
    )
    results.write()


if __name__ == "__main__":
    main(sys.argv[1:])
