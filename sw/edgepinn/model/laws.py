"""Learned laws: their declarations, and their calls in an expression."""

import functools
from collections.abc import Sequence
from typing import ClassVar

import sympy

from edgepinn.model import limits
from edgepinn.model.bounds import BOUND_KINDS
from edgepinn.model.definition import Law, Quantity
from edgepinn.model.functions import FUNCTIONS
from edgepinn.model.scope import Scope, Signature
from edgepinn.model.source import Node
from edgepinn.model.terms import Placed, Term, combine

CALCULUS = ("d", "start", "end", "normal")


class Call(sympy.Function):
    """A law, or one partial derivative of it, at some arguments."""

    law: ClassVar[str]
    orders: ClassVar[tuple[int, ...]]
    is_number = False

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        orders = tuple(order + (i == argindex) for i, order in enumerate(self.orders, start=1))
        return call_of(self.law, orders)(*self.args)

    def _eval_evalf(self, prec: int) -> None:
        """SymPy would look for a function of the law's name in mpmath, and find `gamma` or `zeta`."""


@functools.cache
def call_of(law: str, orders: tuple[int, ...]) -> type[Call]:
    return type(f"{law}{orders}", (Call,), {"law": law, "orders": orders})


def declare_law(node: Node, scope: Scope) -> Law:
    name, parameters = node[0].text, node[1].children
    if name in (*FUNCTIONS, *CALCULUS):
        raise node[0].error(f"{name} is a function of the language", "give the law another name")
    if len(parameters) > limits.LAW_ARGUMENTS:
        cause = f"{name} has more than {limits.LAW_ARGUMENTS} arguments"
        raise parameters[limits.LAW_ARGUMENTS].error(cause, "write it as a sum of laws that each take a few")
    names = [parameter[0].text for parameter in parameters]
    for i, parameter in enumerate(parameters):
        if names[i] in names[:i]:
            raise parameter[0].error(f"{name} has two arguments called {names[i]}", "rename one")
        for mark in parameter.all(*BOUND_KINDS, "periodic"):
            raise mark.error("the data sets the range of a law's argument", "remove this")
    for bound in node.all("above"):
        if bound.text.replace(" ", "") != ">0":
            raise bound.error("a law can have no bound but > 0", "write > 0, or leave the bound out")
    odd, positive = node.find("odd"), bool(node.all("above", "positive"))
    if odd and positive:
        raise odd.error(f"{name} cannot be both odd and positive", "keep one of the two")
    signature = Signature(
        tuple(names),
        tuple(scope.signals.dimension(p[1]) for p in parameters),
        scope.signals.dimension(node[2]),
    )
    scope.declare_law(node[0], signature)
    arguments = tuple(map(Quantity, names, map(str, signature.arguments)))
    return Law(name, str(signature.result), arguments, odd is not None, positive)


def apply_law(call: Node, arguments: Sequence[Placed], signature: Signature) -> Term:
    name, count = call[0].text, len(signature.names)
    if len(arguments) != count:
        cause = f"{name} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}"
        raise call.error(cause, f"write {name}({', '.join(signature.names)})")
    for (node, term), own, wanted in zip(arguments, signature.names, signature.arguments, strict=True):
        if term.dimension is not None and not term.dimension.fits(wanted):
            cause = f"{name} takes {own} in {wanted}, but this is {term.dimension.describe()}"
            raise node.error(cause, f"pass a value in {wanted}, or change the declaration of {name}")
    terms = [term for _, term in arguments]
    if all(term.value is not None for term in terms):
        raise call.error(f"at a fixed argument, {name} is one number", "declare an unknown for that")
    return combine(call, terms, signature.result, call_of(name, (0,) * count), float, is_function=True)
