"""Levenberg-Marquardt with geodesic acceleration and bounds, over any way of solving the normal equations.

A step v solves (J'J + damping I) v = -J'r. Where the residual bends away from its tangent, the same
factorisation gives a second-order correction from the bend r(x + v) - r - J v (Transtrum and Sethna,
arXiv:1201.5885), which lets the solver follow the narrow curved valleys that a strong physics weight makes.
Damping is isotropic, so the caller scales its unknowns to about one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.linalg

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.threads import threads_for

CORRECTIONS = 3
LEAST_DAMPING = 1e-12
MOST_DAMPING = 1e16


class Tangent(Protocol):
    """The Jacobian J of a residual at one point."""

    def push(self, step: Floats) -> Floats:
        """J step."""

    def pull(self, residual: Floats) -> Floats:
        """J' residual."""

    def factor(self, damping: float, held: Mask) -> Callable[[Floats], Floats]:
        """Return g -> (J'J + damping I)^-1 g, with zeros at the held unknowns. May raise `LinAlgError`."""


class LeastSquares(Protocol):
    def residual(self, x: Floats) -> Floats: ...

    def tangent(self, x: Floats) -> Tangent: ...


class DenseTangent:
    """A Jacobian held as one matrix."""

    def __init__(self, jacobian: Floats) -> None:
        self.jacobian = jacobian
        with threads_for(jacobian.size * jacobian.shape[1] / 2):
            self.normal = jacobian.T @ jacobian

    def push(self, step: Floats) -> Floats:
        return self.jacobian @ step

    def pull(self, residual: Floats) -> Floats:
        return residual @ self.jacobian

    def factor(self, damping: float, held: Mask) -> Callable[[Floats], Floats]:
        matrix = self.normal * np.outer(~held, ~held) + np.diag(damping + held)
        factors = scipy.linalg.cho_factor(matrix, check_finite=False)
        return lambda gradient: scipy.linalg.cho_solve(factors, gradient * ~held, check_finite=False)


@dataclass(frozen=True)
class Stopping:
    iterations: int = 100
    relative: float = 1e-6
    """Stop when a step gains less than this share of the cost, plus `absolute`."""
    absolute: float = 0.0
    floor: float = 0.0
    """Stop, too, once the cost is this low."""


@dataclass(frozen=True)
class Minimum:
    x: Floats
    cost: float
    """The sum of the squared residuals."""
    damping: float
    converged: bool


def minimise(
    problem: LeastSquares,
    x: Floats,
    stopping: Stopping,
    bounds: tuple[Floats, Floats] | None = None,
    damping: float = 1e-3,
) -> Minimum:
    """Minimise the sum of squares from `x`. An unknown whose two bounds are equal is held."""
    lower, upper = bounds or (np.full_like(x, -np.inf), np.full_like(x, np.inf))
    with np.errstate(all="ignore"):  # A trial step may leave the residual's domain; it is then refused.
        residual = problem.residual(x)
        cost = float(residual @ residual)
        if not np.isfinite(cost):
            return Minimum(x, np.inf, damping, converged=False)
        for _ in range(stopping.iterations):
            tangent = problem.tangent(x)
            gradient = tangent.pull(residual)
            enough = stopping.relative * cost + stopping.absolute
            growth = 4.0
            while True:
                try:
                    solve, step = _bounded_step(tangent, gradient, damping, lower - x, upper - x)
                except np.linalg.LinAlgError:
                    pass
                else:
                    expected = residual + tangent.push(step)
                    promised = cost - float(expected @ expected)
                    moved = np.clip(x + step, lower, upper)
                    trial = problem.residual(moved)
                    for _ in range(CORRECTIONS):
                        if cost - trial @ trial >= 0.75 * promised or not np.isfinite(trial @ trial):
                            break
                        corrected = np.clip(moved - solve(tangent.pull(trial - expected)), lower, upper)
                        again = problem.residual(corrected)
                        if not again @ again < trial @ trial:
                            break
                        moved, trial = corrected, again
                    gained = cost - float(trial @ trial)
                    if gained > 0:
                        break
                    if abs(promised) <= enough:
                        return Minimum(x, cost, damping, converged=True)
                damping *= growth
                growth *= 2
                if damping > MOST_DAMPING:
                    return Minimum(x, cost, damping, converged=bool(np.isfinite(gradient).all()))
            x, residual, cost = moved, trial, float(trial @ trial)
            if cost <= stopping.floor:
                return Minimum(x, cost, damping, converged=True)
            # A small gain means a minimum only if the damping is not what made it small.
            if gained <= enough and (damping * (step @ step) <= 0.25 * promised or gained < promised / 2):
                return Minimum(x, cost, damping, converged=True)
            del tangent, solve  # Large ones must go before the next are built.
            ratio = gained / promised if promised > 0 else 1.0
            damping = max(damping * max(0.1, 1 - (2 * ratio - 1) ** 3), LEAST_DAMPING)
    return Minimum(x, cost, damping, converged=False)


def _bounded_step(
    tangent: Tangent, gradient: Floats, damping: float, least: Floats, most: Floats
) -> tuple[Callable[[Floats], Floats], Floats]:
    """The damped Gauss-Newton step; an unknown that would cross a bound stops on it, and the rest adapt."""
    held = (least == most) | ((least >= 0) & (gradient > 0)) | ((most <= 0) & (gradient < 0))
    fixed = np.zeros_like(gradient)
    while True:
        solve = tangent.factor(damping, held)
        step = fixed - solve(gradient + tangent.pull(tangent.push(fixed)) if fixed.any() else gradient)
        crossing = ~held & ((step < least) | (step > most))
        if not crossing.any():
            return solve, step
        room = np.where(crossing, np.clip(step, least, most) / np.where(crossing, step, 1.0), np.inf)
        first = room == room.min()
        fixed = np.where(first, np.clip(step, least, most), fixed)
        held = held | first
