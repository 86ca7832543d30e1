"""The names that an expression can see."""

import math
from dataclasses import dataclass, field

import sympy

from edgepinn.model import limits
from edgepinn.model.definition import Constant, Quantity
from edgepinn.model.dimension import NUMBER, Dimension
from edgepinn.model.signals import Signals
from edgepinn.model.source import Node
from edgepinn.model.terms import Term

PI = Term(sympy.pi, NUMBER, math.pi)


@dataclass(frozen=True)
class Signature:
    """Of a learned law."""

    names: tuple[str, ...]
    arguments: tuple[Dimension, ...]
    result: Dimension


@dataclass
class Scope:
    signals: Signals
    built_in: dict[str, Term]
    """Constants that a model's own names may shadow."""
    values: dict[str, Term] = field(default_factory=dict)
    laws: dict[str, Signature] = field(default_factory=dict)
    places: dict[str, Node] = field(default_factory=dict)
    spent: int = 0
    """The size of the expressions so far."""

    def get(self, name: str) -> Term | None:
        return self.values.get(name) or self.built_in.get(name)

    def declare(self, name: Node, term: Term) -> None:
        self._reserve(name)
        self.values[name.text] = term

    def declare_law(self, name: Node, signature: Signature) -> None:
        self._reserve(name)
        self.laws[name.text] = signature

    def _reserve(self, name: Node) -> None:
        if earlier := self.places.get(name.text):
            line = earlier.source.text.count("\n", 0, earlier.start) + 1
            cause = f"{name.text} is already defined, at {earlier.source.label}:{line}"
            raise name.error(cause, "rename or remove one of the two")
        if not (name.text.isascii() or name.text.isidentifier()):
            raise name.error(f"{name.text} cannot be a name", "use letters, digits and _")
        self.places[name.text] = name

    def spend(self, node: Node, size: int) -> None:
        self.spent += size
        if self.spent > limits.MODEL_SIZE:
            cause = f"written out, the model has more than {limits.MODEL_SIZE:,} names, numbers and operators"
            raise node.error(cause, "make a repeated part a field, with an equation of its own")

    def constants(self, used: set[sympy.Symbol]) -> tuple[Constant, ...]:
        """The model's own, and those of the built-in ones that are in `used`."""
        borrowed = {n: t for n, t in self.built_in.items() if t.expression in used and n not in self.values}
        return tuple(
            Constant(name, str(term.dimension or NUMBER), term.value)
            for name, term in (borrowed | self.values).items()
            if term.value is not None and term.expression == Quantity(name, "").symbol
        )
