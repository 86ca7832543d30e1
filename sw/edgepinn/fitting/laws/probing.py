"""What every neuron that a law could have would do to a solved problem, to first order.

A neuron's column of the Jacobian is the slope of each residual by the law, times the neuron's output. Less
what the field's network can absorb of it, the column is a regressor for the residual. Choosing neurons is
then a linear regression, and takes no further solve.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.laws.expansion import Expanded
from edgepinn.fitting.laws.neurons import Frame, Layer, candidates
from edgepinn.fitting.problem import Problem
from edgepinn.fitting.response import Response
from edgepinn.model.laws import Call

FOLDS = 10
BLOCKS = 10
MOST_CANDIDATES, FEWEST_CANDIDATES = 300, 20
MOST_VALUES = 10_000_000
"""Rows times candidates, which bounds the memory."""


@dataclass(frozen=True)
class Regression:
    """The residual is `target + columns @ weights`, beside the steps of the physical unknowns that are free."""

    layers: tuple[Layer, ...]
    """The candidates for each law."""
    products: Floats
    """For each fold, M'M, where M holds the physical columns, the candidates' and then the target."""
    freedoms: int


@dataclass(frozen=True)
class _Sight:
    """One call of a law in one expression of a term. Its arrays are (cells, nodes)."""

    term: int
    row: int
    call: Call
    slope: Floats
    arguments: list[Floats]
    counts: Mask


def regression_of(
    model: Expanded,
    problem: Problem,
    x: Floats,
    response: Response,
    free: Mask,
    present: Floats,
    spans: Floats,
) -> Regression:
    """`free` marks the physical unknowns that may move. `spans` is each cell's length, or zero to leave it out.

    The `present` weights, coded, are taken out of the residual, so that the choice starts afresh.
    """
    residuals = list(response.tangent.parts(problem.residual(x)))
    sights = list(_sights(problem, x, spans > 0))
    rows = sum(part.size for part in residuals)
    count = int(np.clip(MOST_VALUES // rows, FEWEST_CANDIDATES, MOST_CANDIDATES))
    layers = []
    for law in model.laws:
        own = [sight for sight in sights if sight.call.law == law.name]
        values = [np.hstack([s.arguments[i][s.counts] for s in own]) for i in range(len(law.arguments))]
        smooth = len(model.variables) > 1 or any(any(sight.call.orders) for sight in own)
        layers.append(candidates([Frame.over(v, law.odd) for v in values], law.odd, smooth, count))
    columns = _unabsorbed(_columns(model, problem, sights, layers), response)

    fold = ((np.cumsum(spans) - spans / 2) / spans.sum() * BLOCKS).astype(int) % FOLDS
    size = int(free.sum()) + columns[0].shape[-1] + 1
    products, used = np.zeros((FOLDS, size, size)), 0
    for block, moved, column, residual in zip(
        response.tangent.blocks, response.rows, columns, residuals, strict=True
    ):
        matrix = np.dstack([moved[..., free], column, residual - moved @ present])
        used += int(block.jacobian.any(axis=2).sum())
        for number in range(FOLDS):
            part = matrix[((fold == number) & (spans > 0))[block.cells]].reshape(-1, size)
            products[number] += part.T @ part
    return Regression(tuple(layers), products[products.any(axis=(1, 2))], max(used - len(x), 1))


def _sights(problem: Problem, x: Floats, counted: Mask) -> Iterator[_Sight]:
    weights, unknowns = problem.decode(x)
    for number, term in enumerate(problem.terms):
        if not term.kernel.calls:
            continue
        shape, arguments = term.sites.shape, term.arguments(weights, unknowns[problem.unknown_of_cell])
        values = (np.broadcast_to(value, shape) for value in term.kernel.at_calls(*arguments))
        applies = (
            np.ones(shape, dtype=bool) if term.mix else (np.ones(shape)[:, None] * term.weight).any(axis=1)
        )
        for row, call in term.kernel.calls:
            slope, at = next(values), [next(values) for _ in call.args]
            yield _Sight(number, row, call, slope, at, applies & counted[term.sites.cells, None])


def _columns(
    model: Expanded, problem: Problem, sights: Sequence[_Sight], layers: Sequence[Layer]
) -> list[Floats]:
    """For each term, (cells, rows of a cell, candidates)."""
    names, ends = [law.name for law in model.laws], np.cumsum([0, *(len(layer.neurons) for layer in layers)])
    columns = []
    for number, term in enumerate(problem.terms):
        cells, nodes = term.sites.shape
        slopes = np.zeros((cells, term.kernel.size, nodes, ends[-1]))
        for sight in (sight for sight in sights if sight.term == number):
            law = names.index(sight.call.law)
            outputs = layers[law].outputs(sight.arguments, sight.call.orders)
            slopes[:, sight.row, :, ends[law] : ends[law + 1]] += sight.slope[..., None] * outputs
        slopes = (slopes if term.mix is None else term.mix(slopes)) * np.asarray(term.weight)[..., None]
        columns.append(slopes.reshape(cells, -1, ends[-1]))
    return columns


def _unabsorbed(columns: list[Floats], response: Response) -> list[Floats]:
    """Twice, since the normal equations lose digits under a strong weight."""
    tangent = response.tangent
    for _ in range(2):
        steps = tangent.pull_columns(columns)
        steps[: tangent.layout.weights] = response.factors.solve_weights(steps[: tangent.layout.weights])
        steps[tangent.layout.weights :] = 0
        columns = [column - taken for column, taken in zip(columns, tangent.push_columns(steps), strict=True)]
    return columns
