"""What every neuron that a law could have would do to a solved problem, to first order.

A neuron's column of the Jacobian is the slope of each residual by the law, times the neuron's output. Less
what the field's network can absorb of it, the column is a regressor for the residual. Choosing neurons is
then a linear regression, and takes no further solve.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats, Mask
from edgepinn.fitting.laws.expansion import Expanded
from edgepinn.fitting.laws.neurons import Frame, Layer, candidates, is_bias
from edgepinn.fitting.problem import Problem
from edgepinn.fitting.response import JACKKNIFE_BLOCKS, Response
from edgepinn.model.laws import Call

MOST_CANDIDATES, FEWEST_CANDIDATES = 300, 20
MOST_VALUES = 4_000_000
"""Rows times a law's candidates, which bounds the memory."""


@dataclass(frozen=True)
class Regression:
    layers: Sequence[Layer]
    """The candidates for each law."""
    physical: int
    products: Floats
    """M'M in each stretch. M has the free physical unknowns' columns, the candidates', and last the residual."""
    freedoms: int

    @cached_property
    def whole(self) -> Floats:
        return self.products.sum(axis=0)

    def by_law(self, values: Floats) -> list[Floats]:
        """Split along a last axis of all candidates."""
        return np.split(values, np.cumsum([len(layer.neurons) for layer in self.layers])[:-1], axis=-1)


@dataclass(frozen=True)
class _Use:
    """One call of a law in one expression of a term. Its arrays are (cells, nodes)."""

    term: int
    row: int
    call: Call
    slope: Floats
    arguments: list[Floats]
    counts: Mask


class Probe:
    def __init__(self, model: Expanded, problem: Problem, x: Floats, spans: Floats) -> None:
        """`spans` is each cell's length, or zero to leave it out."""
        self._model, self._problem, self._x, self._spans = model, problem, x, spans
        self._uses = list(self._find_uses())

    def regression(self, response: Response, free: Mask, present: Floats) -> Regression:
        """The `present` weights, coded, are taken out of the residual, so that the choice starts afresh."""
        residual, tangent, spans = self._problem.residual(self._x), response.tangent, self._spans
        layers = list(
            self._candidates(np.clip(MOST_VALUES // len(residual), FEWEST_CANDIDATES, MOST_CANDIDATES))
        )
        columns = _unabsorbed(list(self._columns(layers)), response)
        stretch = ((np.cumsum(spans) - spans / 2) / spans.sum() * JACKKNIFE_BLOCKS).astype(int)
        size = int(free.sum()) + columns[0].shape[-1] + 1
        products, rows = np.zeros((JACKKNIFE_BLOCKS, size, size)), 0
        for block, moved, own, part in zip(
            tangent.blocks, response.rows, columns, tangent.parts(residual), strict=True
        ):
            matrix = np.dstack([moved[..., free], own, part - moved @ present])
            rows += int(block.jacobian.any(axis=2).sum())
            for number, product in enumerate(products):
                within = matrix[((stretch == number) & (spans > 0))[block.cells]].reshape(-1, size)
                product += within.T @ within
        return Regression(layers, int(free.sum()), products, max(rows - len(self._x), 1))

    def _find_uses(self) -> Iterator[_Use]:
        weights, unknowns = self._problem.decode(self._x)
        for number, term in enumerate(self._problem.terms):
            if not term.kernel.calls:
                continue
            shape, arguments = (
                term.sites.shape,
                term.arguments(weights, unknowns[self._problem.unknown_of_cell]),
            )
            values = (np.broadcast_to(value, shape) for value in term.kernel.at_calls(*arguments))
            weighted = (np.ones(shape)[:, None] * (1.0 if term.mix else term.weight)).any(axis=1)
            counts = weighted & (self._spans[term.sites.cells, None] > 0)
            for row, call in term.kernel.calls:
                yield _Use(number, row, call, next(values), [next(values) for _ in call.args], counts)

    def _candidates(self, count: int) -> Iterator[Layer]:
        """A bias that the straight line lost was a sensor's zero in disguise, and would be so again."""
        for law, present in zip(self._model.laws, self._model.layers, strict=True):
            uses = [use for use in self._uses if use.call.law == law.name]
            seen = (
                np.hstack([use.arguments[i][use.counts] for use in uses]) for i in range(len(law.arguments))
            )
            smooth = len(self._model.variables) > 1 or any(any(use.call.orders) for use in uses)
            layer = candidates(law, [Frame.over(values, law.odd) for values in seen], smooth, count)
            biased = any(map(is_bias, present.neurons))
            yield replace(layer, neurons=tuple(one for one in layer.neurons if biased or not is_bias(one)))

    def _columns(self, layers: Sequence[Layer]) -> Iterator[Floats]:
        """For each term, (cells, rows of a cell, candidates)."""
        names, ends = (
            [law.name for law in self._model.laws],
            np.cumsum([0, *(len(one.neurons) for one in layers)]),
        )
        for number, term in enumerate(self._problem.terms):
            cells, nodes = term.sites.shape
            slopes = np.zeros((cells, term.kernel.size, nodes, ends[-1]))
            for use in (use for use in self._uses if use.term == number):
                law = names.index(use.call.law)
                outputs = layers[law].outputs(use.arguments, use.call.orders)
                slopes[:, use.row, :, ends[law] : ends[law + 1]] += use.slope[..., None] * outputs
            slopes = (slopes if term.mix is None else term.mix(slopes)) * np.asarray(term.weight)[..., None]
            yield slopes.reshape(cells, -1, ends[-1])


def _unabsorbed(columns: list[Floats], response: Response) -> list[Floats]:
    """Twice, since the normal equations lose digits under a strong weight."""
    tangent, weights = response.tangent, response.tangent.layout.weights
    for _ in range(2):
        steps = tangent.pull_columns(columns)
        steps[:weights], steps[weights:] = response.factors.solve_weights(steps[:weights]), 0.0
        columns = [column - taken for column, taken in zip(columns, tangent.push_columns(steps), strict=True)]
    return columns
