"""Signals, constants, unknowns, inputs, sources and laws: all that stands outside the blocks."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgepinn.model.bounds import fixed_value, read_bounds
from edgepinn.model.definition import Input, Law, Quantity, Source, Unknown
from edgepinn.model.dimension import NUMBER, Dimension
from edgepinn.model.expressions import Evaluator
from edgepinn.model.includes import BASE_SIGNALS, read_source
from edgepinn.model.laws import declare_law
from edgepinn.model.scope import PI, Scope
from edgepinn.model.signals import Signals
from edgepinn.model.source import Node
from edgepinn.model.syntax import parse
from edgepinn.model.terms import Term
from edgepinn.model.unit_table import Unit


@dataclass(frozen=True)
class Declarations:
    scope: Scope
    unknowns: tuple[Unknown, ...]
    inputs: tuple[Input, ...]
    sources: tuple[Source, ...]
    laws: tuple[Law, ...]


def declare(definitions: Sequence[Node]) -> Declarations:
    base = _base_scope()
    return _declare(definitions, Scope(Signals(base.signals), base.built_in | base.values))


def symbol_term(name: str, dimension: Dimension | None, value: float | None = None) -> Term:
    return Term(Quantity(name, "").symbol, dimension, value)


@functools.cache
def _base_scope() -> Scope:
    source = read_source(Path(__file__).with_name(BASE_SIGNALS), BASE_SIGNALS)
    return _declare(parse(source), Scope(Signals(), {"pi": PI})).scope


class _ConstantEvaluator(Evaluator):
    """Units are factors only in a value that starts with a number: `g / L` is never gram per litre."""

    starts_with_number = True

    def whole(self, node: Node) -> Term:
        self.starts_with_number = node.text.lstrip("+-( \t\n.")[:1].isdigit()
        return super().whole(node)

    def undeclared(self, node: Node) -> Term:
        if not self.starts_with_number:
            raise self.not_defined(node, "define it above; a unit goes after a number")
        return super().undeclared(node)


def _declare(definitions: Sequence[Node], scope: Scope) -> Declarations:
    evaluator = _ConstantEvaluator(scope)
    unknowns, inputs, sources, laws = [], [], [], []
    for node in definitions:
        name = node[0].text
        if node.kind == "signal":
            scope.signals.define(node)
        elif node.kind == "constant":
            term = evaluator.whole(node[1])
            if term.value is None:
                remedy = f"write let {name} = ... in the dynamics instead"
                raise node[1].error("a constant cannot depend on an unknown or an input", remedy)
            scope.declare(node[0], symbol_term(name, term.dimension or NUMBER, term.value))
            scope.signals.constants[name] = Unit(term.dimension or NUMBER, term.value)
        elif node.kind == "law":
            laws.append(declare_law(node, scope))
        elif node.kind in ("unknown", "input", "source"):
            dimension = scope.signals.dimension(node[1])
            if node.kind == "unknown":
                unknowns.append(_unknown(node, dimension, evaluator))
            elif node.kind == "input":
                inputs.append(Input(name, str(dimension), written=scope.signals.written(node[1])))
            else:
                sources.append(Source(name, str(dimension)))
            scope.declare(node[0], symbol_term(name, dimension))
    return Declarations(scope, tuple(unknowns), tuple(inputs), tuple(sources), tuple(laws))


def _unknown(node: Node, dimension: Dimension, evaluator: Evaluator) -> Unknown:
    name = node[0].text
    bounds = read_bounds(node, dimension, evaluator)
    guess = None
    for clause in node.all("guess"):
        if guess is not None:
            raise clause.error(f"{name} has two guesses", "remove one")
        guess = fixed_value(clause[0], evaluator.whole(clause[0]), name, dimension)
        if not bounds.lower <= guess <= bounds.upper or (bounds.positive and guess <= 0):
            lower = "above 0" if bounds.positive and bounds.lower == 0 else f"{bounds.lower:g}"
            cause = f"the guess {guess:g} is outside the bounds of {name}, {lower} to {bounds.upper:g}"
            raise clause[0].error(cause, "change the guess, or widen the bounds")
    optional, per_probe = node.find("optional"), node.find("per_probe") is not None
    if optional and per_probe and guess is None and bounds.lower <= 0 <= bounds.upper and not bounds.positive:
        guess = 0.0
    if optional and guess is None:
        raise optional.error(f"{name} is optional, but has no value to stay at", "add one, such as guess 0")
    return Unknown(
        name,
        str(dimension),
        bounds.lower,
        bounds.upper,
        guess,
        positive=bounds.positive,
        per_record=node.find("per_record") is not None,
        optional=optional is not None,
        per_probe=per_probe,
        written=evaluator.scope.signals.written(node[1]),
    )
