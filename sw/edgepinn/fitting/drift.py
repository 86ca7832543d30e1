"""How unknowns seem to drift along a record, as a Gaussian process.

Each unknown is a constant, plus a wander that soon forgets (Ornstein-Uhlenbeck), plus a smooth trend that lasts
(Matern 5/2). The evidence is the fit's loss as a quadratic in their values at a few knots. Each variance is the
likeliest one, found by MacKay's updates, which take it to zero where nothing drifts.

Times are shares of the record.
"""

from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats

WANDER, TREND = 0.1, 1.0  # the time scale of each
UPDATES = 25
_VAGUE = 1e6  # the constants' variance


@dataclass(frozen=True)
class Drift:
    knots: Floats
    constant: Floats
    amounts: Floats
    """(kernels, knots, unknowns)."""

    def __call__(self, times: Floats) -> Floats:
        """(times, unknowns): the expected departures from the fitted values."""
        return self.constant + (_kernels(times, self.knots) @ self.amounts).sum(axis=0)


def likeliest_drift(knots: Floats, curvature: Floats, score: Floats) -> Drift | None:
    """The loss is d'Sd + 2 g'd, with g (knots, unknowns) and S twice that shape. None if constants will do."""
    size = np.sqrt(np.einsum("kjkj->j", curvature)) + 1e-150
    design, data = _whitened(curvature.reshape(score.size, score.size), score.ravel())
    if not data.any() or len(data) < 3 * len(size):
        return None
    design, spread = design.reshape(-1, *score.shape) / size, np.sqrt(np.mean(data**2))
    data, columns, kernels = data / spread, design.transpose(2, 0, 1), _kernels(knots, knots)
    noise, constants = np.eye(len(data)), _VAGUE * design.sum(axis=1) @ design.sum(axis=1).T
    parts = np.array([column @ kernel @ column.T for kernel in kernels for column in columns] + [noise])
    variances = np.r_[np.full(len(parts) - 1, len(data) / len(parts)), 0.5]
    for _ in range(UPDATES):
        inverse = np.linalg.inv(constants + np.tensordot(variances, parts, 1))
        pull = inverse @ data
        variances *= np.maximum(parts @ pull @ pull, 0) / np.maximum(np.tensordot(parts, inverse), 1e-12)
        variances[-1] = max(variances[-1], 1e-6)
    covariance = constants + np.tensordot(variances, parts, 1)
    if not _likelihood(covariance, data) - _likelihood(constants + noise, data) > len(parts) - 1:
        return None  # by Akaike's criterion
    pulls = np.tensordot(np.linalg.solve(covariance, data), design, 1) * spread / size
    return Drift(knots, _VAGUE * pulls.sum(axis=0), variances[:-1].reshape(len(kernels), 1, -1) * pulls)


def _kernels(times: Floats, knots: Floats) -> Floats:
    apart = np.abs(times[:, None] - knots)
    far = apart / TREND
    return np.array([np.exp(-apart / WANDER), (1 + far + far**2 / 3) * np.exp(-far)])


def _whitened(curvature: Floats, score: Floats) -> tuple[Floats, Floats]:
    """A and y such that the loss is |A d - y|**2 and a constant."""
    size = np.sqrt(np.abs(np.diag(curvature))) + 1e-150
    values, vectors = np.linalg.eigh(curvature / np.outer(size, size))
    roots, vectors = np.sqrt(values[values > 1e-10]), vectors.T[values > 1e-10]
    return roots[:, None] * vectors * size, -(vectors @ (score / size)) / roots


def _likelihood(covariance: Floats, data: Floats) -> float:
    return -0.5 * float(np.linalg.slogdet(covariance)[1] + data @ np.linalg.solve(covariance, data))
