"""Equations solved for their highest derivatives, in bounded time."""

from functools import cache

import sympy

from edgepinn.errors import ModelError
from edgepinn.model import limits
from edgepinn.model.definition import Model

_INVERSES = {
    sympy.exp: sympy.log,
    sympy.log: sympy.exp,
    **{getattr(sympy, name): getattr(sympy, f"a{name}") for name in ("sinh", "tan", "tanh")},
    **{
        getattr(sympy, f"a{name}{h}"): getattr(sympy, name + h)
        for name in ("sin", "cos", "tan")
        for h in ("", "h")
    },
}


def highest_derivatives(model: Model) -> dict[sympy.Symbol, sympy.Expr]:
    """Each field's highest derivative: one at a time where the equations allow, the rest together."""
    tops = [model.jet(field.name, model.order(field.name)).symbol for field in model.fields]
    equations = list(model.equations)
    solved: dict[sympy.Symbol, sympy.Expr] = {}
    while tops:
        single = next((e for e in equations if len(e.free_symbols.intersection(tops)) == 1), None)
        group = equations if single is None else [single]
        targets = tops if single is None else [top for top in tops if single.has(top)]
        roots = zip(targets, isolate(model, group, targets), strict=True)
        solved |= {top: root.xreplace(solved) for top, root in roots}
        _check_size(model, list(solved.values()))
        tops = [top for top in tops if top not in solved]
        equations = [e for e in equations if e not in group]
    return solved


def isolate(model: Model, equations: list[sympy.Expr], targets: list[sympy.Symbol]) -> list[sympy.Expr]:
    names = ", ".join(map(str, targets))
    slopes = sympy.Matrix(
        len(equations), len(targets), lambda i, j: equations[i]._eval_derivative(targets[j])
    )
    if not slopes.free_symbols.intersection(targets):
        rest = [-equation.xreplace(dict.fromkeys(targets, sympy.S.Zero)) for equation in equations]
        if slopes.shape == (1, 1) and slopes[0] != 0:
            return [rest[0] / slopes[0]]
        try:
            solved = list(slopes.LUsolve(sympy.Matrix(rest), iszerofunc=lambda pivot: pivot == 0))
        except (ValueError, NotImplementedError):
            raise ModelError(
                f"{model.name}: the equations do not determine {names}; if one of them is a constraint "
                "between fields, differentiate it, or use it to remove a field"
            ) from None
        _check_size(model, solved)
        return solved
    if len(targets) == 1 and (root := _unwrapped(equations[0], targets[0])) is not None:
        return [root]
    raise ModelError(
        f"{model.name}: the equations have no single solution for {names}; "
        f"rewrite them with {names} alone on one side"
    )


def _unwrapped(equation: sympy.Expr, target: sympy.Symbol) -> sympy.Expr | None:
    """The root, if the target stands once, inside operations that can be undone. `sympy.solve` may never end."""
    if equation.count(target) != 1:
        return None
    side, other = equation, sympy.S.Zero
    while side != target:
        inner = next(argument for argument in side.args if argument.has(target))
        rest = [argument for argument in side.args if argument != inner]
        if side.is_Add:
            other -= sympy.Add(*rest)
        elif side.is_Mul:
            other /= sympy.Mul(*rest)
        elif side.is_Pow and inner == side.exp:
            other = sympy.log(other) / sympy.log(side.base)
        elif side.is_Pow and (side.exp == -1 or not side.exp.is_integer):
            other **= 1 / side.exp
        elif side.func in _INVERSES:
            other = _INVERSES[side.func](other)
        else:
            return None
        side = inner
    return None if other.has(sympy.I, sympy.zoo) else other


def _check_size(model: Model, expressions: list[sympy.Expr]) -> None:
    """SymPy walks an expression as a tree, which elimination can double with each equation."""

    @cache
    def size(node: sympy.Basic) -> int:
        return 1 + sum(map(size, node.args))

    if sum(map(size, expressions)) > limits.SOLVED_SIZE:
        raise ModelError(
            f"{model.name}: solved for their highest derivatives, the equations have more than "
            f"{limits.SOLVED_SIZE:,} names, numbers and operators; put fewer of those in each equation"
        )
