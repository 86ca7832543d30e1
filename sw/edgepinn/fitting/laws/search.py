"""The subset of a regression's columns that leaves the least squared residual plus prices, by local search."""

import numpy as np

from edgepinn.arrays import Floats, Ints

MOST_MOVES = 60


def best_subset(products: Floats, least: Floats, prices: Floats, chosen: Ints) -> Ints:
    """From `chosen`, by the best addition, removal or swap, until none pays.

    `products` is M'M, where the last column of M is the target. A column may join only if the others leave
    more than `least` of its square unexplained.
    """
    for _ in range(MOST_MOVES):
        rows = products[chosen]
        inverse = np.linalg.inv(rows[:, chosen])
        shares, pivots = inverse @ rows[:, :-1], np.diag(inverse)[:, None]
        weights = -inverse @ rows[:, -1]
        # What each column adds: in row i to all but the ith of the chosen ones, and in the last row to all.
        novel = np.diag(products)[:-1] - (rows[:, :-1] * shares).sum(axis=0)
        novel = np.vstack([novel + shares**2 / pivots, novel])
        score = products[-1, :-1] + weights @ rows[:, :-1]
        score = np.vstack([score - shares * weights[:, None] / pivots, score])
        adding = np.where(novel > least, score**2 / np.maximum(novel, 1e-300) - prices, -np.inf)
        adding[:, chosen] = -np.inf
        dropping = np.r_[prices[chosen] - weights**2 / pivots[:, 0], 0.0]
        gains = dropping[:, None] + np.column_stack([adding, np.zeros(len(adding))])
        out, new = np.unravel_index(gains.argmax(), gains.shape)
        if not gains[out, new] > prices.min() / 2:
            break
        kept = chosen[np.arange(len(chosen)) != out]
        chosen = kept if new == len(prices) else np.append(kept, new)
    return chosen
