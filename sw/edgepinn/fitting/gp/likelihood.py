"""The marginal likelihood of a linear equation's samples, and its maximum.

Let L u = f + e, with e white. Then u is a Gaussian process, whose kernel is G G' for the Green's function G of L,
and whose precision is L' L. Over the windows' weights that precision is sparse. With every row in units of its
standard deviation, the weights integrate out exactly, and the deviance, -2 log p(samples), is

    min |rows|^2 + log det(J' J) + what normalises the prior and the noise.

It is minimised over the unknowns and the scales, which are the logarithms of those standard deviations. The
steps are Newton's, with the average information for a Hessian.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import scipy.optimize

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.banded import Band
from edgepinn.fitting.dissection import Fronts
from edgepinn.fitting.normal import CellTangent
from edgepinn.fitting.problem import Problem

VAGUE = 1e-4
"""The precision of a weight that nothing else holds, in units of its field's size."""
STRONGEST = 15.0
"""A disturbance's scale runs from zero, where the equation holds strictly, to this."""
RUNGS = np.arange(2.0, STRONGEST, 2.0)
EVIDENCE = 2.0
"""The deviance that a disturbance must save: Akaike's price of a parameter."""
SCALE_REACH = 12.0
LONGEST_STEP = 2.0
NUDGE = 0.02
"""For differences, in standard deviations."""
SETTLED = 0.02
MOST_STEPS, MOST_HALVINGS = 40, 5


class Process(ABC):
    """One equation and its samples. Its first scales are those of the equations' disturbances."""

    start: Floats
    """Weights and unknowns near the solution, as its problems code them."""
    held: Mask
    equations: int
    scales: int
    starts_strict: bool
    """The start knows of no disturbance, so its scales are settled without one before any is tried."""

    @abstractmethod
    def problem(self, scales: Floats) -> tuple[Problem, float]:
        """With the variance that each of its rows has."""

    @abstractmethod
    def normaliser(self, scales: Floats, tangent: CellTangent, residual: Floats, variance: float) -> float:
        """The deviance's last part, up to a constant."""


def log_determinant(tangent: CellTangent, variance: float) -> float:
    """Of the weights' precision under these rows."""
    triangle = tangent.factors(VAGUE * variance).triangle
    if isinstance(triangle, Fronts):
        pivots = np.hstack([triangle.device.get(lower.diagonal()) for _, lower, _ in triangle.steps])
    else:
        assert isinstance(triangle, Band)
        pivots = triangle.entries[0]
    return float(np.log(pivots**2 / variance).sum())


def integrated(tangent: CellTangent, residual: Floats, variance: float) -> tuple[Floats, float]:
    """The step to the weights' mean under these rows, and the first two parts of the deviance."""
    size, factors = tangent.layout.weights, tangent.factors(VAGUE * variance)
    step = np.r_[-factors.solve_weights(tangent.pull(residual)[:size]), np.zeros(tangent.layout.unknowns)]
    left = residual + tangent.push(step)
    return step, float(left @ left / variance + VAGUE * step @ step) + log_determinant(tangent, variance)


class Posterior:
    """The process given its samples, at one `point`: the coded unknowns, and then the scales."""

    def __init__(self, process: Process, point: Floats) -> None:
        self.process, self.point, self.scales = process, point, point[len(process.held) :]
        self.problem, self.variance = process.problem(self.scales)
        x = np.r_[process.start[: self.problem.network.size], point[: len(process.held)]]
        tangent, residual = self.problem.tangent(x), self.problem.residual(x)
        step, deviance = integrated(tangent, residual, self.variance)
        self.x = x + step
        self.deviance = deviance + process.normaliser(self.scales, tangent, residual, self.variance)

    def solution(self, first: Floats) -> tuple[Floats, Floats]:
        """The mean weights and the unknowns, in SI. Held ones keep their `first` values to the last bit."""
        (weights, unknowns), coding = self.problem.decode(self.x), self.problem.coding
        return weights, np.where(self.process.held, first, np.clip(unknowns, coding.lower, coding.upper))

    @cached_property
    def information(self) -> Floats:
        """Half the deviance's curvature: how the rows answer to the point, less what the weights take up."""
        tangent, size = self.problem.tangent(self.x), self.problem.network.size
        factors, residual = tangent.factors(VAGUE * self.variance), self._rows(self.scales)
        columns = [
            tangent.push(np.r_[np.zeros(size), unit]) / np.sqrt(self.variance)
            for unit in np.eye(len(self.process.held))
        ]
        # A scale acts on the determinants as much again as on the squares.
        columns += [
            np.sqrt(2) * (self._rows(self.scales + NUDGE * unit) - residual) / NUDGE
            for unit in np.eye(len(self.scales))
        ]
        left = np.array(
            [
                column
                - tangent.push(np.r_[factors.solve_weights(tangent.pull(column)[:size]), 0 * self.x[size:]])
                for column in columns
            ]
        )
        return left @ left.T

    def _rows(self, scales: Floats) -> Floats:
        problem, variance = self.process.problem(scales)
        return problem.residual(self.x) / np.sqrt(variance)


def first_posterior(process: Process) -> Posterior:
    """With the start's unknowns, and a strict equation."""
    coded = process.start[len(process.start) - len(process.held) :]
    return Posterior(process, np.r_[coded, np.zeros(process.scales)])


def likeliest(process: Process) -> Posterior:
    """Raises `LinAlgError` if the process is not finite at its start.

    Towards a strict equation the likelihood is flat, so the disturbance is first sought on a ladder.
    """
    count = len(process.held)
    disturbing = np.isin(np.arange(count + process.scales), count + np.arange(process.equations))
    here = first_posterior(process)
    lower, upper = here.problem.coding.bounds(here.problem.coding.decode(here.point[:count]), process.held)
    lower = np.r_[lower, np.full(process.scales, -SCALE_REACH)] * ~disturbing
    upper = np.r_[upper, np.full(process.scales, SCALE_REACH)] * ~disturbing
    if process.starts_strict:
        here = _climbed(here, lower, upper)
    rungs = (_posterior(process, here.point + rung * disturbing) for rung in RUNGS)
    best = min(filter(None, rungs), key=lambda posterior: posterior.deviance, default=here)
    if best.deviance < here.deviance - EVIDENCE:
        return _climbed(best, lower, upper + STRONGEST * disturbing)
    return here if process.starts_strict else _climbed(here, lower, upper)


def _climbed(here: Posterior, lower: Floats, upper: Floats) -> Posterior:
    for _ in range(MOST_STEPS):
        earlier, here = here, _step(here, lower, upper)
        if earlier.deviance - here.deviance < 5 * SETTLED:
            break
    return here


def _step(here: Posterior, lower: Floats, upper: Floats) -> Posterior:
    """A likelier posterior, or the same one at the maximum."""
    process, free = here.process, lower < upper
    # The identity keeps short a step along what the data does not determine.
    root = np.linalg.cholesky(here.information[np.ix_(free, free)] + np.eye(free.sum())).T
    deviations = np.linalg.inv(root).T @ np.eye(len(free))[free]
    nudged = (_posterior(process, here.point + NUDGE * deviation) for deviation in deviations)
    slopes = np.array([((p.deviance - here.deviance) / NUDGE - NUDGE) / 2 if p else 0.0 for p in nudged])
    room = [(end - here.point)[free].clip(-LONGEST_STEP, LONGEST_STEP) for end in (lower, upper)]
    found, step = scipy.optimize.lsq_linear(root, -slopes, room, "bvls"), np.zeros(len(free))
    step[free] = found.x
    promised = slopes @ slopes - 2 * found.cost

    def along(length: float) -> Posterior:
        there = _posterior(process, np.clip(here.point + length * step, lower, upper))
        return there if there and there.deviance < here.deviance else here

    for halvings in range(MOST_HALVINGS if promised > SETTLED else 0):
        if (there := along(0.5**halvings)) is not here:
            # Where the average information overstates the curvature, a step gains more than it promised.
            short = here.deviance - there.deviance > 1.3 * promised
            return min(there, along(2.5), key=lambda posterior: posterior.deviance) if short else there
    return here


def _posterior(process: Process, point: Floats) -> Posterior | None:
    try:
        posterior = Posterior(process, point)
    except np.linalg.LinAlgError:
        return None
    return posterior if np.isfinite(posterior.deviance) else None
