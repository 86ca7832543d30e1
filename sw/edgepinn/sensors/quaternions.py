"""Unit quaternions as w, x, y, z along the last axis. The board has no SciPy."""

import numpy as np

from edgepinn.arrays import Floats


def product(a: Floats, b: Floats) -> Floats:
    (s, u), (t, v) = (a[..., :1], a[..., 1:]), (b[..., :1], b[..., 1:])
    return np.concatenate(
        [s * t - (u * v).sum(axis=-1, keepdims=True), s * v + t * u + np.cross(u, v)], axis=-1
    )


def inverse(attitude: Floats) -> Floats:
    return attitude * [1.0, -1.0, -1.0, -1.0]


def into(attitude: Floats, vector: Floats) -> Floats:
    """A vector of the world, in the frame of a sensor with this attitude."""
    return product(product(inverse(attitude), np.array([0.0, *vector])), attitude)[..., 1:]
