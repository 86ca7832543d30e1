"""The sizes of the unknowns at which the terms of each equation and condition are alike.

Units alone miss any large ratio of like quantities, such as a beam's length over its thickness. Here the
logarithm of each expression's size is linear in those of the unknowns, and each sum asks that its terms be
equal. The least-squares solution keeps the sizes that the units suggest where the sums say nothing.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import sympy

from edgepinn.arrays import Floats
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.magnitudes import Magnitudes, inside
from edgepinn.model.definition import Model, Unknown
from edgepinn.model.laws import Call

Sized = Mapping[sympy.Expr, float]
OVERRULING = 30.0
"""The balance is rough too, so the size that an unknown's unit suggests stands if it is within this factor."""


def unknown_sizes(
    model: Model,
    unknowns: Sequence[Unknown],
    by_unit: Magnitudes,
    fields: Mapping[str, float],
    spans: Floats,
    drive: Drive,
) -> Floats:
    """If each field changes by its size in `fields` over `spans`, which has one length for each variable."""
    known = {jet.symbol: fields.get(jet.field, 0.0) / np.prod(spans**jet.orders) for jet in model.jets}
    known |= {constant.symbol: constant.value for constant in model.constants}
    known |= {unknown.symbol: unknown.guess for unknown in unknowns if unknown.guess}
    for variable, span in zip(model.variables, spans, strict=True):
        known |= {variable.symbol: span, variable.end: span, variable.normal: 1.0}
    for quantity, series in zip(model.inputs, drive.inputs, strict=True):
        known[quantity.symbol] = np.ptp(series.values) / 2 or series.values[0]
    sought = {unknown.symbol: by_unit.of_unknown(unknown) for unknown in unknowns if not unknown.guess}
    conditions = [c.residual for c in model.conditions] + [c.residual for c in model.boundary_conditions]
    factors = _balancing([*model.equations, *conditions], known, sought)

    def size(unknown: Unknown) -> float:
        usual, factor = by_unit.of_unknown(unknown), factors.get(unknown.symbol, 1.0)
        if 1 / OVERRULING < factor < OVERRULING:
            return usual
        return (
            inside(unknown, usual * factor)
            if unknown.positive
            else min(usual * factor, unknown.upper - unknown.lower)
        )

    return np.array([size(unknown) for unknown in unknowns])


def _balancing(residuals: Sequence[sympy.Expr], known: Sized, sought: Sized) -> dict[sympy.Expr, float]:
    """What to multiply each sought size by. A term with a symbol in neither mapping is left out."""
    *slopes, one = np.eye(len(sought) + 1)
    forms = {symbol: np.log(abs(size)) * one for symbol, size in known.items() if size}
    forms |= {symbol: np.log(sought[symbol]) * one + own for symbol, own in zip(sought, slopes, strict=True)}
    rows = [0 * one]

    def form(expression: sympy.Expr) -> Floats:
        """The logarithm's slopes by those of the sought, and then its value; NaN where it has no size."""
        if expression.is_number and expression != 0:
            return np.log(abs(complex(expression))) * one
        if expression.is_Atom or isinstance(expression, Call):
            return forms.get(expression, np.nan * one)
        parts = np.array([form(part) for part in expression.args])
        if expression.is_Mul:
            return parts.sum(axis=0)
        if expression.is_Pow:
            return float(expression.exp) * parts[0] if expression.exp.is_number else 0 * one
        parts = parts[np.isfinite(parts[:, -1])]
        if isinstance(expression, sympy.Add | sympy.Abs | sympy.Max | sympy.Min):
            rows.extend(parts - (mean := parts.mean(axis=0) if len(parts) else np.nan * one))
            return mean
        if not isinstance(expression, sympy.sign | sympy.atan2):
            rows.extend(parts)  # What a sine or an exponential takes is about one, as is what it gives.
        return 0 * one

    for residual in residuals:
        form(residual)
    system = np.array(rows)
    factors = np.exp(np.linalg.lstsq(system[:, :-1], -system[:, -1], rcond=1e-9)[0])
    return dict(zip(sought, factors.tolist(), strict=True))
