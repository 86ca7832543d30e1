"""What a worker does. All that it needs comes as arguments, and all that it finds goes back as JSON's types."""

import base64
import importlib.metadata
import json
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn import quantization
from edgepinn.arrays import Floats
from edgepinn.compilation.folding import plan_build
from edgepinn.data.measurements import Measurements, Record, Series
from edgepinn.errors import EdgepinnError, FitError, SweepError
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.prediction import Predictor
from edgepinn.fitting.threads import one_thread
from edgepinn.model import load_model, parse_model
from edgepinn.run import manifest, storage
from edgepinn.run.fitted import Run
from edgepinn.run.fitting import fit_run
from edgepinn.runtime import Deployment, load_deployment
from edgepinn.runtime.build import Build
from edgepinn.runtime.engine import engine_controls
from edgepinn.sweeping.grid import Fitting, Quantizing
from edgepinn.sweeping.problems import Problem
from edgepinn.sweeping.samples import parts_of

Result = dict[str, Any]
VERSION = importlib.metadata.version("edgepinn")
_ONE_AT_A_TIME = threading.Lock()
"""Brevitas's export and the limit on threads hold for a whole process, which two sweeps may share."""


def attempt(version: str, job: Callable[..., Result], *arguments: Any) -> Result:
    """The job's result, or the `cause` of its failure."""
    try:
        if version != VERSION:
            raise SweepError(f"a worker has edgepinn {VERSION}; install {version} on it")
        with _ONE_AT_A_TIME, one_thread():
            warm_up()
            return json.loads(json.dumps(job(*arguments), allow_nan=False))  # As it will be stored.
    except EdgepinnError as failure:
        return {"cause": str(failure)}
    except Exception as failure:
        return {"cause": f"{type(failure).__name__}: {failure}"}


@cache
def warm_up() -> None:
    """A process's first fit pays for imports, which would count as its time."""
    times = np.linspace(0, 1, 20)
    fit_run(
        load_model("cooling"), Measurements((Record("", {"T": Series(times, 300 + np.exp(-times))}, {}),))
    )


def fitted(problem: Problem, fitting: Fitting, keep: bool) -> Result:
    """With `keep`, the result's `run` holds the files that `quantized` starts from."""
    model, training = parse_model(problem.source, problem.name), problem.training(fitting)
    start = time.thread_time()
    run = fit_run(model, training, fitting.method, seed=fitting.seed)  # type: ignore[arg-type]
    seconds = time.thread_time() - start
    result = {
        "trained": sum(part.values.size for record in training.records for _, part in parts_of(record)),
        **_errors(run, problem),
        "fit_seconds": seconds,
        **{f"fitted_{name}": parameter.value for name, parameter in run.parameters.items()},
        "warnings": run.warnings,
    }
    if keep:
        with tempfile.TemporaryDirectory() as folder:
            storage.write_run(run, Path(folder))
            files = {name: Path(folder, name).read_bytes() for name in manifest.FILES}
        result["run"] = {name: base64.b64encode(content).decode() for name, content in files.items()}
    return result


def readings_at(run: Run, record: int, points: Floats) -> dict[str, Floats]:
    """`points` are (samples, variables)."""
    if isinstance(run.solution, FieldSolution):
        return run.solution.columns(points.T, as_measured=True, bands=False)
    return Predictor(run.solution, record).columns(points[:, 0], as_measured=True, bands=False)


def _errors(run: Run, problem: Problem) -> Result:
    """Each sensor's RMSE, and as `error` the RMS of those over their sensors' standard deviations."""
    pairs: dict[str, list[Floats]] = {}
    for record, clouds in enumerate(problem.tested):
        for cloud in clouds:
            pair = np.array([readings_at(run, record, cloud.coordinates)[cloud.name], cloud.values])
            in_hole = isinstance(run.solution, FieldSolution) and ~run.solution.inside(cloud.coordinates.T)
            pairs.setdefault(cloud.name, []).append(pair[:, ~np.broadcast_to(in_hole, len(cloud.values))])
    result, shares, tested = {}, [], 0
    for name, parts in pairs.items():
        predicted, expected = np.hstack(parts)
        result[f"rmse_{name}"] = rmse = float(np.sqrt(np.mean((predicted - expected) ** 2)))
        if not np.isfinite(rmse):
            raise FitError(f"the fit gives no finite {name} where it is judged; check the model")
        shares.append(rmse / (expected.std() if np.ptp(expected) else abs(expected[0]) or 1.0))
        tested += len(expected)
    return {"tested": tested, "error": float(np.sqrt(np.mean(np.square(shares)))), **result}


def quantized(files: dict[str, str], quantizing: Quantizing, seed: int) -> Result:
    """The closest network to the tolerance that the settings allow, and the build that `compile` would plan."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, options = Path(temporary), quantizing.options(seed)
        for name in manifest.FILES:
            (folder / name).write_bytes(base64.b64decode(files[name]))
        solution = storage.load_run(folder).solution
        of_surface, of_plant = quantization.quantize_surface, quantization.quantize_plant  # Imports torch.
        start = time.thread_time()
        if isinstance(solution, FieldSolution):
            result = of_surface(solution.surface(), folder, options)
        else:
            result = of_plant(solution.plant(), folder, options)
        seconds = time.thread_time() - start
        deployment = load_deployment(folder)
    build = _planned(deployment)
    drifts = result.period_error, result.amplitude_error, result.path_error, result.driven_error
    worst_drift = max((drift for drift in drifts if drift is not None), default=np.inf)
    return {
        # A spreadsheet would read 3-7-2 as a date.
        "shape": "x".join(map(str, result.shape)),
        "pruned": result.pruned_from is not None,
        **{
            f"used_{name}": getattr(result, name) for name in ("weight_bits", "activation_bits", "phase_bits")
        },
        "network_error": max(output.integer_error for output in result.outputs),
        "rollout_error": worst_drift if np.isfinite(worst_drift) else None,
        "meets_limits": bool(result.meets_limits),
        "quantize_seconds": seconds,
        "multiplications": result.multiplications,
        "cycles_a_row": build.interval,
        **{f"estimated_{name}": count for name, count in build.estimate.items()},
        "warnings": list(result.warnings),
    }


def _planned(deployment: Deployment) -> Build:
    """Without FINN, whose accumulators hold a row's products at their largest."""
    network = deployment.network
    layers = zip(network.layers, network.operand_bits, strict=True)
    sums = [bits + layer.weight_bits - 1 + layer.weights.shape[1].bit_length() for layer, bits in layers]
    return plan_build(network, sums, controls=engine_controls(deployment))
