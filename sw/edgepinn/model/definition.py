"""A checked model. All values are in SI, and all expressions are SymPy's, over real symbols."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from edgepinn.controlling.goal import Goal

if TYPE_CHECKING:
    import sympy


def _real(name: str) -> sympy.Symbol:
    import sympy  # Slow to import, and a table's columns need only the names and units here.

    return sympy.Symbol(name, real=True)


@dataclass(frozen=True)
class Quantity:
    """Anything with a name and an SI unit, spelt as Pint reads it: "m", "rad/s", "1"."""

    name: str
    unit: str
    written: str = field(default="", kw_only=True, compare=False)
    """The unit that the model's author thinks in, such as "inch", where that is not SI."""

    @property
    def symbol(self) -> sympy.Symbol:
        return _real(self.name)


@dataclass(frozen=True)
class Bounded(Quantity):
    lower: float = -math.inf
    upper: float = math.inf


@dataclass(frozen=True)
class Variable(Bounded):
    """An independent variable. Its bounds are the domain; the data sets an infinite end."""

    periodic: bool = False
    """Every field repeats from one end of the domain to the other."""

    @property
    def is_time(self) -> bool:
        """Whether it would do as time. Only a model's first variable is taken for that."""
        return self.unit == "s" or self.name == "t"

    @property
    def end(self) -> sympy.Symbol:
        """Stands for the upper end of the domain, where the data sets it."""
        return _real(f"end({self.name})")

    @property
    def normal(self) -> sympy.Symbol:
        """This component of the outward unit normal, in a condition on a boundary."""
        return _real(f"normal({self.name})")

    @property
    def start(self) -> sympy.Symbol:
        """Stands for the lower end of the domain, which may differ from record to record."""
        return _real(f"start({self.name})")


@dataclass(frozen=True)
class Field(Bounded):
    """A function of the variables to solve for. Its bounds only say where to search."""


@dataclass(frozen=True)
class Input(Quantity):
    """A measured function of time that drives the system."""


@dataclass(frozen=True)
class Constant(Quantity):
    value: float


@dataclass(frozen=True)
class Unknown(Bounded):
    """A parameter to fit."""

    guess: float | None = None
    positive: bool = False
    """Zero is excluded: the lower bound is `> 0`, or is above zero."""
    per_record: bool = False
    """Each record has a value of its own, as a sensor's zero does."""
    optional: bool = False
    """Stays at `guess` unless the data clearly asks for another value."""
    per_probe: bool = False
    """An offset that one sensor adds, with a value of its own for each probe or pixel."""


@dataclass(frozen=True)
class Source(Quantity):
    """An unknown function of all the variables, which is zero except where the data shows otherwise.

    It stands in exactly one equation or condition, and linearly.
    """


@dataclass(frozen=True)
class Law(Quantity):
    """An unknown function, to be learned from the data. Expressions hold it as a `laws.Call`."""

    arguments: tuple[Quantity, ...]
    odd: bool = False
    """It changes its sign when all its arguments do."""
    positive: bool = False


@dataclass(frozen=True)
class Jet(Quantity):
    """A field, or one partial derivative of it: `phi`, `phi_dot`, `phi_ddot`, `u_xx`."""

    field: str
    orders: tuple[int, ...]
    """How often the field is differentiated by each variable."""


@dataclass(frozen=True)
class Sensor(Quantity):
    """What a column of the log holds. It may share its name with the field that it reads."""

    reads: sympy.Expr
    declared: bool = True
    """False for the ideal sensor that each field and rate has when the model declares none by its name."""


@dataclass(frozen=True)
class Condition:
    """`residual` is zero wherever `variable` equals `at`: an initial or a boundary condition."""

    variable: str
    at: sympy.Expr
    """A number, an expression of constants, or the variable's `start` or `end`."""
    residual: sympy.Expr


@dataclass(frozen=True)
class Disc:
    centre: tuple[float, float]
    radius: float


@dataclass(frozen=True)
class Polygon:
    """Simple, with its corners in anticlockwise order."""

    corners: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Region:
    """A shape in the first two variables of space; it runs straight through any third."""

    name: str
    shape: Disc | Polygon
    hole: bool = False


@dataclass(frozen=True)
class BoundaryCondition:
    """`residual`, which may use the variables' `normal`, is zero on the domain's boundary in space."""

    region: str | None
    """Only on this region's outline; None for all of the boundary that no other condition covers."""
    residual: sympy.Expr


@dataclass(frozen=True)
class Model:
    name: str
    source: str
    """Newton text that gives this model again without any file of the user's."""
    variables: tuple[Variable, ...]
    """Time comes first, where the model has it."""
    fields: tuple[Field, ...]
    jets: tuple[Jet, ...]
    """Every field, every derivative that an expression uses, and all lower time derivatives."""
    equations: tuple[sympy.Expr, ...]
    """Residuals, left side minus right side: one for each field."""
    sensors: tuple[Sensor, ...]
    unknowns: tuple[Unknown, ...] = ()
    constants: tuple[Constant, ...] = ()
    inputs: tuple[Input, ...] = ()
    conditions: tuple[Condition, ...] = ()
    sources: tuple[Source, ...] = ()
    regions: tuple[Region, ...] = ()
    """The domain is the union of the solid ones, or else the variables' box, less the holes."""
    boundary_conditions: tuple[BoundaryCondition, ...] = ()
    ranges: tuple[Bounded, ...] = ()
    """Of states, inputs and parameters: where a predictor must be valid."""
    goal: Goal | None = None
    laws: tuple[Law, ...] = ()

    @property
    def has_time(self) -> bool:
        return self.variables[0].is_time

    @property
    def space(self) -> tuple[Variable, ...]:
        return self.variables[self.has_time :]

    def jet(self, field: str, *orders: int) -> Jet:
        return next(jet for jet in self.jets if (jet.field, jet.orders) == (field, orders))

    def order(self, field: str, axis: int = 0) -> int:
        """The highest derivative of `field` along one variable that the equations use."""
        used = set().union(*(equation.free_symbols for equation in self.equations))
        return max((j.orders[axis] for j in self.jets if j.field == field and j.symbol in used), default=0)

    @property
    def states(self) -> tuple[Jet, ...]:
        """The state of a system of ODEs: each field and its rates, short of the highest."""
        return tuple(self.jet(f.name, k) for f in self.fields for k in range(self.order(f.name)))
