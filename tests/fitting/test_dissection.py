import numpy as np
import pytest

from edgepinn.fitting.devices import Lapack
from edgepinn.fitting.dissection import DissectedLayout
from edgepinn.fitting.normal import Block


@pytest.mark.parametrize("shape", [(1, 1), (5, 1), (4, 3), (2, 3, 4)])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("sides", [(), (3,)])
def test_it_solves_as_the_dense_normal_equations_do(shape, periodic, sides):
    """Cells share their borders' weights, one weight is in every cell, and two unknowns follow."""
    random, cells = np.random.default_rng(1), np.indices(shape).reshape(len(shape), -1, 1)
    nodes = [2 * count + (not periodic or count == 1) for count in shape]
    local = np.indices([3] * len(shape)).reshape(len(shape), 1, -1)
    own = np.ravel_multi_index(tuple(2 * cells + local), nodes, mode="wrap")
    weights = own.max() + 2
    columns = np.hstack([own, np.tile(weights + np.arange(-1, 2), (len(own), 1))])
    jacobian = random.normal(size=(len(columns), 40, columns.shape[1]))
    normal = 0.1 * np.eye(weights + 2)
    for numbers, rows in zip(columns, jacobian, strict=True):
        normal[np.ix_(numbers, numbers)] += rows.T @ rows
    layout = DissectedLayout(columns, weights, 2, shape, Lapack())
    right = random.normal(size=(weights + 2, *sides))
    solved = layout.factor_blocks([Block(slice(None), jacobian)], 0.1).solve(
        np.zeros(weights + 2, bool), right
    )
    assert solved == pytest.approx(np.linalg.solve(normal, right), abs=1e-11)
