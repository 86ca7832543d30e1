"""One step of a PDE's coefficients a, with its inputs held, by Galerkin's method.

With the rates F, the boundary's residuals B, C = dB/da, and P the projection onto the null space of C,

    da/dt = P F(a) - RELAXATION / step * pinv(C) B(a),

so the equation holds against every shape that the boundary allows, and the conditions hold at once. An affine
equation is stepped exactly. Any other takes linearly implicit Euler steps, extrapolated to the third order
(Hairer and Wanner, Solving Ordinary Differential Equations II, IV.9), and halved until that changes nothing.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import expm

from edgepinn.arrays import Floats
from edgepinn.errors import QuantizeError
from edgepinn.quantization.operators.evolution import Evolution

RELAXATION = 1e4
REDUNDANT = 1e-4
"""Two faces say the same of the corner between them; this singular value tells which rows of C do."""
NUDGE = 1e-4
EXTRAPOLATION = {1: 0.5, 2: -4.0, 3: 4.5}
MOST_PARTS = 256
BLOCK_VALUES = 2**17


class Stepper:
    def __init__(self, evolution: Evolution, step: float, accuracy: float, rng: np.random.Generator) -> None:
        self.evolution, self.step, size = evolution, step, evolution.size
        inputs = rng.uniform(-1, 1, (len(evolution.recorded), len(evolution.inputs)))
        probes = np.hstack([evolution.recorded, inputs])
        middle = np.zeros(probes.shape[1])
        rates, bounds = _slopes(evolution.rates, middle), _slopes(evolution.residuals, middle)
        affine = _is_affine(evolution.rates, rates, probes) and _is_affine(
            evolution.residuals, bounds, probes
        )
        # Too stiff a linear part only costs accuracy, and too soft a one is unstable.
        for level in () if affine else (-1, 1):
            middle[: size : evolution.grid.size] = level
            rates = min(
                rates, _slopes(evolution.rates, middle), key=lambda slopes: np.trace(slopes[:, :size])
            )
        norms = np.maximum(np.linalg.norm(bounds[:, :size], axis=1), np.finfo(np.float64).tiny)
        inverse = np.linalg.pinv(bounds[:, :size] / norms[:, None], REDUNDANT) / norms
        self._free = np.eye(size) - inverse @ bounds[:, :size]
        self._pull = RELAXATION / step * inverse
        self._linear = self._free @ rates - self._pull @ bounds
        self._exact: Floats | None = None
        if affine:
            whole = np.zeros((len(middle) + 1, len(middle) + 1))
            whole[:size] = np.column_stack([self._linear, self._rate(middle[None])[0]])
            self._exact = expm(whole * step)[:size]
        else:
            self._refine(probes[::4], accuracy)

    def __call__(self, points: Floats) -> Floats:
        """(rows, coefficients and inputs) to the coefficients a step later. A row may end as NaN."""
        if self._exact is not None:
            return points @ self._exact[:, :-1].T + self._exact[:, -1]
        with np.errstate(all="ignore"):
            return np.vstack(
                [self._march(block) for block in np.array_split(points, 1 + points.size // BLOCK_VALUES)]
            )

    def _rate(self, points: Floats) -> Floats:
        return self.evolution.rates(points) @ self._free.T - self.evolution.residuals(points) @ self._pull.T

    def _march(self, points: Floats) -> Floats:
        points, size = points.copy(), self.evolution.size
        for _ in range(self._parts):
            first, change = self._rate(points), np.zeros((len(points), size))
            for count, weight in EXTRAPOLATION.items():
                moved = points.copy()
                for done in range(count):
                    moved[:, :size] += (self._rate(moved) if done else first) @ self._solvers[count]
                change += weight * (moved - points)[:, :size]
            points[:, :size] += change
        return points[:, :size]

    def _refine(self, probes: Floats, accuracy: float) -> None:
        size, coarser = self.evolution.size, np.full((len(probes), self.evolution.size), np.nan)
        for self._parts in 2 ** np.arange(MOST_PARTS.bit_length()):
            lengths = {count: self.step / self._parts / count for count in EXTRAPOLATION}
            self._solvers = {
                n: h * np.linalg.inv(np.eye(size) - h * self._linear[:, :size]).T for n, h in lengths.items()
            }
            finer = self(probes)
            with np.errstate(all="ignore"):
                if np.sqrt(((finer - coarser) ** 2).sum(axis=1).mean()) <= accuracy:
                    return
            coarser = finer
        raise QuantizeError(
            f"{self.evolution.name}: the equation is too stiff, or undefined, to be followed for {self.step:.3g} s "
            "over its range; give a shorter max_dt, or a smaller --range of its inputs"
        )


def _slopes(function: Callable[[Floats], Floats], point: Floats) -> Floats:
    nudges = NUDGE * np.eye(len(point))
    slopes = (function(point + nudges) - function(point - nudges)).T / (2 * NUDGE)
    return np.where(np.isfinite(slopes), slopes, 0.0)


def _is_affine(function: Callable[[Floats], Floats], slopes: Floats, probes: Floats) -> bool:
    changes = function(probes) - function(np.zeros_like(probes[:1]))
    return bool(np.linalg.norm(changes - probes @ slopes.T) <= 1e-6 * np.linalg.norm(changes))
