"""From a plant, a surface or a PDE to the files of a quantized network."""

from pathlib import Path

import numpy as np

from edgepinn.errors import QuantizeError
from edgepinn.fitting.plant import Plant
from edgepinn.fitting.surface import Surface
from edgepinn.fitting.threads import one_thread
from edgepinn.progress import Progress, silent
from edgepinn.quantization.agreement import check_agreement, probe_rows
from edgepinn.quantization.brevitas_model import DeployedModel
from edgepinn.quantization.export import export
from edgepinn.quantization.field import FieldTarget
from edgepinn.quantization.graph import Graph
from edgepinn.quantization.network import save_float_network
from edgepinn.quantization.operators.branch import OperatorTarget
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.quantization.options import QuantizeOptions
from edgepinn.quantization.precisions import Design
from edgepinn.quantization.predictor import PredictorTarget
from edgepinn.quantization.refit import refit
from edgepinn.quantization.result import Agreement, OutputError, QuantizeResult
from edgepinn.quantization.rollouts import worst_errors
from edgepinn.quantization.scaling import scale_plant
from edgepinn.quantization.search import search
from edgepinn.quantization.target import DSPS, Target
from edgepinn.runtime import load_deployment, save_deployment
from edgepinn.runtime.build import save_build


@one_thread()
def quantize_plant(
    plant: Plant, folder: Path, options: QuantizeOptions, progress: Progress = silent
) -> QuantizeResult:
    """Train, quantize, export and verify a predictor, and write `edgepinn.runtime.FILES` into `folder`.

    Raises `QuantizeError`, with the best errors reached, if no design meets the tolerance and the rollouts.
    """
    for_range, for_judging, for_training, for_agreement = np.random.default_rng(options.seed).spawn(4)
    progress("solving the equation over the data's range")
    target = PredictorTarget(scale_plant(plant, options.max_dt, for_range), options.tolerance, for_judging)
    return _deploy(target, options, folder, for_training, for_agreement, progress)


@one_thread()
def quantize_surface(
    surface: Surface, folder: Path, options: QuantizeOptions, progress: Progress = silent
) -> QuantizeResult:
    """The same for a network from a field's variables to its values."""
    if options.max_dt is not None:
        raise QuantizeError(f"{surface.name} is a field, which takes no steps; leave out max_dt")
    for_points, for_training, for_agreement = np.random.default_rng(options.seed).spawn(3)
    progress("evaluating the solution over its domain")
    target = FieldTarget(surface, options.tolerance, for_points)
    return _deploy(target, options, folder, for_training, for_agreement, progress)


@one_thread()
def quantize_operator(
    evolution: Evolution, folder: Path, options: QuantizeOptions, progress: Progress = silent
) -> QuantizeResult:
    """The same for a predictor of a field's modes, with the trunk that gives their shapes."""
    for_episodes, for_training, for_agreement = np.random.default_rng(options.seed).spawn(3)
    progress("solving the equation under random inputs")
    target = OperatorTarget(evolution, options, for_episodes)
    return _deploy(target, options, folder, for_training, for_agreement, progress)


def _deploy(
    target: Target,
    options: QuantizeOptions,
    folder: Path,
    for_training: np.random.Generator,
    for_agreement: np.random.Generator,
    progress: Progress,
) -> QuantizeResult:
    if options.like:
        design = refit(target, options.like, options, for_training, progress)
        if options.like.build:
            save_build(options.like.build, folder)
    else:
        design = search(target, options, for_training, progress)
    progress("exporting QONNX")
    save_deployment(design.deployment, folder)
    save_float_network(target.in_si(design.network), folder)
    deployment = load_deployment(folder)
    model = DeployedModel(deployment)
    export(model, deployment, folder)

    progress("comparing Brevitas, qonnx and the integer reference")
    rows = probe_rows(deployment, for_agreement)
    agreement = check_agreement(deployment, model, Graph(folder, deployment), rows)
    if design.exact and (agreement.brevitas_mismatches or agreement.qonnx_mismatches):
        raise QuantizeError(
            f"{target.name}: of {agreement.rows} rows, Brevitas differs from the integer reference on "
            f"{agreement.brevitas_mismatches} and qonnx on {agreement.qonnx_mismatches}, though float32 "
            "holds every accumulator; install the versions of torch, brevitas and qonnx in the lock file"
        )
    return _result(design, target, agreement)


def _result(design: Design, target: Target, agreement: Agreement) -> QuantizeResult:
    verdict, network = design.verdict, design.deployment.network
    before = target.unquantized(design.network)
    figures = np.column_stack([target.magnitudes, before.rms, verdict.rms, verdict.worst])
    ports = zip(target.judged, figures.tolist(), strict=True)
    period_error, amplitude_error, path_error, driven_error = worst_errors(verdict.rollouts)
    return QuantizeResult(
        tolerance=float(target.tolerance),
        shape=network.shape,
        activation=design.network.activation.name,
        weight_bits=design.precision.weight_bits,
        activation_bits=design.precision.activation_bits,
        phase_bits=design.precision.phase_bits,
        accumulator_bits=network.accumulator_bits,
        exact_in_float32=network.exact_in_float32,
        multiplications=network.multiplications,
        fastest_period=target.fastest_period,
        inputs=design.deployment.inputs,
        outputs=tuple(OutputError(*port, *row) for port, row in ports),
        rollouts=verdict.rollouts,
        period_error=period_error,
        amplitude_error=amplitude_error,
        path_error=path_error,
        driven_error=driven_error,
        fields=target.fields,
        pruned_from=design.pruned_from,
        meets_limits=bool(design.load <= 1),
        agreement=agreement,
        warnings=tuple(_warnings(design, target, agreement)),
    )


def _warnings(design: Design, target: Target, agreement: Agreement) -> list[str]:
    network = design.deployment.network
    warnings = []
    if not design.exact:
        warnings.append(
            f"an accumulator needs {max(network.accumulator_bits)} bits, so it can pass 2^24, where float32 "
            f"rounds: qonnx differs from the integer reference on {agreement.qonnx_mismatches} of "
            f"{agreement.rows} rows, and Brevitas on {agreement.brevitas_mismatches}; a looser tolerance, or "
            "fewer bits, would make them exact"
        )
    if network.multiplications > DSPS:
        warnings.append(
            f"{network.multiplications} multiplications are more than the accelerator's {DSPS} DSPs can do in "
            f"one cycle, so it must be folded; for fewer, loosen the tolerance, or {target.easier}"
        )
    return warnings + target.warnings(design.verdict)
