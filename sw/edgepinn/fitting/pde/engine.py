"""Solve a model of several variables, or fit it to measurements."""

from dataclasses import dataclass, field, replace

import numpy as np

from edgepinn.data.measurements import Measurements, Record
from edgepinn.errors import FitError
from edgepinn.fitting.devices import device_named
from edgepinn.fitting.diagnosis import FAILED_MISFIT, NOTABLE_MISFIT
from edgepinn.fitting.drive import drive_of
from edgepinn.fitting.engine import FitOptions
from edgepinn.fitting.findings import Findings
from edgepinn.fitting.gp.field import conditioned, restated
from edgepinn.fitting.laws.expansion import expanded
from edgepinn.fitting.parameters import Estimate
from edgepinn.fitting.pde.assessment import estimate_of, sensors_of
from edgepinn.fitting.pde.fitting import Fitting
from edgepinn.fitting.pde.forward import solve_forward
from edgepinn.fitting.pde.inverse import fit_to_data
from edgepinn.fitting.pde.residuals import fresh_residual, typical_residual
from edgepinn.fitting.pde.solution import FieldSolution, Offsets, Patch
from edgepinn.fitting.pde.sources import SourceFit, sources_of
from edgepinn.fitting.pde.survey import flicker, has_fixed_pattern
from edgepinn.fitting.pde.system import Nuisance, Pde, without_physics
from edgepinn.fitting.pde.task import FieldTask, domain_of, record_of
from edgepinn.fitting.trial import STRICT
from edgepinn.model.definition import Model
from edgepinn.progress import Progress, silent

FAILED_ERROR = 0.05
WIDESPREAD = 0.5
"""The share of places above which a source could stand in for any other term."""


@dataclass(frozen=True)
class FieldFit:
    task: FieldTask
    solution: FieldSolution
    findings: Findings
    error_estimate: float | None = None
    sources: dict[str, SourceFit] = field(default_factory=dict)


def fit_field(
    model: Model, measurements: Measurements, options: FitOptions, progress: Progress = silent
) -> FieldFit:
    """Raises `FitError` for a fit that failed."""
    record, random = record_of(measurements), np.random.default_rng(options.seed)
    read = [stack.name for stack in record.stacks] + [cloud.name for cloud in record.clouds]
    domain, physics = domain_of(model, record), options.method != "network"
    if not read and model.laws:
        raise FitError(f"{model.name} has a law to learn, {model.laws[0].name}; give data to learn it from")
    if not read and (model.unknowns or not physics):
        lacking = (
            f"{model.name} has unknowns"
            if physics
            else "a network with no physics has only data to learn from"
        )
        raise FitError(f"{lacking}; give data, or fix each unknown with --set NAME=VALUE")
    solved = expanded(model) if physics else without_physics(model, read)
    pde = Pde(solved, _nuisances(solved, record))
    drive, device = drive_of(solved, record, domain.bounds[0, 0]), device_named(options.device)
    task = FieldTask(pde, domain, drive, record.stacks, record.clouds, options.tolerance, device, physics)
    with np.errstate(all="ignore"):  # Trial steps may leave the equation's domain.
        try:
            if options.method == "gp":
                fitting, disturbances = conditioned(task, random, progress)
                fit = _fitted(fitting, random, progress)
                return replace(fit, findings=restated(fit.findings, fitting, disturbances))
            return (
                _fitted(fit_to_data(task, random, progress), random, progress)
                if read
                else _solved(task, random, progress)
            )
        except np.linalg.LinAlgError:
            raise FitError(
                f"the fit of {model.name} failed: the equation or its slopes are not finite along the data; "
                "check the equation and the units, bound the unknowns, or give --guess NAME=VALUE"
            ) from None


def _nuisances(model: Model, record: Record) -> list[Nuisance]:
    nuisances = []
    for stack in record.stacks:
        reads = next(sensor.reads for sensor in model.sensors if sensor.name == stack.name)
        offsets = [unknown for unknown in model.unknowns if unknown.per_probe and reads.has(unknown.symbol)]
        if offsets and (not offsets[0].optional or has_fixed_pattern(stack)):
            nuisances.append(Nuisance(stack.name, static=True))
        if flicker(stack):
            nuisances.append(Nuisance(stack.name, static=False))
    return nuisances


def _solved(task: FieldTask, random: np.random.Generator, progress: Progress) -> FieldFit:
    solved = solve_forward(task, progress)
    if solved.error > max(FAILED_ERROR, task.tolerance):
        raise FitError(
            f"{task.model.name} could be solved only to about {solved.error:.0%} within the limit on windows; "
            "check that its conditions agree, and that they determine one solution"
        )
    solution = FieldSolution(task.pde, task.domain, task.drive, solved.patches, np.empty(0))
    equation_error = fresh_residual(solution, random)
    if equation_error > FAILED_ERROR and (missed := typical_residual(solution, random)) > max(
        FAILED_ERROR, 100 * task.tolerance
    ):
        raise FitError(
            f"{task.model.name} seems to have no solution: the best one misses its equation by "
            f"{min(missed, 1):.0%} over most of the domain; check that it is not driven at a resonance, and "
            "that the fluxes through its boundary can balance its sources"
        )
    short = f"the error is estimated at {solved.error:.1g}, above the tolerance of {task.tolerance:g}: the solution "
    warnings = [short + "has a corner, ripples or an instability that more windows hardly help"] * (
        solved.error > 3 * task.tolerance
    )
    cells = sum(patch.network.windows.shape[1] for patch in solved.patches)
    findings = Findings({}, {}, (), (), {}, STRICT, equation_error, True, cells, (), tuple(warnings))
    return FieldFit(task, solution, findings, solved.error)


def _fitted(fitting: Fitting, random: np.random.Generator, progress: Progress) -> FieldFit:
    progress("estimating the uncertainty")
    task, network = fitting.task, fitting.lattice.network
    estimate, draws = estimate_of(fitting, random)
    sensors, sources = sensors_of(fitting), sources_of(fitting)
    offsets, picture = {}, None
    for observation in fitting.stacks:
        stack = observation.stack
        own, _ = fitting.offsets(observation)
        if own.any():
            offsets[stack.name] = Offsets(stack.positions, own)
        if stack.image is not None and stack.image.masked:
            picture = np.zeros((len(stack.image.y), len(stack.image.x)))
            picture.flat[stack.image.pixels] = 1
    noise = {name: sensor.rmse for name, sensor in sensors.items()}
    patches = (Patch(network, fitting.weights),)
    solution = FieldSolution(
        task.pde, task.domain, task.drive, patches, fitting.unknowns, noise, offsets, draws, picture
    )
    findings = Findings({}, {}, (), (), sensors, 0.0, 0.0, True, network.windows.shape[1], (), ())
    if task.has_physics:
        findings = replace(
            _judged(fitting, estimate, findings, sources), equation_error=fresh_residual(solution, random)
        )
    return FieldFit(task, solution, findings, None, sources)


def _judged(
    fitting: Fitting, estimate: Estimate, findings: Findings, sources: dict[str, SourceFit]
) -> Findings:
    task, doubtful, warnings = fitting.task, estimate.vague.copy(), []
    for name, (_, spread) in task.levels.items():
        sensor = findings.sensors[name]
        misfit = np.sqrt(max(sensor.rmse**2 - sensor.noise**2, 0)) / spread
        if not misfit < FAILED_MISFIT:
            raise FitError(
                f"the fit of {task.model.name} failed: it leaves {min(misfit, 1):.0%} of {name} unexplained"
            )
        if misfit > NOTABLE_MISFIT and sensor.rmse > 2 * sensor.noise:
            warnings.append(
                f"the fit misses {name} by {sensor.rmse:.3g} {sensor.unit} RMS, where the noise is "
                f"{sensor.noise:.2g} {sensor.unit}: the equation does not fit, or a position or a gain is off"
            )
    for law in task.pde.laws:
        if law.is_equation and law.source is not None and sources[law.source.name].share > WIDESPREAD:
            used = (
                np.isin(len(law.formula.jets) + np.arange(len(doubtful)), list(law.formula.kernel.uses))
                & ~estimate.held
            )
            doubtful |= used
            names = estimate.listed(used) or "the other terms"
            warnings.append(
                f"the equation holds only with {law.source.name} active in {sources[law.source.name].share:.0%} of the "
                f"domain, where it can stand in for any term, so the data does not determine {names}; "
                "fit a part that is one material and has no source, with --region or --mask"
            )
    return replace(
        findings,
        parameters=estimate.parameters(doubtful),
        correlations=estimate.correlations(doubtful),
        combinations=estimate.combinations if not warnings else (),
        laws=estimate.laws(task.model),
        physics_weight=STRICT,
        equation_fits=not warnings,
        warnings=(*warnings, *(estimate.warnings() if np.array_equal(doubtful, estimate.vague) else ())),
    )
