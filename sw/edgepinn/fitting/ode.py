"""A model in one variable, solved for its highest derivatives and compiled.

With the highest derivative standing alone, a residual cannot be made small by shrinking a mass, and the
same kernel serves collocation and integration. Fields without a derivative are substituted away.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from edgepinn.arrays import Floats
from edgepinn.errors import ModelError
from edgepinn.fitting.isolation import highest_derivatives
from edgepinn.fitting.kernel import Kernel
from edgepinn.model.definition import Model

# sign(x) is solved as tanh(x / width), with a width of this share of the RMS of x.
SWITCH_WIDTH = 0.01


class Ode:
    """Every kernel takes the states, the highest derivatives, the unknowns, and then what is given.

    What is given is the variable, its start, the inputs, and the width of each rounded `sign`.
    """

    def __init__(self, model: Model) -> None:
        if len(model.variables) != 1:
            names = ", ".join(variable.name for variable in model.variables)
            raise ModelError(f"{model.name} varies with {names}; fit solves equations in one variable only")
        self.model = model
        self.variable = model.variables[0]
        self.fields = [field for field in model.fields if model.order(field.name)]
        if not self.fields:
            raise ModelError(f"{model.name} has no derivative; write one, as d(x, {self.variable.name})")
        self.orders = [model.order(field.name) for field in self.fields]
        self.states = model.states
        tops = [model.jet(field.name, order) for field, order in zip(self.fields, self.orders, strict=True)]
        number = {field.name: i for i, field in enumerate(self.fields)}
        self.jets = [(number[jet.field], jet.orders) for jet in (*self.states, *tops)]
        self.rate_places = [self.jets.index((f, (k + 1,))) for f, (k,) in self.jets[: len(self.states)]]
        self.field_places = [self.jets.index((f, (0,))) for f in range(len(self.fields))]

        self._constants = {constant.symbol: sympy.Float(constant.value, 17) for constant in model.constants}
        self._solved = highest_derivatives(model)
        self._varied = [quantity.symbol for quantity in (*self.states, *tops, *model.unknowns)]
        signs = {s for top in tops for s in self._solved[top.symbol].atoms(sympy.sign)}
        states = set(self._varied[: len(self.states)])
        self._signs = sorted((s for s in signs if s.free_symbols & states), key=sympy.default_sort_key)
        widths = [sympy.Dummy() for _ in self._signs]
        inputs = [quantity.symbol for quantity in model.inputs]
        self._given = [self.variable.symbol, self.variable.start, *inputs, *widths]
        rounded = {
            sign: sympy.tanh(sign.args[0] / width, evaluate=False)
            for sign, width in zip(self._signs, widths, strict=True)
        }
        residuals = [top.symbol - self._solved[top.symbol].xreplace(rounded) for top in tops]
        self.equations = self._compile(residuals)
        self.uses_time = any(r.has(self.variable.symbol, self.variable.start) for r in residuals)
        self._zeros = [0.0] * len(tops)

    @cached_property
    def forcings(self) -> dict[int, tuple[float, float]]:
        """For each unknown u that sets the frequency of a sine of the variable, as c * u**n: c and n."""
        found, symbols = {}, [unknown.symbol for unknown in self.model.unknowns]
        for wave in set().union(*(e.atoms(sympy.sin, sympy.cos) for e in self.model.equations)):
            frequency = wave.args[0].xreplace(self._constants).diff(self.variable.symbol)
            if len(used := list(frequency.free_symbols)) == 1 and used[0] in symbols:
                factor, power = frequency.as_coeff_exponent(used[0])
                if factor.is_number and power.is_number and power:
                    found[symbols.index(used[0])] = abs(float(factor)), float(power)
        return found

    def kernel(self, expressions: Sequence[sympy.Expr]) -> Kernel:
        """Of any expressions of the model, in terms of the state."""
        explicit = [expression.xreplace(self._solved) for expression in expressions]
        known = {*self._varied, *self._given, *self._constants}
        for symbol in sorted(set().union(*(e.free_symbols for e in explicit)) - known, key=str):
            raise ModelError(
                f"{self.model.name}: a sensor or a condition uses {symbol}, a higher derivative than the "
                "equations give; make that derivative a field, with an equation of its own"
            )
        return self._compile(explicit)

    def _compile(self, expressions: Sequence[sympy.Expr]) -> Kernel:
        return Kernel([e.xreplace(self._constants) for e in expressions], self._varied, self._given)

    def number(self, expression: sympy.Expr, start: float) -> float:
        """The value of an expression of constants and the variable's start."""
        return float(
            sympy.S(expression).xreplace({**self._constants, self.variable.start: sympy.Float(start)})
        )

    def read(self, kernel: Kernel, state: Any, unknowns: Any, given: Sequence[Any]) -> list[Any]:
        """A kernel's values. `state` and `unknowns` have their components along the first axis."""
        return kernel.values(*state, *self._zeros, *unknowns, *given)

    def rates(self, state: Any, unknowns: Any, given: Sequence[Any]) -> list[Any]:
        jets = [*state, *(-value for value in self.read(self.equations, state, unknowns, given))]
        return [jets[place] for place in self.rate_places]

    def jacobian(self, state: Floats, unknowns: Any, given: Sequence[Any]) -> Floats:
        """Of the rates by the state: (..., states, states)."""
        count = len(self.states)
        slopes = np.zeros((*state.shape[1:], len(self.jets), count))
        slopes[..., :count, :] = np.eye(count)
        partials = self.equations.partials(*state, *self._zeros, *unknowns, *given)
        for (row, column), partial in zip(self.equations.pattern, partials, strict=True):
            if column < count:
                slopes[..., count + row, column] = -partial
        return slopes[..., self.rate_places, :]

    def eigenvalues(self, state: Floats, unknowns: Any, given: Sequence[Any]) -> np.ndarray:
        """Of the Jacobian, leaving out the steep but harmless slope of a rounded `sign`."""
        blunt = [*given[: len(given) - len(self._signs)], *[np.inf] * len(self._signs)]
        with np.errstate(all="ignore"):
            slopes = self.jacobian(state, unknowns, blunt)
        return np.linalg.eigvals(np.nan_to_num(slopes, nan=1e30, posinf=1e30, neginf=-1e30))

    @cached_property
    def _switches(self) -> Kernel:
        return self._compile([sign.args[0] for sign in self._signs])

    def switches(self, state: Any, unknowns: Any, given: Sequence[Any]) -> list[Any]:
        """The argument of each `sign`. `given` stops short of the widths."""
        if not self._signs:
            return []
        return self.read(self._switches, state, unknowns, [*given, *[1.0] * len(self._signs)])

    def widths(self, state: Any, unknowns: Any, given: Sequence[Any]) -> tuple[float, ...]:
        """For each `sign`, from states that are typical."""
        values = self.switches(state, unknowns, given)
        return tuple(SWITCH_WIDTH * float(np.sqrt(np.mean(np.square(value)))) or 1.0 for value in values)
