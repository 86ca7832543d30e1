"""Which neurons the data supports.

Each neuron has a price, and a search adds, drops and swaps neurons while that lowers the squared residual
plus their prices. The prices fall step by step, so the network grows. The whole search is repeated with each
stretch of the record left out, and the network stops growing where it no longer predicts those stretches
clearly better. A real record's errors are far from white, so the likelihood alone would never stop it.
"""

from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.fitting.laws.neurons import cost_of
from edgepinn.fitting.laws.probing import Regression
from edgepinn.fitting.response import invert

BASE_PRICE = 3
"""Added to a neuron's cost. The least price of a plain slope is then four times the noise's variance."""
CHEAPENING = 2.0
GROWTH = 2.0
SLACK = 0.0
MOST_NEURONS = 16
"""For each law."""
MOST_STEPS = 45
NOVELTY = 1e-9
"""The least share of a neuron's squared column that the others must leave unexplained."""
CLEARLY = 1.0
"""In standard errors."""


@dataclass(frozen=True)
class Choice:
    weights: Floats
    """Of every candidate: zero for those that are not chosen."""
    steps: Floats
    """Of the free physical unknowns, coded."""
    departures: Floats
    """(folds, candidates). Their sum of squares is the jackknife's variance, the choice of neurons included."""


class _Search:
    """On one set of rows, given as their products."""

    def __init__(self, products: Floats, physical: int) -> None:
        own, rest = slice(physical), slice(physical, None)
        self._follow = -invert(products[own, own], np.zeros(physical, dtype=bool)) @ products[own, rest]
        self._products = products[rest, rest] + products[rest, own] @ self._follow
        self._least = NOVELTY * np.diag(products)[physical:-1]
        self.chosen: Ints = np.empty(0, dtype=np.int64)
        self.solution = self._solved(np.empty(0))

    def _solved(self, weights: Floats) -> Floats:
        """The physical steps, every candidate's weight, and a one for the target."""
        solution = np.r_[np.zeros(len(self._least)), 1.0]
        solution[self.chosen] = weights
        return np.r_[self._follow @ solution, solution]

    def settle(self, prices: Floats) -> Floats:
        for _ in range(4 * MOST_NEURONS):
            rows = self._products[self.chosen]
            inverse = np.linalg.inv(rows[:, self.chosen])
            shares = inverse @ rows
            weights, shares, pivots = -shares[:, -1], shares[:, :-1], np.diag(inverse)[:, None]
            self.solution = self._solved(weights)
            # What each candidate adds to the chosen ones: in row i to all but the ith, and in the last to all.
            novel = np.diag(self._products)[:-1] - (rows[:, :-1] * shares).sum(axis=0)
            score = self._products[-1, :-1] + weights @ rows[:, :-1]
            novel = np.vstack([novel + shares**2 / pivots, novel])
            score = np.vstack([score - shares * weights[:, None] / pivots, score])
            adding = np.where(novel > self._least, score**2 / np.maximum(novel, 1e-300) - prices, -np.inf)
            adding[:, self.chosen] = -np.inf
            dropping = np.r_[prices[self.chosen] - weights**2 / pivots[:, 0], 0.0]
            gains = dropping[:, None] + np.column_stack([adding, np.zeros(len(adding))])
            out, new = np.unravel_index(gains.argmax(), gains.shape)
            if not gains[out, new] > 1e-3 * prices.min():
                break
            kept = self.chosen[np.arange(len(self.chosen)) != out]
            self.chosen = kept if new == len(prices) else np.append(kept, new)
        return self.solution


def choose(regression: Regression) -> Choice:
    costs = GROWTH ** np.array([cost_of(neuron) for layer in regression.layers for neuron in layer.neurons])
    folds, whole = regression.products, regression.products.sum(axis=0)
    physical = len(whole) - len(costs) - 1
    searches = [_Search(products, physical) for products in (whole, *(whole - folds))]
    price, path = whole[-1, -1] / costs.min() / 4, []
    for _ in range(MOST_STEPS):
        price /= CHEAPENING
        path.append([search.settle(price * costs) for search in searches])
        noise = path[-1][0] @ whole @ path[-1][0] / regression.freedoms
        if price < CHEAPENING * noise or len(searches[0].chosen) >= MOST_NEURONS * len(regression.layers):
            break
    solutions = np.array(path)
    held_out = solutions[:, 1:].swapaxes(0, 1)
    losses = ((held_out @ folds) * held_out).sum(axis=2).T
    excess = losses - losses[losses.sum(axis=1).argmin()]
    enough = excess.mean(axis=1) <= CLEARLY * excess.std(axis=1) / np.sqrt(len(folds)) + SLACK * max(
        losses.sum(axis=1).min() - noise * regression.freedoms, 0
    ) / len(folds)
    best, *others = solutions[enough.argmax()]
    departures = np.array(others)[:, physical:-1]
    return Choice(
        best[physical:-1],
        best[:physical],
        (departures - departures.mean(axis=0)) * np.sqrt(1 - 1 / len(folds)),
    )
