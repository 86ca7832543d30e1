"""Expressions inside a dynamics block: derivatives, learned laws, the normal, and the ends of the domain."""

import math
from collections.abc import Sequence

from edgepinn.model import limits, terms
from edgepinn.model.definition import Variable
from edgepinn.model.dimension import NUMBER
from edgepinn.model.expressions import Evaluator
from edgepinn.model.jets import Jets
from edgepinn.model.laws import CALCULUS, apply_law
from edgepinn.model.scope import Scope
from edgepinn.model.source import Node, suggestion
from edgepinn.model.terms import Term, literal


class DynamicsEvaluator(Evaluator):
    def __init__(self, scope: Scope, jets: Jets) -> None:
        super().__init__(scope)
        self.jets, self.special_forms = jets, (*CALCULUS, *scope.laws)

    def axis(self, node: Node) -> int:
        names = [variable.name for variable in self.jets.variables]
        if node.text not in names:
            remedy = suggestion(node.text, names, f"use {' or '.join(names)}")
            raise node.error(f"{node.text} is not a variable of these dynamics", remedy)
        return names.index(node.text)

    def special(self, node: Node) -> Term:
        if node.kind == "functional":
            *operators, operand, variable = node.children
            term = self.term(operand)
            for operator in operators:
                if operator.text == "integral":
                    raise operator.error(
                        "dynamics cannot hold an integral", "add a field whose derivative it is"
                    )
                term = self.jets.differentiate(node, term, self.axis(variable))
            return term
        name = node[0].text if node.kind == "call" else None
        if name == "d":
            return self._derivative(node)
        if name in ("start", "end"):
            return self._edge(node)
        if name == "normal":
            return self._normal(node)
        if name in self.scope.laws:
            return apply_law(node, self.arguments(node), self.scope.laws[name])
        return super().special(node)

    def common_length(self, node: Node, variables: Sequence[Variable], what: str) -> None:
        """Distances and directions across several variables need them to be of one dimension."""
        first, *others = (self.scope.values[variable.name].dimension or NUMBER for variable in variables)
        if not all(first.fits(other) for other in others):
            units = " and ".join(f"{variable.name} is in {variable.unit}" for variable in variables)
            raise node.error(f"{what} needs one dimension of space, but {units}", "give them one type")

    def undeclared(self, node: Node) -> Term:
        """Here a bare name is never a unit: a forgotten `g` must not become a gram."""
        if law := self.scope.laws.get(node.text):
            raise node.error(f"{node.text} is a function", f"write {node.text}({', '.join(law.names)})")
        field, _, suffix = node.text.rpartition("_")
        first = self.jets.variables[0].name
        if field in self.scope.values and suffix in ("dot", "ddot"):
            order = ", 2" if suffix == "ddot" else ""
            raise node.error(f"{node.text} is not defined", f"write d({field}, {first}{order})")
        remedy = "declare it as a constant, an unknown or an input"
        if self.scope.signals.get(node.text):
            remedy += f"; a unit goes after a number, as in 1 {node.text}"
        raise self.not_defined(node, remedy)

    def values_as_unit(self, measure: Node) -> Term:
        raise measure[1].error("only a unit can follow a number", "put * between them to multiply")

    def _derivative(self, call: Node) -> Term:
        if len(call.children) < 3:
            first = self.jets.variables[0].name
            raise call.error("d needs a variable to differentiate by", f"write d({call[1].text}, {first})")
        axes: list[int] = []
        for previous, argument in zip(call.children[1:], call.children[2:], strict=False):
            if argument.kind == "name" or not axes or previous.kind != "name":
                axes.append(self.axis(argument))
            elif argument.text in map(str, range(1, limits.DERIVATIVE_ORDER + 1)):
                axes += axes[-1:] * (int(argument.text) - 1)
            else:
                remedy = f"use a whole number from 1 to {limits.DERIVATIVE_ORDER}"
                raise argument.error("a derivative cannot have this order", remedy)
        if len(axes) > limits.DERIVATIVE_ORDER:
            remedy = "make a lower derivative a field, with an equation of its own"
            raise call.error(f"this derivative is above order {limits.DERIVATIVE_ORDER}", remedy)
        term = self.term(call[1])
        for axis in axes:
            term = self.jets.differentiate(call, term, axis)
        return term

    def _normal(self, call: Node) -> Term:
        if len(call.children) != 2:
            raise call.error("normal takes one argument", f"write normal({call[1].text})")
        if len(self.jets.variables) == 1:
            only = self.jets.variables[0].name
            raise call.error(f"with only {only}, there is no normal", f"write d({call[1].text}, {only})")
        self.common_length(call, self.jets.space, "normal")
        operand, parts = self.term(call[1]), []
        for variable in self.jets.space:
            slope = self.jets.differentiate(call, operand, self.jets.variables.index(variable))
            parts.append((call, terms.multiply(call, [Term(variable.normal, NUMBER), slope])))
        return terms.add(call, parts, {})

    def _edge(self, call: Node) -> Term:
        if len(call.children) != 2:
            raise call.error(f"{call[0].text} takes one variable", f"write {call[0].text}({call[1].text})")
        variable = self.jets.variables[self.axis(call[1])]
        dimension = self.scope.values[variable.name].dimension
        if call[0].text == "start":
            return Term(variable.start, dimension)
        if math.isfinite(variable.upper):
            return literal(variable.upper, dimension)
        if len(self.jets.variables) == 1:
            raise call.error(f"the domain of {variable.name} has no end", "give it one: in [FROM, TO]")
        return Term(variable.end, dimension)
