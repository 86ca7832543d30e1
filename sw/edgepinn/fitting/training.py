"""From a task to its solution: find a start, choose the physics weight, refine, and converge."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgepinn.errors import FitError
from edgepinn.fitting.dense import FEWEST_SAMPLES_IN_WINDOW, dense_pace, dense_start
from edgepinn.fitting.holding import better_held
from edgepinn.fitting.laws.fitted import with_doubts
from edgepinn.fitting.laws.motion import learned
from edgepinn.fitting.parameters import Estimate
from edgepinn.fitting.pilot import FIRM, noise_share
from edgepinn.fitting.refinement import HOPELESS_MISFIT, cleared, refined
from edgepinn.fitting.response import Covariance
from edgepinn.fitting.search import MOST_SAMPLES
from edgepinn.fitting.sparse import Start, sparse_start, strain
from edgepinn.fitting.task import Task
from edgepinn.fitting.trial import Trial
from edgepinn.fitting.twins import as_good, twins_of
from edgepinn.fitting.uncertainty import Sensitivity
from edgepinn.fitting.weight import FEWEST_SAMPLES, Validation, validate
from edgepinn.progress import Progress

CONVINCING_MISFIT = 0.03
OVERSAMPLED = 3.0
"""Samples in a radian, above which the search would see too little of the motion to do better."""
OPTIONAL_SIGMAS = 4.0
PRECISION = 1e-5


@dataclass(frozen=True)
class Training:
    trial: Trial
    validation: Validation
    sensitivity: Sensitivity
    covariance: Covariance
    rivals: tuple[Trial, ...]
    twins: tuple[Trial, ...] = ()

    @cached_property
    def estimate(self) -> Estimate:
        trial, coding = self.trial, self.trial.problem.coding
        covariance = with_doubts(trial.task.ode.model, self.covariance, coding.slope(trial.unknowns))
        return Estimate(trial.task.unknowns, trial.unknowns, coding, trial.held, covariance)


def train(task: Task, seed: int, progress: Progress) -> Training:
    start = _start(task, np.random.default_rng(seed), progress)
    training = _trained(start, progress)
    if (other := better_held(training.trial, training.covariance.widening.max())) is not None:
        start = _start(replace(task, drives=other.drives), np.random.default_rng(seed), progress)
        training = _trained(start, progress)
    if task.ode.model.laws:
        return training  # The other starts have other neurons, so their values cannot be compared.
    trial = training.trial
    twins = tuple(twins_of(trial, training.estimate, start.others, progress))
    if not twins:
        return training
    fittest = min(trial, *twins, key=lambda one: one.misfit)
    best, *rest = sorted((one for one in (trial, *twins) if as_good(fittest, one)), key=strain)
    if best is not trial:
        training = _trained(replace(start, trial=best), progress)
    return replace(training, twins=tuple(rest))


def _trained(start: Start, progress: Progress) -> Training:
    task = start.trial.task
    trial = start.trial.listened()
    if trial.misfit < 0.9 * start.trial.misfit:
        trial = cleared(trial.solve(trial.weight)).listened()
    training = _finished(refined(learned(trial), progress), start.rivals, progress)
    trial = training.trial
    if trial.held.any() and task.samples >= FEWEST_SAMPLES:
        freed = training.sensitivity.covariance(np.zeros_like(trial.held))
        wanted = trial.held & (freed.step**2 > OPTIONAL_SIGMAS**2 * np.diag(freed.matrix))
        if wanted.any():
            trial = replace(trial, held=trial.held & ~wanted).solve(max(trial.weight, FIRM), precision=1e-3)
            return _finished(trial.listened(), start.rivals, progress)
    return training


def assessed(trial: Trial, validation: Validation, rivals: tuple[Trial, ...]) -> Training:
    try:
        sensitivity = Sensitivity(trial)
        return Training(trial, validation, sensitivity, sensitivity.covariance(trial.held), rivals)
    except (np.linalg.LinAlgError, ValueError):
        raise FitError(
            f"the fit of {trial.task.ode.model.name} failed: the equation or its slopes are not finite along the "
            "data; check the equation and the columns' units, bound the unknowns, or give --guess NAME=VALUE"
        ) from None


def _finished(trial: Trial, rivals: tuple[Trial, ...], progress: Progress) -> Training:
    progress("choosing the physics weight")
    validation = validate(trial)
    progress("converging")
    return assessed(converged(trial.solve_up_to(validation.weight), progress), validation, rivals)


def _start(task: Task, random: np.random.Generator, progress: Progress) -> Start:
    pace = dense_pace(task)
    dense, others = (None, []) if pace is None else dense_start(task, pace, random, progress)
    if dense is not None and not _suspect(dense):
        return Start(dense, others=tuple(others))
    sparse = sparse_start(task, random, progress)
    if dense is not None and _prevails(dense, sparse):
        return Start(dense, others=tuple(others))
    if sparse is None:
        raise FitError(
            f"found no start from which {task.ode.model.name} can be solved over the whole range: the solution "
            "blows up, or is far faster than the samples; bound the unknowns, or give --guess NAME=VALUE"
        )
    if sparse.rivals and task.ode.model.laws:
        raise FitError(
            f"the sampling is aliased: several motions pass through the samples, so the laws of "
            f"{task.ode.model.name} cannot be learned from them; sample faster or unevenly"
        )
    return sparse


def _prevails(dense: Trial, sparse: Start | None) -> bool:
    """Judged under the same trust in the equation, since a weaker one always follows the data better."""
    if sparse is None or not np.isfinite(dense.misfit):
        return bool(np.isfinite(dense.misfit))
    misfit = sparse.trial.solve(100 * FIRM).misfit
    if misfit <= CONVINCING_MISFIT and not dense.trusted.all():
        return False  # Setting a stretch aside lowers any misfit, and a lost cycle may hide there.
    return dense.solve(100 * FIRM).misfit < 0.95 * misfit


def _suspect(trial: Trial) -> bool:
    """Whether what looked dense may be an alias, or a false minimum."""
    task = trial.task
    if any(unknown.guess for unknown in task.unknowns.entries):
        guessed = np.array([u.guess or v for u, v in zip(task.unknowns.entries, trial.unknowns, strict=True)])
        unknowns = trial.grid.per_window(guessed).T[:, :, None]
        frequency = np.median(task.ode.eigenvalues(trial.states, unknowns, trial.given).imag.max(axis=-1))
        if frequency * np.median(np.diff(task.times(task.longest))) > np.pi / FEWEST_SAMPLES_IN_WINDOW:
            return True
    oversampled = task.samples > OVERSAMPLED * len(task.sensors) * task.duration * trial.sizes.pace
    if oversampled and task.samples > MOST_SAMPLES:
        return not np.isfinite(trial.misfit)
    if not oversampled and task.samples <= MOST_SAMPLES and not trial.trusted.all():
        return True
    limit = CONVINCING_MISFIT if task.samples <= MOST_SAMPLES else HOPELESS_MISFIT
    noise = noise_share(task)
    return not trial.misfit <= max(limit, 1.3 * noise) or (
        noise > HOPELESS_MISFIT and task.samples <= MOST_SAMPLES
    )


def converged(trial: Trial, progress: Progress) -> Trial:
    """Alternate between solving and judging the samples, until neither changes the other."""
    for _ in range(5):
        earlier = refined(trial.listened(), progress)
        trial = earlier.solve(trial.weight, PRECISION, iterations=100, damping=1e-9)
        if all(abs(trial.rms(i) - earlier.rms(i)) <= 0.02 * noise for i, noise in enumerate(earlier.noise)):
            break
    return trial
