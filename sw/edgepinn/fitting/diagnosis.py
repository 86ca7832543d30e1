"""Whether a solved fit can be believed: its findings and warnings, or the reason that it failed."""

from collections.abc import Iterator

import numpy as np
import scipy.ndimage

from edgepinn.arrays import Mask
from edgepinn.errors import FitError
from edgepinn.fitting.ambiguity import ambiguities, contested
from edgepinn.fitting.dense import dense_pace
from edgepinn.fitting.findings import Findings, SensorFit, Span
from edgepinn.fitting.noise import white_part
from edgepinn.fitting.pilot import noise_share
from edgepinn.fitting.training import Training
from edgepinn.fitting.trial import STRICT, Trial
from edgepinn.fitting.weight import Validation

# Shares of a signal's standard deviation, or of the highest derivative's RMS.
NOTABLE_MISFIT = 0.05
DOUBTFUL_MISFIT = 0.3
FAILED_MISFIT = 0.5
FAILED_EQUATION_ERROR = 0.5
SLIGHT_EQUATION_ERROR = 0.003
NOISE_MARGIN = 2.0
WHITENED_SAMPLES = 20_000
REMEDY = "check the equation and the columns' units, bound the unknowns, or give --guess NAME=VALUE"


def findings_of(training: Training, disturbed: bool = False) -> Findings:
    """Raises `FitError` for a fit that failed. The equation of a `disturbed` process may be off by any amount."""
    trial, estimate, task = training.trial, training.estimate, training.trial.task
    error = trial.equation_error
    _refuse_failure(training, error, np.inf if disturbed else FAILED_EQUATION_ERROR)
    # With no sample to spare, nothing shows how large the noise is.
    doubtful = estimate.vague | contested(training) | (~trial.held & (task.samples == task.freedoms > 0))
    sensors = {c.name: _sensor(training, i) for i, c in enumerate(task.channels) if not c.exact}
    misfits = list(_misfits(training, sensors, error, disturbed))
    unexplained = tuple(spans(trial, ~trial.trusted))
    warnings = [
        *misfits,
        *(f"the equation does not hold {_where(trial, span)}, as under a hand or a knock; the parameters do not "
          "rest on that stretch" for span in unexplained),
        *ambiguities(training),
        *estimate.warnings(),
    ]  # fmt: skip
    names = [state.name for state in task.ode.states]
    return Findings(
        parameters=estimate.parameters(doubtful),
        correlations=estimate.correlations(doubtful),
        combinations=estimate.combinations,
        initial_states=tuple(
            dict(zip(names, trial.state_at(start, record).tolist(), strict=True))
            for record, (start, _) in enumerate(task.extents)
        ),
        sensors=sensors,
        physics_weight=float(trial.weight),
        equation_error=error,
        equation_fits=not misfits,
        windows=len(trial.grid.axis),
        unexplained=unexplained,
        warnings=tuple(warnings),
    )


def plain_findings(training: Training) -> Findings:
    """Of a network with no physics, which has no parameters and cannot contradict an equation."""
    sensors = {channel.name: _sensor(training, i) for i, channel in enumerate(training.trial.task.channels)}
    return Findings({}, {}, (), (), sensors, 0.0, 0.0, True, len(training.trial.grid.axis), (), ())


def _refuse_failure(training: Training, equation_error: float, most_error: float) -> None:
    trial = training.trial
    task, name, misfit = trial.task, trial.task.ode.model.name, trial.misfit
    stopped = "".join(
        f", with {unknown} at its bound, {value:g}" for unknown, value in training.estimate.pinned.items()
    )
    spare = task.samples - task.freedoms
    if not np.isfinite(misfit) or not np.isfinite(equation_error):
        cause = "the equation cannot be evaluated along the data"
    elif equation_error > most_error:
        cause = f"to follow the data, the equation has to be wrong by {equation_error:.0%}"
    elif (
        task.sensors
        and misfit > FAILED_MISFIT
        and (
            (dense_pace(task) and misfit > 1.5 * noise_share(task))
            or (misfit**-2 - 1) * spare < 3 * task.freedoms
        )
    ):
        cause = f"the best solution leaves {min(misfit, 1):.0%} of the signal unexplained"
    elif not trial.converged:
        cause = "the solver did not converge"
    elif broken := _broken_condition(trial):
        cause = broken
    else:
        return
    raise FitError(f"the fit of {name} failed: {cause}{stopped}; {REMEDY}")


def _broken_condition(trial: Trial) -> str | None:
    for i, channel in enumerate(trial.task.channels):
        if channel.exact and np.abs(trial.residuals[i]).max() > 1e-3 * trial.size_of(trial.reading(i))[0]:
            return f"no solution meets the condition at {trial.task.ode.variable.name} = {channel.times[0]:g}"
    return None


def _sensor(training: Training, i: int) -> SensorFit:
    trial = training.trial
    channel, kept, residual = trial.task.channels[i], trial.kept[i], trial.residuals[i]
    # A weak physics weight absorbs part of the noise, so the firmer trial that was validated gauges it.
    firm = training.validation.trial
    counted = firm.residuals[i][firm.kept[i] & firm.grid.samples[i].spread(firm.trusted)][:WHITENED_SAMPLES]
    beyond = channel.clipped * residual > 0
    return SensorFit(
        unit=next(sensor.unit for sensor in trial.task.ode.model.sensors if sensor.name == channel.name),
        samples=len(residual),
        rmse=trial.rms(i),
        free_run_rmse=training.validation.free_run_rms(i),
        noise=white_part(counted),
        widening=float(np.sqrt(training.covariance.widening[i])),
        spikes=int((~kept & ~beyond).sum()),
        clipped=int(beyond.sum()) if (channel.clipped * residual > 3 * trial.noise[i]).any() else 0,
    )


def _misfits(
    training: Training, sensors: dict[str, SensorFit], equation_error: float, disturbed: bool
) -> Iterator[str]:
    trial, unless = training.trial, "unless something drives the system at random, " * disturbed
    for i, channel in enumerate(trial.task.channels):
        if channel.exact:
            continue
        fit, free_run = sensors[channel.name], training.validation.free_run_rms(i)
        share = free_run / channel.spread
        where = _where(trial, _worst(training.validation, i))
        size = f"{free_run:.3g} {fit.unit} RMS ({share:.0%} of the signal)"
        systematic = trial.weight < STRICT or free_run > 2 * NOISE_MARGIN * fit.noise
        # In a sensitive system even a slight error of the equation grows until a free run is lost.
        slight = trial.weight < STRICT and equation_error < SLIGHT_EQUATION_ERROR
        if share > NOTABLE_MISFIT and free_run > NOISE_MARGIN * fit.noise and systematic and not slight:
            yield (
                f"the equation does not fit {channel.name}: no single solution of it comes closer than {size}, "
                f"where the noise is {fit.noise:.2g} {fit.unit}; the misfit is largest {where}; "
                f"{unless}add the term that is missing, or leave that stretch out with --range"
            )
        elif share > DOUBTFUL_MISFIT and not dense_pace(trial.task):
            yield (
                f"the fit misses {channel.name} by {size}, most of all {where}; unless the sensor is that noisy, "
                "the equation does not fit, or the samples are too few to find the motion"
            )


def _worst(validation: Validation, channel: int) -> Span:
    """The stretch about the largest mean square, out to where it falls to half."""
    trial, squares = validation.trial, validation.free_run[channel]
    counts = trial.summaries[channel].counts
    reach = max(len(squares) // 10, 1)
    smooth = (
        scipy.ndimage.uniform_filter1d(part * trial.trusted, reach)
        for part in (np.minimum(squares, 1e300), counts)
    )
    level = next(smooth) / np.maximum(next(smooth), 1 / reach)
    runs, _ = scipy.ndimage.label(level >= level.max() / 2)
    return next(spans(trial, runs == runs[level.argmax()]))


def spans(trial: Trial, windows: Mask) -> Iterator[Span]:
    axis = trial.grid.axis
    for record in trial.task.records:
        own = axis.windows_of(record)
        for (run,) in scipy.ndimage.find_objects(scipy.ndimage.label(windows[own])[0]):
            yield Span(record + 1, float(axis.left[own][run][0]), float(axis.right[own][run][-1]))


def _where(trial: Trial, span: Span) -> str:
    variable = trial.task.ode.variable
    digits = 3 + max(int(np.log10(max(abs(span.end) / (span.end - span.start), 1))), 1)
    record = f" of record {span.record}" if len(trial.task.records) > 1 else ""
    return f"from {variable.name} = {span.start:.{digits}g} to {span.end:.{digits}g} {variable.unit}{record}"
