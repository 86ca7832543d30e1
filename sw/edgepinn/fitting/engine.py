"""Fit a model to measurements."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from edgepinn.data.measurements import Measurements
from edgepinn.errors import FitError
from edgepinn.fitting.diagnosis import findings_of, plain_findings
from edgepinn.fitting.findings import Findings
from edgepinn.fitting.gp import motion
from edgepinn.fitting.laws.expansion import expanded
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.outlook import FittedOutlook
from edgepinn.fitting.plain import train_plain, without_physics
from edgepinn.fitting.rereading import question_units
from edgepinn.fitting.solution import Solution
from edgepinn.fitting.task import Task, task_of
from edgepinn.fitting.training import Training, assessed, train
from edgepinn.fitting.trial import STRICT, Trial
from edgepinn.fitting.weight import unvalidated
from edgepinn.model.definition import Model
from edgepinn.progress import Progress, silent

Method = Literal["pinn", "gp", "node", "network"]

TOLERANCES = {1: 1e-6, 2: 1e-6, 3: 1e-4, 4: 1e-3}
"""The default, by the number of variables."""


@dataclass(frozen=True)
class FitOptions:
    method: Method = "pinn"
    tolerance: float = TOLERANCES[1]
    seed: int = 0
    device: str | None = None
    """A torch device for the large factorisations of a field."""

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise FitError(f"there is no method {self.method!r}; choose from {', '.join(get_args(Method))}")
        if not 1e-10 <= self.tolerance <= 0.1:
            raise FitError(f"a tolerance of {self.tolerance:g} is out of range; give one from 1e-10 to 0.1")
        if self.seed < 0:
            raise FitError(f"the seed is {self.seed}; give one from 0 up")


@dataclass(frozen=True)
class Fit:
    solution: Solution
    findings: Findings
    trial: Trial
    pinned: bool = False
    """An unknown rests on a stated bound."""


def fit_model(
    model: Model, measurements: Measurements, options: FitOptions, progress: Progress = silent
) -> Fit:
    """Raises `FitError` for a fit that failed, and `DataError` where it would succeed in other units."""

    def misfit_of(reread: Task) -> float:
        other = _fit(train(reread, options.seed, silent), options)
        return np.inf if other.pinned else _free_run_misfit(other)

    with np.errstate(all="ignore"):  # Starts and trial steps may leave the equation's domain.
        if options.method == "network":
            return _fit_plain(model, measurements, options)
        task = task_of(Ode(expanded(model)), measurements, options.tolerance)
        try:
            fit = _fit(train(task, options.seed, progress), options)
        except FitError:
            question_units(task, measurements, np.inf, misfit_of, progress)
            raise
        if not fit.findings.equation_fits or fit.pinned:
            question_units(task, measurements, _free_run_misfit(fit), misfit_of, progress)
        return fit


def _fit_plain(model: Model, measurements: Measurements, options: FitOptions) -> Fit:
    if not measurements.records:
        raise FitError("a network with no physics has only data to learn from; give a log")
    read = {name for record in measurements.records for name in record.readings}
    trial = train_plain(task_of(Ode(without_physics(model, read)), measurements, options.tolerance))
    training = assessed(trial, unvalidated(trial, trial.weight), ())
    return Fit(_solution(training, options), plain_findings(training), trial)


def _fit(training: Training, options: FitOptions) -> Fit:
    if options.method == "gp":
        training = motion.conditioned(training)
        solution, found = motion.restated(training, _solution(training, options))
        return Fit(solution, found, training.trial, bool(training.estimate.pinned))
    trial, estimate = training.trial, training.estimate
    findings = replace(findings_of(training), laws=estimate.laws(trial.task.ode.model))
    return Fit(_solution(training, options), findings, trial, bool(estimate.pinned))


def _solution(training: Training, options: FitOptions) -> Solution:
    trial, task, sensitivity = training.trial, training.trial.task, training.sensitivity
    density = trial.variance * training.covariance.widening.max() * np.pi / (trial.weight * trial.sizes.pace)
    outlook = FittedOutlook(sensitivity)
    return Solution(
        ode=task.ode,
        axis=trial.grid.axis,
        weights=outlook.bridged(),
        unknowns=trial.unknowns,
        widths=trial.widths,
        drives=task.drives,
        state_sizes=trial.sizes.states(task),
        noise={
            c.name: float(noise) for c, noise in zip(task.channels, trial.noise, strict=True) if not c.exact
        },
        worst_noise={c.name: _worst_noise(trial, i) for i, c in enumerate(task.channels) if not c.exact},
        disturbance=trial.equation_sizes * np.sqrt(density) * (trial.weight < STRICT),
        outlook=outlook,
        make_draws=lambda: sensitivity.draws(training.covariance, np.random.default_rng(options.seed)),
    )


def _worst_noise(trial: Trial, channel: int) -> float:
    counts, squares = trial.summaries[channel].counts * trial.trusted, trial.squares(channel) * trial.trusted
    fifth = (5 * (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)).astype(int)
    worst = (np.bincount(fifth, squares) / np.maximum(np.bincount(fifth, counts), 1)).max()
    return max(float(np.sqrt(worst)), float(trial.noise[channel]))


def _free_run_misfit(fit: Fit) -> float:
    return max(
        ((fit.findings.sensors[c.name].free_run_rmse or 0.0) / c.spread for c in fit.trial.task.sensors),
        default=0.0,
    )
