"""A model's equations, conditions, regions and sensors, ready for the page."""

from collections.abc import Collection
from dataclasses import dataclass

import sympy
from markupsafe import Markup

from edgepinn.model.definition import Disc, Model, Quantity, Region
from edgepinn.report.elements import element, identifier, operator
from edgepinn.report.mathml import Typesetter, outward
from edgepinn.report.notation import figure, unit

Line = list[Markup]
"""MathML in pieces. Browsers break no formula, but they can break a line between two."""


@dataclass(frozen=True)
class Formulas:
    equations: list[Line]
    conditions: list[tuple[Line, Line]]
    """What holds, and where."""
    boundaries: list[tuple[Line, str]]
    """What holds, and on what, in words."""
    regions: list[tuple[Region, str]]
    readings: list[tuple[Quantity, Line]]
    symbols: dict[str, Markup]
    """By name."""


def formulas_of(model: Model, sensors_read: Collection[str]) -> Formulas:
    typeset = Typesetter(model)
    named = (*model.variables, *model.jets, *model.inputs, *model.constants, *model.unknowns, *model.sources)
    named += model.laws
    return Formulas(
        equations=[_balanced(residual, model, typeset) for residual in model.equations],
        conditions=[
            (
                _balanced(condition.residual, model, typeset),
                [identifier(condition.variable) + operator("=") + typeset.expression(condition.at)],
            )
            for condition in model.conditions
        ],
        boundaries=[
            (_balanced(_gathered(c.residual, model), model, typeset), _boundary(c.region, model))
            for c in model.boundary_conditions
        ],
        regions=[(region, _outline(region, model)) for region in model.regions],
        readings=[
            (sensor, typeset.terms(sympy.Add.make_args(sensor.reads)))
            for sensor in model.sensors
            if sensor.name in sensors_read
        ],
        symbols={quantity.name: element("math", typeset.name(quantity.name)) for quantity in named},
    )


def _boundary(region: str | None, model: Model) -> str:
    if region is not None:
        return f"the outline of {region}"
    covered = any(condition.region for condition in model.boundary_conditions)
    faces = {variable.name for variable in model.space} & {c.variable for c in model.conditions}
    return "the rest of the boundary" if covered or faces else "the boundary"


def _outline(region: Region, model: Model) -> str:
    shape, units = region.shape, [unit(variable.unit) for variable in model.space[:2]]
    points = (shape.centre,) if isinstance(shape, Disc) else shape.corners
    places = ", ".join(f"({figure(f'{x:g}')},\N{NO-BREAK SPACE}{figure(f'{y:g}')})" for x, y in points)
    suffix = units[0] if units[0] == units[1] else f"in {units[0] or 1} and {units[1] or 1}"
    if isinstance(shape, Disc):
        return f"a disc of radius {figure(f'{shape.radius:g}')} {suffix} at {places} {suffix}".strip()
    return f"a polygon through {places} {suffix}".strip()


def _gathered(residual: sympy.Expr, model: Model) -> sympy.Expr:
    """With each sum of slopes times the normal's components as one derivative, if that leaves no component."""
    gathered = residual
    for field in model.fields:
        slopes = {
            model.variables[jet.orders.index(1)].normal: jet.symbol
            for jet in model.jets
            if jet.field == field.name and sum(jet.orders) == 1 and not (model.has_time and jet.orders[0])
        }
        if len(slopes) == len(model.space) and residual.free_symbols >= slopes.keys():
            normal, slope = slopes.popitem()
            others = sympy.Add(*(component * other for component, other in slopes.items()))
            gathered = gathered.xreplace({slope: (outward(field.name) - others) / normal})
    return residual if gathered.free_symbols & {variable.normal for variable in model.space} else gathered


def _balanced(residual: sympy.Expr, model: Model, typeset: Typesetter) -> Line:
    """The terms with the highest derivative on the left, the rest on the right. One in time comes first."""
    orders = {jet.symbol: jet.orders[0] for jet in model.jets if model.has_time and jet.orders[0]}
    terms = sympy.Add.make_args(residual)
    ranks = [max((orders.get(symbol, 0) for symbol in term.free_symbols), default=0) for term in terms]
    ranks = ranks if any(ranks) else [typeset.rank(term) for term in terms]
    top = max(ranks)
    left = [term for term, rank in zip(terms, ranks, strict=True) if rank == top]
    right = [term for term, rank in zip(terms, ranks, strict=True) if rank < top]
    left.sort(key=lambda term: len(term.args))
    sign = -1 if all(term.as_coeff_Mul()[0] < 0 for term in left) else 1
    first, *others = typeset.terms(right, -sign)
    return [*typeset.terms(left, sign), operator("=") + first, *others]
