"""The few shapes that a field's motions are made of, and the trunk network that gives them at any position."""

from dataclasses import dataclass
from itertools import count, product

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import QuantizeError
from edgepinn.quantization.operators.evolution import Evolution
from edgepinn.quantization.operators.spectral import Spectral
from edgepinn.runtime import InputPort, Trunk
from edgepinn.runtime.trunk import sines

MOST_MODES = 20
TRUNCATION = 0.45
UNRESOLVED = 0.5
TRUNK_ERROR = 0.1
"""Shares of the tolerance: for what the modes leave out, for the last sixth of the terms, and for the trunk."""
EXTENSION = 2
"""The trunk's slowest sine spans the domain so many times, unless the variable is periodic."""
MOST_SINES = 1500


@dataclass(frozen=True, eq=False)
class Modes:
    mean: Floats
    shapes: Floats
    """(modes, coefficients), orthonormal."""
    spreads: Floats

    def states(self, points: Floats) -> Floats:
        return (points[..., : len(self.mean)] - self.mean) @ self.shapes.T

    def coefficients(self, states: Floats) -> Floats:
        return self.mean + states @ self.shapes


def principal_modes(evolution: Evolution, points: Floats, tolerance: float, wanted: int | None) -> Modes:
    """By proper orthogonal decomposition: the fewest that leave room in the tolerance, or `wanted` many."""
    grid, fields = evolution.grid, points[:, : evolution.size]
    finest = ([line.terms * 5 // 6 for line in grid.lines] <= grid.degrees.T).any(axis=1)
    unresolved = float(np.sqrt((evolution.by_field(fields)[..., finest] ** 2).sum(axis=2).mean(axis=0).max()))
    mean = fields.mean(axis=0)
    variances, shapes = np.linalg.eigh((fields - mean).T @ (fields - mean) / len(fields))
    variances, shapes = variances[::-1].clip(min=np.finfo(np.float64).eps), shapes.T[::-1]
    by_field = variances[:, None] * (evolution.by_field(shapes) ** 2).sum(axis=2)
    left_out = np.sqrt(np.cumsum(by_field[::-1], axis=0)[::-1].max(axis=1))
    if (least := max(unresolved / UNRESOLVED, left_out[MOST_MODES] / TRUNCATION)) > tolerance:
        raise QuantizeError(
            f"{evolution.name}: its fields are too sharp or too varied for {MOST_MODES} modes at a tolerance of "
            f"{tolerance:g}; ask for {1.2 * least:.1e}, or give a smaller --range of its inputs"
        )
    kept = wanted or max(1, int(np.argmax(left_out <= TRUNCATION * tolerance)))
    largest = np.take_along_axis(shapes[:kept], np.abs(shapes[:kept]).argmax(axis=1)[:, None], axis=1)
    return Modes(mean, shapes[:kept] * np.sign(largest), np.sqrt(variances[:kept]))


def fit_trunk(evolution: Evolution, modes: Modes, tolerance: float) -> Trunk:
    """One layer of sines, with ever more frequencies until the last layer can give the modes from them."""
    grid, fields = Spectral.over(evolution.grid.space, oversampling=2), len(evolution.fields)
    roots, half = np.sqrt(grid.weights)[:, None], evolution.half[:fields]
    wanted = grid.values(evolution.by_field(np.vstack([modes.shapes, modes.mean]))).transpose(1, 2, 0)
    lowest = np.array([0.5 if line.periodic else 0.5 / EXTENSION for line in grid.lines])
    for reach in (round(3 * 1.25**k) for k in count()):
        waves = [
            k for k in product(range(-reach, reach + 1), repeat=len(lowest)) if next(filter(None, k), 0) >= 0
        ]
        hidden = np.array(
            [[*lowest * k, phase] for k in waves if np.linalg.norm(k) <= reach for phase in (0, 0.25)]
        )
        if len(hidden) > min(MOST_SINES, len(roots)):
            raise QuantizeError(
                f"{evolution.name}: its modes are too sharp for a trunk network at a tolerance of {tolerance:g}; "
                "ask for a looser one"
            )
        features = roots * sines(hidden, grid.scaled_points())
        output = np.linalg.solve(
            features.T @ features + 1e-12 * np.eye(len(hidden)), features.T @ (roots * wanted)
        )
        misses = (features @ output - roots * wanted) * np.r_[modes.spreads, 1]
        if np.linalg.norm(misses, axis=(1, 2)).max() <= TRUNK_ERROR * tolerance:
            break
    output = output.swapaxes(1, 2) * half[:, None, None]
    output[:, -1, np.flatnonzero(~hidden[:, :-1].any(axis=1))[1]] += evolution.centre[:fields]
    variables = tuple(InputPort(v.name, v.unit, v.lower, v.upper) for v in grid.space)
    return Trunk(
        variables, tuple((f.name, f.unit) for f in evolution.fields), half, hidden, output, modes.spreads
    )
