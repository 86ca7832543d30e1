"""Which terms of a model are not linear in its fields."""

import sympy

from edgepinn.model.definition import Model


def nonlinear_terms(model: Model, expression: sympy.Expr) -> list[sympy.Expr]:
    """Of a sum. A term that a constant of zero has switched off does not count."""
    jets = {jet.symbol for jet in model.jets}
    zeros = {constant.symbol: sympy.S.Zero for constant in model.constants if not constant.value}
    return [
        term
        for term in sympy.Add.make_args(expression.xreplace(zeros))
        if any(term._eval_derivative(jet).free_symbols & jets for jet in term.free_symbols & jets)
    ]
