"""The small network that covers one window, on the local coordinate -1 <= s <= 1.

Its hidden layer is `points - 1` sine neurons with fixed frequencies and phases; skip connections carry the
powers of s up to the equation's order k. Only the output layer is solved for, and it is held in a rotated
form: the first k weights are the output's Taylor jet at the left edge, the last k its jet at the right edge,
and the rest shape the inside and vanish at both edges. Neighbours that share their edge weights therefore
join smoothly with no penalty and no redundant weights.

Each window then has exactly as many free weights as Gauss collocation points, so the residual can always
reach zero, and a strong physics weight never trades the data against the network's own error.
"""

from functools import cache

import numpy as np
from numpy.polynomial import legendre

from edgepinn.arrays import Floats

FLAT = -1
"""In place of an order: the field does not vary along this axis, and all windows share one weight."""


@cache
def gauss(points: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights."""
    return legendre.leggauss(points)


@cache
def radau(points: int) -> Floats:
    """Right Radau nodes. Collocation at them damps what is too fast to resolve, as diffusion needs."""
    return legendre.legroots(np.r_[np.zeros(points - 1), -1, 1]).real.clip(-1, 1)


def lobatto(points: int) -> Floats:
    """Chebyshev nodes that include both edges, rising."""
    return -np.cos(np.linspace(0, np.pi, points))


def features(points: int, order: int, s: Floats, derivative: int = 0) -> Floats:
    """The derivative in s of the output that each weight gives: (..., points + order)."""
    if order == FLAT:
        return np.full((*s.shape, 1), float(derivative == 0))
    return _hidden(points, order, s, derivative) @ _rotation(points, order)


@cache
def shared_features(points: int, order: int, nodes: tuple[float, ...], derivative: int) -> Floats:
    """`features` at nodes that every window shares."""
    return features(points, order, np.array(nodes), derivative)


@cache
def inverse_features(points: int, order: int, nodes: tuple[float, ...]) -> Floats:
    """From values at shared nodes to the weights that pass closest."""
    return np.linalg.pinv(shared_features(points, order, nodes, 0))


@cache
def radau_stages(points: int, order: int, derivative: int) -> Floats:
    """Turns the features of a derivative into the integral of the next one, as the Radau nodes show that.

    Plain collocation of a second derivative amplifies waves that are too fast for the window. With this it is
    Radau IIA on the system of first order, which damps them, and which needs no weights for the rates.
    """
    nodes = np.r_[-1.0, radau(points)]
    if derivative >= order - 1:
        return np.eye(points + order)
    own = features(points, order, nodes, derivative)
    rates = features(points, order, nodes[1:], derivative + 1) @ radau_stages(points, order, derivative + 1)
    start_and_rates = np.vstack([features(points, 1, nodes[:1]), features(points, 1, nodes[1:], 1)])
    integral = np.linalg.solve(start_and_rates, np.vstack([own[:1], rates]))
    dense = lobatto(4 * points)
    wanted = features(points, 1, dense) @ integral
    return np.linalg.lstsq(features(points, order, dense, derivative), wanted)[0]


@cache
def tail_sizes(points: int, order: int) -> Floats:
    """The peak output of the two finest inner weights, and zero for the others: they gauge the error."""
    sizes = np.abs(features(points, order, lobatto(4 * points))).max(axis=0)
    place = np.arange(len(sizes))
    return sizes * ((place >= max(points - 2, order)) & (place < points))


def _hidden(points: int, order: int, s: Floats, derivative: int) -> Floats:
    # Chebyshev spacing makes the error even over all frequencies up to about one period in a window.
    pairs = points // 2
    frequencies = np.tile(0.28 * points * np.cos((np.arange(pairs) + 0.5) * np.pi / points), 2)
    phases = np.repeat([0, np.pi / 2], pairs) + derivative * np.pi / 2
    sines = frequencies**derivative * np.sin(s[..., None] * frequencies + phases)
    powers = np.arange(order + 1)
    falling = np.prod(powers - np.arange(derivative)[:, None], axis=0)
    return np.concatenate([falling * s[..., None] ** np.maximum(powers - derivative, 0), sines], axis=-1)


@cache
def _rotation(points: int, order: int) -> Floats:
    """Inner weights are the Legendre coefficients of the highest derivative, from degree `order` up."""
    nodes, _ = gauss(points)
    left, right = ([_hidden(points, order, np.array(s), d) for d in range(order)] for s in (-1.0, 1.0))
    inner = np.linalg.solve(legendre.legvander(nodes, points - 1), _hidden(points, order, nodes, order))
    return np.linalg.inv(np.vstack([*left, inner[order:], *right]))
