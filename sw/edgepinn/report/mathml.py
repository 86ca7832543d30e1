"""SymPy expressions as MathML Core, the subset that every browser lays out.

SymPy's own printer reorders and simplifies, which is slow, and knows nothing of jets.
"""

import re
from collections.abc import Iterable, Sequence

import sympy
from markupsafe import Markup

from edgepinn.model.definition import Jet, Model
from edgepinn.model.laws import Call
from edgepinn.report.elements import (
    DOT,
    THIN_SPACE,
    element,
    fence,
    fenced,
    identifier,
    is_letter,
    operator,
    raised,
)
from edgepinn.report.notation import MINUS, exact

FUNCTION_NAMES = {"log": "ln", "sign": "sgn", "Min": "min", "Max": "max"} | {
    f"a{name}{h}": f"arc{name}{h}" for name in ("sin", "cos", "tan") for h in ("", "h")
}
DOTS = {1: "\N{DOT ABOVE}", 2: "\N{DIAERESIS}"}
PARTIAL = Markup('<mi mathvariant="normal">∂</mi>')
LONGEST_BRACKET = 70
"""By `_length`. A line may break inside a longer one."""


def outward(field: str) -> sympy.Symbol:
    """Stands for a field's derivative along the normal."""
    return sympy.Symbol(f"normal({field})", real=True)


def _length(expression: sympy.Basic) -> int:
    """Roughly, in characters: the names, and one for each number and operation."""
    return sum(len(part.name) if part.is_Symbol else 1 for part in sympy.preorder_traversal(expression))


class Typesetter:
    """Knows which of a model's symbols are derivatives."""

    def __init__(self, model: Model) -> None:
        self._variables = model.variables
        self._jets = {jet.name: jet for jet in model.jets}
        self._outward = {outward(field.name).name: field.name for field in model.fields}
        self._places: dict[str, Markup] = {}
        for variable in model.variables:
            letter = identifier(variable.name)
            self._places[variable.start.name] = element("msub", letter, element("mi", "start"))
            self._places[variable.end.name] = element("msub", letter, element("mi", "end"))
            self._places[variable.normal.name] = element("msub", element("mi", "n"), letter)

    def name(self, name: str) -> Markup:
        if name in self._places:
            return self._places[name]
        if name in self._outward:
            above, below = (PARTIAL + identifier(part) for part in (self._outward[name], "n"))
            return element("mfrac", element("mrow", above), element("mrow", below))
        jet = self._jets.get(name)
        return self._derivative(jet) if jet and any(jet.orders) else identifier(name)

    def expression(self, expression: sympy.Expr) -> Markup:
        return element("mrow", *self.terms(sympy.Add.make_args(expression)))

    def terms(self, terms: Iterable[sympy.Expr], sign: int = 1) -> list[Markup]:
        """A piece for each term of a sum, with its sign, so that a line can break between them."""
        signed = [(sign * c, rest) for c, rest in (term.as_coeff_Mul() for term in terms)]
        signed.sort(key=lambda term: (bool(term[0] < 0), -self.rank(term[1])))
        pieces: list[Markup] = []
        for coefficient, rest in signed:
            if pieces:
                lead = operator(MINUS if coefficient < 0 else "+")
            else:
                lead = Markup('<mo form="prefix" lspace="0" rspace="0">{}</mo>').format(MINUS)
                lead = lead if coefficient < 0 else Markup()
            first, *others = self._breakable([abs(coefficient), *sympy.Mul.make_args(rest)])
            pieces += [lead + first, *others]
        return pieces or [element("mn", "0")]

    def rank(self, expression: sympy.Expr) -> int:
        """The highest order of derivative in it: 0 for a field alone, -1 with no field."""
        names = [symbol.name for symbol in expression.free_symbols]
        orders = [sum(self._jets[name].orders) for name in names if name in self._jets]
        return max(orders + [1 for name in names if name in self._outward], default=-1)

    def _derivative(self, jet: Jet) -> Markup:
        order, field, ordinary = sum(jet.orders), identifier(jet.field), len(self._variables) == 1
        if ordinary and self._variables[0].unit == "s" and order in DOTS and is_letter(jet.field):
            dotted = Markup('<mover accent="true">{}<mo stretchy="false">{}</mo></mover>')
            return Markup(
                re.sub("<mi>.</mi>", lambda m: dotted.format(Markup(m[0]), DOTS[order]), field, count=1)
            )
        d = Markup('<mi mathvariant="normal">d</mi>') if ordinary else PARTIAL
        below = (
            d + raised(identifier(variable.name), times)
            for variable, times in zip(self._variables, jet.orders, strict=True)
            if times
        )
        above = element("mrow", raised(d, order), "" if is_letter(jet.field) else THIN_SPACE, field)
        return element("mfrac", above, element("mrow", THIN_SPACE.join(below)))

    def _breakable(self, factors: Sequence[sympy.Expr]) -> list[Markup]:
        sums = [factor for factor in factors if factor.is_Add]
        if len(sums) != 1 or _length(sums[0]) <= LONGEST_BRACKET:
            return [self._product(factors)]
        first, *middle, last = self.terms(sums[0].args)
        outside = self._product([factor for factor in factors if not factor.is_Add])
        return [outside + DOT + fence("(") + first, *middle, last + fence(")")]

    def _product(self, factors: Sequence[sympy.Expr]) -> Markup:
        above: list[sympy.Expr] = []
        below: list[sympy.Expr] = []
        for factor in factors:
            if factor.is_Rational:
                above.append(sympy.Integer(factor.p))
                below.append(sympy.Integer(factor.q))
            elif factor.is_Pow and factor.exp.is_Number and factor.exp < 0:
                flipped = sympy.Pow(factor.base, -factor.exp, evaluate=False)
                below.append(factor.base if float(factor.exp) == -1 else flipped)
            else:
                above.append(factor)
        above, below = ([f for f in side if not (f.is_Number and float(f) == 1)] for side in (above, below))
        if not below:
            return self._row(above)
        # Coefficients make a fraction of their own, as in g/L sin(phi).
        outside = [f for f in above if self.rank(f) >= 0]
        if len(outside) == len(above) or any(self.rank(f) >= 0 for f in below):
            outside = []
        sides = ([f for f in above if f not in outside], below)
        fraction = element("mfrac", *(self.expression(s[0]) if len(s) == 1 else self._row(s) for s in sides))
        return element("mrow", fraction, THIN_SPACE, self._row(outside)) if outside else fraction

    def _row(self, factors: Sequence[sympy.Expr]) -> Markup:
        ordered = sorted(factors, key=lambda f: (not f.is_Number, f.is_Add, f.is_Function, self.rank(f)))
        pieces: list[Markup] = []
        for before, factor in zip([None, *ordered], ordered, strict=False):
            if before is not None:
                # Words side by side would read as one name, and a word before a bracket as a function.
                stem = before.as_base_exp()[0]
                is_word = stem.is_Symbol and not is_letter(stem.name)
                pieces.append(DOT if is_word or factor.as_base_exp()[0].is_Number else THIN_SPACE)
            pieces.append(self._factor(factor))
        return element("mrow", *pieces or [element("mn", "1")])

    def _factor(self, factor: sympy.Expr) -> Markup:
        if factor.is_Symbol:
            return self.name(factor.name)
        if factor.is_Add or factor.is_Mul or (factor.is_Number and factor < 0):
            return fenced(self.expression(factor))
        if factor.is_Number:
            return element("mn", exact(float(factor)))
        if factor.is_Pow:
            return self._power(factor.base, factor.exp)
        if isinstance(factor, sympy.Abs):
            return fenced(self.expression(factor.args[0]), "|", "|")
        if not factor.args:
            return identifier("e" if factor is sympy.E else str(factor))
        if isinstance(factor, Call):
            return self._law(factor)
        name = type(factor).__name__
        arguments = (
            sorted(factor.args, key=lambda a: (a.is_Number, -self.rank(a)))
            if name in ("Min", "Max")
            else factor.args
        )
        inner = element("mo", ",").join(map(self.expression, arguments))
        return element("mrow", element("mi", FUNCTION_NAMES.get(name, name)), fenced(inner))

    def _law(self, call: Call) -> Markup:
        """A derivative has primes; or, with several arguments, its order along each."""
        name, several = identifier(call.law), len(call.orders) > 1
        if any(call.orders):
            name = element(
                "msup", name, element("mo", str(call.orders) if several else "\N{PRIME}" * call.orders[0])
            )
        return element("mrow", name, fenced(element("mo", ",").join(map(self.expression, call.args))))

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> Markup:
        if exponent.is_Number and float(exponent) == 0.5:
            return element("msqrt", self.expression(base))
        if base.is_Symbol and (name := self.name(base.name)).startswith("<msub>"):
            letter_and_index = Markup(str(name).removeprefix("<msub>").removesuffix("</msub>"))
            return element("msubsup", letter_and_index, self.expression(exponent))
        lower = self.expression(base)
        is_plain = base.is_Symbol or base.is_Function or (base.is_Number and base > 0)
        if not is_plain or "<mfrac>" in lower or "\N{MULTIPLICATION SIGN}" in lower:
            lower = fenced(lower)
        return element("msup", lower, self.expression(exponent))
