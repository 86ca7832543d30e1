"""How well a solved field obeys its equations, at points that the solver never saw."""

from collections.abc import Iterator

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.fitting.pde.solution import FieldSolution

FRESH_POINTS = 1000


def _fresh(solution: FieldSolution, random: np.random.Generator) -> Iterator[tuple[Floats, Floats, float]]:
    """For each equation: its residual and its terms, (terms, points).

    The last value is the RMS that a term would have if its field varied only across the whole domain.
    """
    lengths = solution.domain.lengths
    at = solution.domain.bounds[:, :1] + (random.random((FRESH_POINTS, len(lengths))) * lengths).T
    at = at[:, solution.inside(at)]
    for formula in (law.formula for law in solution.pde.laws if law.is_equation and at.size):
        jets = [solution.jet(jet, at) for jet in formula.jets]
        arguments = solution.arguments(jets, at)
        fields = {f: solution.jet((f, (0,) * len(at)), at) for f in {f for f, _ in formula.jets}}
        terms, slowest = [], 0.0
        for (_, j), slope in zip(formula.kernel.pattern, formula.kernel.partials(*arguments), strict=True):
            if j < len(jets):
                field, orders = formula.jets[j]
                terms.append(slope * (jets[j] - jets[j].mean() * (not any(orders))))
                size = max(fields[field].std(), 1e-6 * np.abs(fields[field]).max())
                slowest = max(slowest, float(np.sqrt(np.mean(slope**2)) * size / np.prod(lengths**orders)))
        yield formula.kernel.values(*arguments)[0], np.array(terms), slowest


def fresh_residual(solution: FieldSolution, random: np.random.Generator) -> float:
    """The RMS of the equations' residuals, over that of their largest term."""
    each = (
        (np.linalg.norm(r), np.linalg.norm(terms, axis=1).max()) for r, terms, _ in _fresh(solution, random)
    )
    return max((float(residual / largest) for residual, largest in each if largest), default=0.0)


def typical_residual(solution: FieldSolution, random: np.random.Generator) -> float:
    """The same for the median, which corners and fronts leave alone.

    The best of the equations counts: a field may be zero, so that its equation is all rounding.
    """
    each = (
        (np.median(np.abs(residual)), max(np.sqrt(np.mean(terms**2, axis=1)).max(), slowest))
        for residual, terms, slowest in _fresh(solution, random)
    )
    return min((float(residual / largest) for residual, largest in each if largest), default=0.0)
