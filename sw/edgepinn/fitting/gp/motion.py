"""The Gaussian process of a system of linear ODEs.

Each highest derivative has a white disturbance, and each record's initial state a flat prior. The process is
then Markov: a window's weights follow from its first state and its own disturbance, so the prior's determinant
is a product over the windows.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import FitError
from edgepinn.fitting.diagnosis import findings_of
from edgepinn.fitting.gp.findings import ProcessFindings
from edgepinn.fitting.gp.likelihood import NUDGE, Posterior, Process, likeliest, log_determinant
from edgepinn.fitting.gp.scope import INSTEAD
from edgepinn.fitting.normal import CellTangent
from edgepinn.fitting.outlook import Outlook
from edgepinn.fitting.problem import Problem
from edgepinn.fitting.solution import Solution
from edgepinn.fitting.training import Training, assessed
from edgepinn.fitting.trial import STRICT, Trial

MOST_WINDOWS = 20_000
UNRESOLVED = 0.1
"""Under an equation of order k, the windows leave out less of the posterior's variance than the share of their
weights that the samples determine, to the power 2k - 1. They are halved until that is below this."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Disturbed(Trial):
    """With a physics weight for each equation. `weight` is the least."""

    equation_weights: Floats
    frozen_sizes: Floats

    @cached_property
    def equation_sizes(self) -> Floats:
        """They must not follow the unknowns, or the disturbances would."""
        return self.frozen_sizes

    @cached_property
    def problem(self) -> Problem:
        problem = super().problem
        physics, *readings = problem.terms
        shares = [self.physics_weights(w) / self.physics_weights(self.weight) for w in self.equation_weights]
        physics = replace(physics, weight=physics.weight * np.sqrt(shares).T[..., None])
        return replace(problem, terms=[physics, *readings])

    @property
    def disturbances(self) -> Floats:
        """The root of each spectral density."""
        densities = self.variance * np.pi / (self.equation_weights * self.sizes.pace)
        return self.equation_sizes * np.sqrt(densities) * (self.equation_weights < STRICT)


class Motion(Process):
    """Its scales are each equation's disturbance, and then each sensor's noise."""

    starts_strict = False

    def __init__(self, trial: Trial) -> None:
        task, points = trial.task, trial.grid.axis.points
        self.trial, self.start, self.held = trial, trial.x, trial.held
        self.equations = len(task.ode.orders)
        self.scales = self.equations + len(task.sensors)
        self._read = np.array([not channel.exact for channel in task.channels])
        # A window's columns for one field begin with its state at the left edge.
        self._driven = np.flatnonzero(np.hstack([np.arange(points + k) >= k for k in task.ode.orders]))

    def at(self, scales: Floats) -> Disturbed:
        trial, noise = self.trial, self.trial.noise.copy()
        noise[self._read] *= np.exp(scales[self.equations :])
        weights = STRICT * np.exp(-2 * scales[: self.equations])
        values = {field.name: getattr(trial, field.name) for field in fields(Trial)}
        values |= {"noise": noise, "weight": float(weights.min())}
        return Disturbed(**values, equation_weights=weights, frozen_sizes=trial.equation_sizes)

    def problem(self, scales: Floats) -> tuple[Problem, float]:
        trial = self.at(scales)
        return trial.problem, trial.variance

    def normaliser(self, scales: Floats, tangent: CellTangent, residual: Floats, variance: float) -> float:
        counts, rests = np.array([(s.counts.sum(), s.rest.sum()) for s in self.trial.summaries]).T
        # A condition's row has a fixed weight in the problem.
        noise = np.where(self._read, self.at(scales).noise ** 2, variance)
        prior = np.linalg.slogdet(tangent.blocks[0].jacobian[..., self._driven] / np.sqrt(variance))[1].sum()
        return float(counts @ np.log(noise) + (rests / noise) @ self._read - 2 * prior)


def conditioned(training: Training) -> Training:
    """The process's posterior, sought from a fit of the same equation."""
    trial = training.trial
    if len(trial.grid.axis) > MOST_WINDOWS:
        raise FitError(
            f"the records need {len(trial.grid.axis):,} windows, and a Gaussian process has at most "
            f"{MOST_WINDOWS:,}; fit a part with --range {trial.task.ode.variable.name}=FROM:TO, or {INSTEAD}"
        )
    while True:
        axis, motion = trial.grid.axis, Motion(trial)
        posterior = likeliest(motion)
        weights, unknowns = posterior.solution(trial.unknowns)
        trial = replace(motion.at(posterior.scales), weights=weights, unknowns=unknowns)
        share = _determined(posterior) / len(weights)
        if (
            trial.weight == STRICT
            or share ** (2 * min(trial.task.ode.orders) - 1) < UNRESOLVED
            or 2 * len(axis) > MOST_WINDOWS
        ):
            return replace(assessed(trial, training.validation, training.rivals), twins=training.twins)
        trial = trial.on(axis.split(np.ones(len(axis), dtype=bool)))


def restated(training: Training, solution: Solution) -> tuple[Solution, ProcessFindings]:
    """Beyond the record the process goes on as it was, and no disturbance is too large to be a fit."""
    trial = training.trial
    assert isinstance(trial, Disturbed)
    task, count = trial.task, len(trial.unknowns)
    outlook = Outlook(np.tile(trial.unknowns, (len(task.records), 1)), np.zeros((count, count)))
    # The residual is in the unit of the highest derivative.
    each = zip(task.ode.fields, task.ode.orders, trial.disturbances.tolist(), strict=True)
    disturbances = {task.ode.model.jet(field.name, order).name: size for field, order, size in each}
    return (
        replace(solution, disturbance=trial.disturbances, outlook=outlook, worst_noise=solution.noise),
        ProcessFindings.of(findings_of(training, disturbed=True), solution.noise, disturbances),
    )


def _determined(posterior: Posterior) -> float:
    """How many weights the samples determine: the slope of log det(J' J) by the log of their precision."""
    tangent = posterior.problem.tangent(posterior.x)
    physics, *readings = tangent.blocks
    heavier = [replace(block, jacobian=block.jacobian * np.exp(NUDGE / 2)) for block in readings]
    before, after = (
        log_determinant(CellTangent(tangent.layout, [physics, *blocks]), posterior.variance)
        for blocks in (readings, heavier)
    )
    return (after - before) / NUDGE
