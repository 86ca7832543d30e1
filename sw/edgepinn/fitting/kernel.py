"""SymPy expressions and their partial derivatives, compiled to NumPy."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy.printing.numpy import NumPyPrinter

from edgepinn.model.laws import Call

# Keeps the slope of a root finite where its base reaches zero, as the level of a drained tank does.
TINY = 1e-30
ZERO, ONE = "(0.0)", "(1.0)"


class step(sympy.Function):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.S.Zero


class ramp(sympy.Function):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return step(self.args[0])


class signum(step):
    pass


class magnitude(sympy.Function):
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return signum(self.args[0])


NAMESPACE: dict[str, Any] = {
    "numpy": np,
    "inf": np.inf,
    "nan": np.nan,
    "power": np.power,
    **{name: getattr(np, name) for name in ("sin", "cos", "tanh", "exp", "log")},
    "step": lambda x: (x > TINY) * 1.0,
    "ramp": lambda x: np.maximum(x, TINY),
    "signum": np.sign,
    "magnitude": abs,
}


def with_plain_corners(expression: sympy.Basic) -> sympy.Basic:
    """Rewrite abs, min, max and roots, whose SymPy derivatives hold impulses and complex parts."""
    if not expression.args:
        return expression
    first, *rest = arguments = [with_plain_corners(argument) for argument in expression.args]
    match expression:
        case sympy.Abs():
            return magnitude(first)
        case sympy.sign():
            return signum(first)
        case sympy.Max() | sympy.Min():
            side = 1 if isinstance(expression, sympy.Max) else -1
            for other in rest:
                first += side * ramp(side * (other - first))
            return first
        case sympy.Pow() if first.free_symbols and not (rest[0].is_number and float(rest[0]).is_integer()):
            return ramp(first) ** rest[0]
    return expression if tuple(arguments) == expression.args else expression.func(*arguments)


class Kernel:
    """Expressions as functions of `varied + given`, which broadcast. Partials are taken along `varied`."""

    def __init__(
        self,
        expressions: Sequence[sympy.Expr],
        varied: Sequence[sympy.Symbol],
        given: Sequence[sympy.Symbol],
    ) -> None:
        # The user's names never reach generated code.
        renamed = {symbol: sympy.Symbol(f"a{i}") for i, symbol in enumerate([*varied, *given])}
        self._arguments = list(renamed.values())
        self._expressions = [with_plain_corners(e).xreplace(renamed) for e in expressions]
        self.size = len(expressions)
        self.pattern = [
            (row, column)
            for row, expression in enumerate(self._expressions)
            for column in range(len(varied))
            if self._arguments[column] in expression.free_symbols
        ]
        """The (expression, argument) of each partial that is not always zero."""
        self.uses = {column for _, column in self.pattern}

    @cached_property
    def values(self) -> Callable[..., list[Any]]:
        program = _Program(self._arguments)
        return program.returning([program.value(expression) for expression in self._expressions])

    @cached_property
    def partials(self) -> Callable[..., list[Any]]:
        """In the order of `pattern`."""
        program = _Program(self._arguments)
        return program.returning(
            [program.slope(self._expressions[row], self._arguments[column]) for row, column in self.pattern]
        )

    @cached_property
    def calls(self) -> list[tuple[int, Call]]:
        """Each call of a learned law, with its expression. A call itself counts as zero."""
        each = enumerate(self._expressions)
        return [(row, call) for row, expression in each for call in sympy.ordered(expression.atoms(Call))]

    @cached_property
    def at_calls(self) -> Callable[..., list[Any]]:
        """For each of `calls` in turn: the expression's partial by it, and then its arguments."""
        program, results = _Program(self._arguments), []
        for row, call in self.calls:
            results += [program.slope(self._expressions[row], call), *map(program.value, call.args)]
        return program.returning(results)


class _Program:
    """One assignment for each distinct subexpression or slope: `diff` and `lambdify` outlast a small fit."""

    def __init__(self, arguments: Sequence[sympy.Symbol]) -> None:
        self._header = f"def kernel({', '.join(argument.name for argument in arguments)}):"
        self._values = {argument: argument.name for argument in arguments}
        self._slopes = {(argument, argument): ONE for argument in arguments}
        self._assigned: dict[str, str] = {}

    def value(self, node: sympy.Expr) -> str:
        if isinstance(node, Call):
            return ZERO
        if node not in self._values:
            self._values[node] = (
                f"({_real(node)!r})"
                if node.is_number
                else self._assign(_code(node, [self.value(argument) for argument in node.args]))
            )
        return self._values[node]

    def slope(self, node: sympy.Expr, along: sympy.Expr) -> str:
        """The chain rule."""
        if isinstance(node, Call):
            return ONE if node == along else ZERO
        if (node, along) not in self._slopes:
            terms = [
                self._join(" * ", ONE, [self._local_slope(node, i), inner])
                for i, argument in enumerate(node.args)
                if (inner := self.slope(argument, along)) != ZERO
            ]
            self._slopes[node, along] = self._join(" + ", ZERO, terms)
        return self._slopes[node, along]

    def returning(self, results: list[str]) -> Callable[..., list[Any]]:
        body = [f"{name} = {code}" for code, name in self._assigned.items()]
        scope = dict(NAMESPACE)
        exec("\n    ".join([self._header, *body, f"return [{', '.join(results)}]"]), scope)
        return scope["kernel"]

    def _local_slope(self, node: sympy.Expr, index: int) -> str:
        """Of `node` along its own argument at `index`."""
        if node.is_Add:
            return ONE
        if node.is_Mul:
            return self._join(" * ", ONE, [self.value(x) for i, x in enumerate(node.args) if i != index])
        if node.is_Pow and index == 0:
            return self._join(" * ", ONE, [self.value(node.exp), self.value(node.base ** (node.exp - 1))])
        if node.is_Pow:
            return self.value(node * sympy.log(node.base))
        return self.value(node.fdiff(index + 1))

    def _join(self, operator: str, identity: str, operands: list[str]) -> str:
        first, *rest = [operand for operand in operands if operand != identity] or [identity]
        return self._assign(operator.join([first, *rest])) if rest else first

    def _assign(self, code: str) -> str:
        return self._assigned.setdefault(code, f"v{len(self._assigned)}")


def _real(number: sympy.Expr) -> float:
    """NaN for such as ln(-1) and 1 / 0, as NumPy would give."""
    try:
        return float(number)
    except TypeError:
        return np.nan


def _code(node: sympy.Expr, arguments: list[str]) -> str:
    if node.is_Add or node.is_Mul:
        return (" + " if node.is_Add else " * ").join(arguments)
    if node.is_Pow and node.exp == -1:
        return f"numpy.reciprocal({arguments[0]})"
    if node.is_Pow:
        # Never Python's own power, which raises where NumPy gives inf or NaN.
        return "{0} * {0}".format(*arguments) if node.exp == 2 else f"power({', '.join(arguments)})"
    if node.func.__name__ in NAMESPACE:
        return f"{node.func.__name__}({', '.join(arguments)})"
    return NumPyPrinter().doprint(node.func(*map(sympy.Symbol, arguments), evaluate=False))
