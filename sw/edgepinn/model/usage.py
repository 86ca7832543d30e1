"""Where unknowns, inputs, sources, laws and the normal may stand."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from edgepinn.model.declarations import Declarations
from edgepinn.model.definition import Source, Unknown, Variable
from edgepinn.model.laws import Call
from edgepinn.model.source import Node


@dataclass(frozen=True)
class Statement:
    node: Node
    expression: sympy.Expr
    """The residual, or what a sensor reads."""


def check_usage(
    statements: Sequence[Statement], declared: Declarations, variables: Sequence[Variable]
) -> None:
    places = declared.scope.places
    probed = [unknown for unknown in declared.unknowns if unknown.per_probe]
    if len(variables) == 1:
        remedy = "add a variable of space, or "
        for source in declared.sources:
            cause = f"the source {source.name} is a function of space, but there is only {variables[0].name}"
            raise places[source.name].error(cause, remedy + "make it an input or an unknown")
        for unknown in probed:
            cause = f"{unknown.name} is per probe, but with only {variables[0].name} a sensor has no places"
            raise places[unknown.name].error(cause, remedy + "write per record")

    for quantity in (*declared.unknowns, *declared.inputs, *declared.sources):
        users = [
            statement for statement in statements if quantity.symbol in statement.expression.free_symbols
        ]
        if not users:
            cause = f"the {type(quantity).__name__.lower()} {quantity.name} is never used"
            where = "a condition" if isinstance(quantity, Source) else "a sensor"
            raise places[quantity.name].error(cause, f"use it in an equation or {where}, or remove it")
        if isinstance(quantity, Source):
            _check_source(quantity, users, {source.symbol for source in declared.sources})
        elif isinstance(quantity, Unknown) and quantity.per_probe:
            _check_offset(quantity, users, {unknown.symbol for unknown in probed})

    for law in declared.laws:
        if not any(call.law == law.name for s in statements for call in s.expression.atoms(Call)):
            remedy = "use it in an equation or a sensor, or remove it"
            raise places[law.name].error(f"the law {law.name} is never used", remedy)

    normals = {variable.normal for variable in variables}
    for statement in statements:
        if statement.node.kind != "boundary" and normals & statement.expression.free_symbols:
            remedy = "put it in a condition that starts like on boundary:, or write d(...)"
            raise statement.node.error("normal has a meaning only on a boundary", remedy)


def _check_source(source: Source, users: Sequence[Statement], sources: set[sympy.Symbol]) -> None:
    for user in users:
        if user.node.kind == "reading":
            cause = f"a sensor cannot read the source {source.name}"
            raise user.node.error(cause, "a measured signal is an input, and a sensor's offset an unknown")
    if len(users) > 1:
        cause = f"the source {source.name} already stands in another equation or condition"
        raise users[1].node.error(cause, "declare a second source for this one")
    if not _is_linear(users[0].expression, sources):
        remedy = "add each as a term, times a factor that holds no source"
        raise users[0].node.error("this is not linear in its sources", remedy)


def _is_linear(expression: sympy.Expr, sources: set[sympy.Symbol]) -> bool:
    holders = [part for part in expression.args if part.free_symbols & sources]
    allowed = expression.is_Add or len(holders) <= int(expression.is_Mul)
    return allowed and all(_is_linear(part, sources) for part in holders)


def _check_offset(offset: Unknown, users: Sequence[Statement], offsets: set[sympy.Symbol]) -> None:
    for user in users:
        holders = [term for term in sympy.Add.make_args(user.expression) if term.free_symbols & offsets]
        if user.node.kind != "reading" or offset.symbol not in holders:
            cause = f"{offset.name} is per probe, so it can only be a term that a sensor adds"
            raise user.node.error(cause, f"write sensor NAME reads ... + {offset.name}")
        if len(holders) > 1:
            cause = "this sensor has more than one term that is per probe"
            raise user.node.error(cause, f"keep only + {offset.name}")
    if len(users) > 1:
        cause = f"another sensor already adds {offset.name}"
        raise users[1].node.error(cause, "declare an offset for each sensor")
