"""Which neurons the data supports, and how much the others leave in doubt.

A neuron's price doubles with each step of its cost, and it is kept if it lowers the squared residual by more.
The prices fall step by step, so the network grows. They stop at the dispersion: what a useless neuron gains
by chance. That is the noise's variance only if the errors are white. A real record's are not, so it is
measured by how much the stretches of the record disagree on the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg

from edgepinn.arrays import Floats, Ints
from edgepinn.fitting.laws.neurons import JUMP, cost_of
from edgepinn.fitting.laws.probing import Regression
from edgepinn.fitting.laws.search import best_subset
from edgepinn.fitting.response import invert, root_of
from edgepinn.model.definition import Law

MOST_NEURONS = 16
"""For each law."""
MOST_HALVINGS = 30
"""Beyond these, a record with no noise would have its rounding errors learned."""
SCEPTICISM = 2.0
"""The least unit of price, over the dispersion."""
BIAS_PRICE = 1e-6
NOVELTY = 1e-9
"""The least share of a neuron's squared column that the others must leave unexplained."""
SPARE_NEURONS = 40
SPARE_WEIGHT = 0.3
"""What a neuron that was not chosen may weigh, as a share of the law's size, over the root of its price."""
FAINTEST = 10.0
"""The least size of a law, in standard deviations. One that came out as zero is still in doubt."""


@dataclass(frozen=True)
class Choice:
    regression: Regression
    chosen: Ints
    """Among the candidates of all laws."""

    @cached_property
    def _columns(self) -> Ints:
        return np.r_[np.arange(self.regression.physical), self.regression.physical + self.chosen]

    @cached_property
    def _inverse(self) -> Floats:
        used = self._columns
        return invert(self.regression.whole[np.ix_(used, used)], np.zeros(len(used), dtype=bool))

    @cached_property
    def _follow(self) -> Floats:
        """Column j: a unit of column j, with the physical unknowns and the chosen weights making up for it."""
        follow = np.eye(len(self.regression.whole))
        follow[self._columns] -= self._inverse @ self.regression.whole[self._columns]
        return follow

    @property
    def steps(self) -> Floats:
        """Of the free physical unknowns, coded."""
        return self._follow[: self.regression.physical, -1]

    @property
    def weights(self) -> list[Floats]:
        """Of each law's candidates: zero for those that are not chosen."""
        return self.regression.by_law(self._follow[self.regression.physical : -1, -1])

    @cached_property
    def noise(self) -> float:
        solution = self._follow[:, -1]
        return float(solution @ self.regression.whole @ solution) / self.regression.freedoms

    @cached_property
    def dispersion(self) -> float:
        scores = (self.regression.products @ self._follow[:, -1])[:, self._columns]
        return max(float(((scores @ self._inverse) * scores).sum()) / max(scores.shape[1], 1), self.noise / 2)

    def departures(self, laws: Sequence[Law]) -> tuple[Floats, list[Floats]]:
        """Rows that may be added to `steps` and `weights`: the posterior of the cheapest spare neurons."""
        regression, allowed, variance = self.regression, [], max(self.dispersion, self.noise, 1e-300)
        strengths = regression.by_law(np.diag(regression.whole)[regression.physical : -1])
        for law, layer, weights, strength in zip(
            laws, regression.layers, self.weights, strengths, strict=True
        ):
            size = 1.0 if law.positive else np.abs(layer.across() @ weights).max()
            size = max(size, FAINTEST * np.sqrt(variance / (strength.max() or np.inf)))
            allowed.append(SPARE_WEIGHT * size * (weights == 0) * (np.arange(len(weights)) < SPARE_NEURONS))
        prior = np.hstack(allowed) / np.sqrt(np.maximum(_prices(regression), 1.0))
        spare = np.flatnonzero(prior)
        moves = self._follow[:, regression.physical + spare] * prior[spare]
        pulls = moves.T @ regression.whole / variance
        covariance = scipy.linalg.pinvh(pulls @ moves + np.eye(len(spare)))
        rows = moves @ np.column_stack([root_of(covariance), covariance @ pulls @ self._follow[:, -1]])
        return rows[: regression.physical].T, regression.by_law(rows[regression.physical : -1].T)


def choose(regression: Regression, laws: Sequence[Law]) -> Choice:
    """An odd law may jump at zero only the way that it goes, so that dry friction never drives."""
    choice = _grown(regression, prices := _prices(regression))
    barred = []
    for law, layer, weights in zip(laws, regression.layers, choice.weights, strict=True):
        jumps = np.array([JUMP in neuron for neuron in layer.neurons], dtype=bool)
        barred.append(law.odd & jumps & (weights * (layer.across()[-1] @ weights) < 0))
    return (
        _grown(regression, np.where(np.hstack(barred), np.inf, prices)) if np.hstack(barred).any() else choice
    )


def _prices(regression: Regression) -> Floats:
    costs = np.array([cost_of(neuron) for layer in regression.layers for neuron in layer.neurons])
    return np.where(costs, 2.0**costs, BIAS_PRICE)


def _grown(regression: Regression, prices: Floats) -> Choice:
    whole, own = regression.whole, slice(regression.physical)
    explained = (
        whole[:, own] @ invert(whole[own, own], np.zeros(regression.physical, dtype=bool)) @ whole[own]
    )
    products = (whole - explained)[regression.physical :, regression.physical :]
    least = NOVELTY * np.diag(whole)[regression.physical : -1]
    best = choice = Choice(regression, np.empty(0, dtype=np.int64))
    for unit in products[-1, -1] / 2.0 ** np.arange(1, MOST_HALVINGS):
        chosen = best_subset(products, least, unit * prices, choice.chosen)
        choice = choice if np.array_equal(chosen, choice.chosen) else Choice(regression, chosen)
        if unit < choice.noise or len(chosen) > MOST_NEURONS * len(regression.layers):
            break
        if unit >= SCEPTICISM * choice.dispersion or not len(best.chosen):
            best = choice
    return best
