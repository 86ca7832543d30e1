"""A network that was pruned from a wider one, against one trained directly, at one shape and precision."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas

import edgepinn
from benchmarks.results import Results
from edgepinn.fitting.plant import Plant
from edgepinn.quantization.activations import SINE, TANH, Activation
from edgepinn.quantization.field import FieldTarget
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.precisions import Precisions, training_points, usual_precision
from edgepinn.quantization.predictor import PredictorTarget
from edgepinn.quantization.pruning import pruned, wider_shape
from edgepinn.quantization.scaling import scale_plant
from edgepinn.quantization.target import Shape, Target, named, widths_up_to
from edgepinn.quantization.training import Trainer
from examples import simulated_motor, simulated_pendulum
from tests.quantization.surfaces import SURFACES

SHARE = 1 / 3
SEEDS = 3
OPTIONS = QuantizeOptions()


def cases() -> Iterator[tuple[str, Target, Activation, Shape]]:
    def predictor(plant: Plant, max_dt: float | None) -> Target:
        return PredictorTarget(scale_plant(plant, max_dt, random), OPTIONS.tolerance, random)

    random = np.random.default_rng(0)
    swing = dict(zip(["t (s)", "phi (rad)"], simulated_pendulum.simulate(), strict=True))
    yield "pendulum", predictor(edgepinn.fit("pendulum", swing).solution.plant(), None), SINE, (3, 8, 2)
    driven = dict(zip(["t (s)", "torque (N*m)", "phi (rad)"], simulated_motor.simulate(), strict=True))
    yield (
        "motor pendulum",
        predictor(edgepinn.fit("pendulum-motor", driven).solution.plant(), 0.06),
        SINE,
        (4, 12, 2),
    )
    yield (
        "diffusing Gaussian",
        FieldTarget(SURFACES["gaussian"](), OPTIONS.tolerance, random),
        SINE,
        (2, 6, 6, 1),
    )
    yield "Burgers", FieldTarget(SURFACES["burgers"](), OPTIONS.tolerance, random), TANH, (2, 10, 10, 1)


def compared(target: Target, activation: Activation, shape: Shape, seed: int) -> dict[str, float]:
    """The direct network is grown as `quantize` grows it, and trained to the end as the pruned one is."""
    random, start = np.random.default_rng(seed), time.process_time()
    trainer = Trainer(training_points(target, OPTIONS, activation, random), activation, random)
    for width in widths_up_to(shape[1]):
        trainer.train((shape[0], *[width] * len(shape[1:-1]), shape[-1]))
    direct = trainer.train(shape, to_the_end=True)
    seconds = time.process_time() - start
    cut = pruned(direct.network, wider_shape(shape, SHARE), trainer.points, random)
    times = {"direct_cpu_s": seconds, "pruned_cpu_s": time.process_time() - start}
    one, other = (
        Precisions(trained, target, OPTIONS).design(usual_precision(target, OPTIONS)).verdict
        for trained in (direct, cut)
    )
    return {"direct_error": one.rms.max(), "pruned_error": other.rms.max(), **times, "kept": other.beats(one)}


def sections(results: Results) -> dict[str, Any]:
    rows = []
    for name, target, activation, shape in cases():
        table = pandas.DataFrame(compared(target, activation, shape, seed) for seed in range(SEEDS))
        gain = float(np.exp(np.log(table["direct_error"] / table["pruned_error"]).mean()))
        shapes = {"shape": named(shape), "from": named(wider_shape(shape, SHARE))}
        kept = f"{table.pop('kept').sum()} of {SEEDS}"
        rows.append({"case": name, **shapes, **table.median(), "gain": gain, "kept": kept})
    results.section("pruning", "Pruning against direct training: medians, and the geometric mean gain", rows)
    return {"pruning_error_gain": float(np.median([row["gain"] for row in rows]))}
