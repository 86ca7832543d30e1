"""How a solved problem answers to each unknown, and the algebra of covariances.

Let D move one unknown while the network follows at least cost, G = J D, and S = G'G. The unknowns' error is
then S^-1 G' e, where e is the error of each row. Each cell's share of S and of G'r is kept, so that the fit
can be redone, to first order, with any emphasis on the cells.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.special

from edgepinn.arrays import NORMAL_95, Floats, Mask
from edgepinn.fitting.problem import Problem

NULL_EIGENVALUE = 1e-11
JACKKNIFE_BLOCKS = 10
DAMPING = 1e-12


@dataclass(frozen=True)
class Covariance:
    """Of the coded unknowns; held ones have rows of zeros."""

    matrix: Floats
    null: Floats
    """(unknowns, directions) that the data does not see at all."""
    step: Floats
    """Where one more Gauss-Newton step, with no bounds, would move the unknowns."""
    widening: Floats
    """For each channel, how many times the residuals' correlation multiplies a variance."""


class Response:
    def __init__(self, problem: Problem, x: Floats, damping: float = DAMPING) -> None:
        layout, self.tangent = problem.layout, problem.tangent(x)
        self.factors = self.tangent.factors(damping)
        self.directions = np.vstack([self.factors.response, np.eye(layout.unknowns)])
        # The normal equations lose digits under a strong weight; one refinement wins them back.
        errors = self.tangent.pull_columns(self.tangent.push_columns(self.directions))
        self.directions[: layout.weights] -= self.factors.solve_weights(errors[: layout.weights])
        self.rows = self.tangent.push_columns(self.directions)
        """G for each term: (cells, rows of a cell, unknowns)."""
        self.curvatures = np.zeros((len(layout.columns), layout.unknowns, layout.unknowns))
        for block, rows in zip(self.tangent.blocks, self.rows, strict=True):
            self.curvatures[block.cells] += rows.transpose(0, 2, 1) @ rows
        self.scores = self.scores_of(problem.residual(x))

    def scores_of(self, residual: Floats) -> Floats:
        """(cells, unknowns): G'r."""
        scores = np.zeros(self.curvatures.shape[:2])
        for block, part, rows in zip(
            self.tangent.blocks, self.tangent.parts(residual), self.rows, strict=True
        ):
            scores[block.cells] += (part[:, None] @ rows)[:, 0]
        return scores

    def null(self, held: Mask) -> Floats:
        values, directions = _spectrum(self.curvatures.sum(axis=0), held)
        return directions[:, values <= NULL_EIGENVALUE]

    def steps(self, emphases: Floats, held: Mask, shrinkage: float = 0.0) -> Floats:
        """The Gauss-Newton step of the coded unknowns under each row of emphases on the cells.

        `shrinkage` is how much the whole record counts beside the emphasised part.
        """
        whole, local = self.curvatures.sum(axis=0), np.tensordot(emphases, self.curvatures, 1)
        shares = np.einsum("ij,eji->e", invert(whole, held), local) / np.count_nonzero(~held)
        inverse = invert(local + shrinkage * shares[:, None, None] * whole, held)
        return -(inverse @ (emphases @ self.scores)[..., None])[..., 0]

    def with_jackknife(self, covariance: Floats, spans: Floats, held: Mask) -> Floats:
        """At least what leaving out each tenth of the cells' `spans` in turn shows (the block jackknife)."""
        block = ((np.cumsum(spans) - spans / 2) / spans.sum() * JACKKNIFE_BLOCKS).astype(int)
        if held.all() or len(np.unique(block)) < 3:
            return covariance
        moves = self.steps((block != np.unique(block)[:, None]) * 1.0, held)
        moves -= moves.mean(axis=0)
        jackknife = moves.T @ moves * (1 - 1 / len(moves)) * student(len(moves) - 1) ** 2
        return _envelope(covariance, jackknife, np.sqrt(np.diag(self.curvatures.sum(axis=0))) + 1e-150)


def student(freedoms: int) -> float:
    """How much wider than a normal one a 95% interval is, with so few degrees of freedom."""
    return float(scipy.special.stdtrit(max(freedoms, 1), 0.975)) / NORMAL_95


def _spectrum(curvature: Floats, held: Mask) -> tuple[Floats, Floats]:
    """Eigenvalues over the free unknowns, once scaled alike, and their directions; for any stack."""
    size = np.sqrt(np.maximum(np.einsum("...ii->...i", curvature), 1e-10))[..., ~held, None]
    values, vectors = np.linalg.eigh(curvature[..., ~held, :][..., ~held] / (size * size.swapaxes(-1, -2)))
    directions = np.zeros((*curvature.shape[:-1], values.shape[-1]))
    directions[..., ~held, :] = vectors / size
    return values, directions


def invert(curvature: Floats, held: Mask) -> Floats:
    """The inverse over the free unknowns, without the directions that have no curvature."""
    values, directions = _spectrum(curvature, held)
    values = np.where(values > NULL_EIGENVALUE, values, np.inf)
    return directions / values[..., None, :] @ directions.swapaxes(-1, -2)


def _envelope(one: Floats, other: Floats, size: Floats) -> Floats:
    """A covariance that is at least each of two in every direction, and no more than it must be."""
    scale = np.outer(size, size)
    root = root_of((one + other) * scale)
    inverse = scipy.linalg.pinv(root, rtol=1e-7)
    shares, vectors = np.linalg.eigh(inverse @ (one * scale) @ inverse.T)
    return (root @ vectors * np.maximum(shares, 1 - shares)) @ (root @ vectors).T / scale


def root_of(covariance: Floats) -> Floats:
    """R with R R' the covariance, which may be singular and badly scaled."""
    size = np.sqrt(np.maximum(np.diag(covariance), 0)) + 1e-150
    values, vectors = np.linalg.eigh(covariance / np.outer(size, size))
    return size[:, None] * vectors * np.sqrt(np.maximum(values, 0))
