"""A model in several variables, compiled: its equations and conditions as laws, and its sensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from edgepinn.fitting import window
from edgepinn.fitting.kernel import Kernel
from edgepinn.fitting.linearity import nonlinear_terms
from edgepinn.fitting.problem import JetIndex
from edgepinn.model.definition import Field, Jet, Model, Sensor, Source


@dataclass(frozen=True)
class Formula:
    """One expression. Its kernel takes `jets`, the unknowns, and then what `Pde.given` lists."""

    kernel: Kernel
    jets: tuple[JetIndex, ...]


@dataclass(frozen=True)
class Law:
    """A residual that is zero throughout the domain, on one face, or on the shapes' outline."""

    formula: Formula
    axis: int | None = None
    at: sympy.Expr | None = None
    """With `axis`, the face."""
    on_outline: bool = False
    region: str | None = None
    source: Source | None = None
    needed: Formula | None = None
    """What the source must be for the law to hold."""
    bare: Formula | None = None
    """The residual with no part of the source."""

    @property
    def is_equation(self) -> bool:
        return self.axis is None and not self.on_outline


@dataclass(frozen=True)
class Nuisance:
    """An extra field that is constant in time, or else in space.

    It adds to the reading of the sensor that owns it. A source owns one of each, whose product is part of it.
    """

    owner: str
    static: bool


class Pde:
    def __init__(self, model: Model, nuisances: Sequence[Nuisance] = ()) -> None:
        self.model, self.nuisances = model, tuple(nuisances)
        self.unknowns = tuple(unknown for unknown in model.unknowns if not unknown.per_probe)
        axes = range(len(model.variables))
        self.orders = [[model.order(field.name, axis) for axis in axes] for field in model.fields]
        self.highest = [max(orders[axis] for orders in self.orders) for axis in axes]
        number = {field.name: i for i, field in enumerate(model.fields)}
        self._jets = {jet.symbol: (number[jet.field], jet.orders) for jet in model.jets}
        self._extras = [sympy.Dummy() for _ in nuisances]
        for nuisance, symbol in zip(nuisances, self._extras, strict=True):
            self._jets[symbol] = len(self.orders), (0,) * len(axes)
            self.orders.append(
                [window.FLAT, *self.highest[1:]] if nuisance.static else [1, *[window.FLAT] * (len(axes) - 1)]
            )
        self._numbers = {constant.symbol: sympy.Float(constant.value, 17) for constant in model.constants}
        self._numbers |= {
            q.symbol: sympy.S.Zero for q in (*model.sources, *model.unknowns) if q not in self.unknowns
        }
        self.given = [
            getattr(v, part) for part in ("symbol", "start", "end", "normal") for v in model.variables
        ]
        self.given += [quantity.symbol for quantity in model.inputs]

    def formula(self, expression: sympy.Expr, like: sympy.Expr = sympy.S.Zero) -> Formula:
        """It also takes the jets of `like`, so that the two can share their sites."""
        expression, like = expression.xreplace(self._numbers), like.xreplace(self._numbers)
        used = [symbol for symbol in self._jets if expression.has(symbol) or like.has(symbol)]
        kernel = Kernel([expression], [*used, *(unknown.symbol for unknown in self.unknowns)], self.given)
        return Formula(kernel, tuple(self._jets[symbol] for symbol in used))

    def of_jet(self, jet: JetIndex) -> Formula:
        symbol = sympy.Dummy()
        return Formula(
            Kernel([symbol], [symbol, *(unknown.symbol for unknown in self.unknowns)], self.given), (jet,)
        )

    def reading(self, sensor: str, offsets: bool = False, flicker: bool = False) -> Formula:
        reads = next(s.reads for s in self.model.sensors if s.name == sensor)
        each = zip(self._extras, self.nuisances, strict=True)
        return self.formula(
            reads + sum(x for x, n in each if n.owner == sensor and (offsets if n.static else flicker))
        )

    def place(self, expression: sympy.Expr, axis: int, bounds: Sequence[float]) -> float:
        variable = self.model.variables[axis]
        ends = {variable.start: sympy.Float(bounds[0], 17), variable.end: sympy.Float(bounds[1], 17)}
        return float(sympy.S(expression).xreplace(self._numbers | ends))

    @cached_property
    def laws(self) -> tuple[Law, ...]:
        model, names = self.model, [variable.name for variable in self.model.variables]
        laws = [self._law(equation) for equation in model.equations]
        laws += [
            replace(self._law(c.residual), axis=names.index(c.variable), at=c.at) for c in model.conditions
        ]
        for condition in model.boundary_conditions:
            law = self._law(condition.residual)
            if model.regions:
                laws.append(replace(law, on_outline=True, region=condition.region))
            for variable in model.space[2 * bool(model.regions) :] if condition.region is None else ():
                for end, bound in ((variable.start, variable.lower), (variable.end, variable.upper)):
                    if not variable.periodic and not self._has_condition(variable.name, end, bound):
                        laws.append(replace(law, axis=names.index(variable.name), at=end))
        return tuple(laws)

    @cached_property
    def is_linear(self) -> bool:
        model = self.model
        residuals = [
            *model.equations,
            *(c.residual for c in model.conditions),
            *(c.residual for c in model.boundary_conditions),
        ]
        return not any(nonlinear_terms(model, residual) for residual in residuals)

    def _has_condition(self, variable: str, end: sympy.Symbol, bound: float) -> bool:
        places = [
            sympy.S(c.at).xreplace(self._numbers) for c in self.model.conditions if c.variable == variable
        ]
        return any(
            at == end or (at.is_number and abs(float(at) - bound) <= 1e-12 * abs(float(at))) for at in places
        )

    def _law(self, residual: sympy.Expr) -> Law:
        """The residual is divided by a factor, so that it cannot be made small by shrinking the unknowns.

        That is the factor of the highest derivative in time. A free source, though, is mostly balanced by
        the highest derivatives in space, and would drag their factor down with it.
        """
        jets = {symbol: orders for symbol, (_, orders) in self._jets.items() if residual.has(symbol)}
        leading = [max(jets, key=jets.__getitem__)]
        source = next((source for source in self.model.sources if residual.has(source.symbol)), None)
        if source is None:
            return Law(self.formula(residual / self._factor(residual, leading)))
        in_space = {symbol: sum(orders[self.model.has_time :]) for symbol, orders in jets.items()}
        if highest := max(in_space.values()):
            leading = [symbol for symbol, order in in_space.items() if order == highest]
        needed = -residual.xreplace({source.symbol: sympy.S.Zero}) / residual.diff(source.symbol)
        bare = residual / self._factor(residual, leading)
        parts = [
            extra for extra, n in zip(self._extras, self.nuisances, strict=True) if n.owner == source.name
        ]
        whole = bare - sympy.Mul(*parts) if parts else bare
        return Law(
            self.formula(whole),
            source=source,
            needed=self.formula(needed, whole),
            bare=self.formula(bare, whole),
        )

    def _factor(self, residual: sympy.Expr, jets: Sequence[sympy.Symbol]) -> sympy.Expr:
        """The part of those jets' factors that is made of positive unknowns."""
        positive = {unknown.symbol for unknown in self.unknowns if unknown.positive}
        if residual.free_symbols.isdisjoint(positive):
            return sympy.S.One
        factors = (sympy.Mul.make_args(sympy.factor_terms(residual.diff(jet))) for jet in jets)
        parts = {
            sympy.Mul(*(f for f in each if f.free_symbols and f.free_symbols <= positive)) for each in factors
        }
        return sympy.Add(*parts)


def without_physics(model: Model, sensors: Sequence[str]) -> Model:
    """Each sensor as a field of its own, whose only laws ask for little curvature along each variable."""
    chosen, count = [sensor for sensor in model.sensors if sensor.name in sensors], len(model.variables)
    values = [Jet(s.name, s.unit, s.name, (0,) * count) for s in chosen]
    curvatures = [
        Jet(
            f"{s.name}''{v.name}",
            f"({s.unit})/({v.unit})**2",
            s.name,
            tuple(2 * (i == axis) for i in range(count)),
        )
        for s in chosen
        for axis, v in enumerate(model.variables)
    ]
    return Model(
        model.name,
        model.source,
        model.variables,
        fields=tuple(Field(s.name, s.unit) for s in chosen),
        jets=(*values, *curvatures),
        equations=tuple(jet.symbol for jet in curvatures),
        sensors=tuple(Sensor(s.name, s.unit, s.symbol) for s in chosen),
        regions=model.regions,
    )
