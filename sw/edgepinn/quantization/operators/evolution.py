"""A fitted PDE in the form that can be stepped: the rates of its coefficients, and its boundary's residuals.

A point is a row of each field's coefficients and then the inputs, all scaled to [-1, 1] over their ranges.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import QuantizeError
from edgepinn.fitting.isolation import isolate
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.fitting.pde.system import Formula, Pde
from edgepinn.model.configuration import Range
from edgepinn.model.definition import Input, Model
from edgepinn.model.varying import Varied, vary
from edgepinn.quantization.operators.sources import Shape, face_of, given, leaders, source_shape
from edgepinn.quantization.operators.spectral import Face, Spectral
from edgepinn.quantization.ranges import with_margins
from edgepinn.runtime import InputPort

SNAPSHOTS = 48


class Evolution:
    def __init__(
        self,
        solution: FieldSolution,
        active: Collection[str],
        names: Sequence[str],
        ranges: Mapping[str, Range],
    ) -> None:
        """The `active` sources and the parameters in `names` become inputs."""
        model, bounds = solution.pde.model, solution.domain.bounds
        _check_form(model)
        self.name, self._solution, self.duration = model.name, solution, float(solution.domain.lengths[0])
        each = zip(model.space, bounds[1:].tolist(), strict=True)
        self.grid = Spectral.over([replace(v, lower=lower, upper=upper) for v, (lower, upper) in each])
        driving = [law.source.name for law in solution.pde.laws if law.source and law.axis != 0]
        self.sources: dict[str, Shape] = {
            name: source_shape(solution, self.grid, name) for name in dict.fromkeys(driving) if name in active
        }
        self._leaders = leaders(self.sources)
        model = replace(
            model,
            inputs=(*model.inputs, *(Input(name, "1") for name in self.sources)),
            sources=tuple(source for source in model.sources if source.name not in self.sources),
        )
        values = {u.name: value for u, value in zip(solution.pde.unknowns, solution.unknowns, strict=True)}
        varied = vary(model, values, names, ranges)
        pde = Pde(varied.model)
        self._given = [quantity.name for quantity in varied.model.inputs]
        self._unknowns = [values[unknown.name] for unknown in pde.unknowns]
        tops = [model.jet(field.name, 1, *[0] * len(model.space)).symbol for field in model.fields]
        self._rates = [pde.formula(rate) for rate in isolate(model, list(model.equations), tops)]
        self._conditions = [(law.formula, face_of(solution, law)) for law in pde.laws if law.axis]
        _check_conditions(model, self._rates, self._conditions)

        fields = self._snapshots()
        ports, count = self._ports(varied, fields), len(fields)
        self.fields, self.inputs = ports[:count], ports[count:]
        lower, upper = np.array([(port.lower, port.upper) for port in ports]).T
        self.centre, self.half = (upper + lower) / 2, (upper - lower) / 2
        scaled = (fields.T - self.centre[:count]) / self.half[:count]
        self.recorded: Floats = self.grid.coefficients(scaled.transpose(1, 2, 0)).reshape(SNAPSHOTS, -1)
        """The fitted solution, through the record."""

    def _snapshots(self) -> Floats:
        """(fields, snapshots, nodes), in SI."""
        start, end = self._solution.domain.bounds[0]
        times, points = np.linspace(start, end, SNAPSHOTS), self.grid.points()
        rows = np.column_stack([np.repeat(times, len(points)), np.tile(points, (SNAPSHOTS, 1))])
        return self._solution.surface().evaluate(rows).reshape(SNAPSHOTS, len(points), -1).transpose(2, 0, 1)

    def _ports(self, varied: Varied, fields: Floats) -> tuple[InputPort, ...]:
        """The fields and then the inputs, each over its stated range or else the visited one."""
        visited = [
            *fields,
            *(series.values for series in self._solution.drive.inputs),
            *(np.r_[0, 1, np.quantile(shape.course, [0.1, 0.9])] for shape in self.sources.values()),
            *varied.fitted.values(),
        ]
        ends = with_margins(np.array([(np.min(seen), np.max(seen)) for seen in visited]).T).T.tolist()
        ports = []
        for quantity, seen in zip((*varied.model.fields, *varied.model.inputs), ends, strict=True):
            name = quantity.name
            if self._leaders.get(name, name) == name:
                lower, upper = varied.ranges.get(name, seen)
                ports.append(InputPort(name, quantity.unit, lower, upper, fitted=varied.fitted.get(name)))
        return tuple(ports)

    @property
    def size(self) -> int:
        return len(self.fields) * self.grid.size

    def by_field(self, points: Floats) -> Floats:
        """(..., fields, a field's coefficients)."""
        return points[..., : self.size].reshape(*points.shape[:-1], len(self.fields), -1)

    def rates(self, points: Floats) -> Floats:
        """Per second, as if there were no boundary."""
        each = zip(self._rates, self.half, strict=False)
        return np.hstack([self._coefficients(formula, points, None) / half for formula, half in each])

    def residuals(self, points: Floats) -> Floats:
        each = (self._coefficients(formula, points, face) for formula, face in self._conditions)
        return np.hstack([np.empty((len(points), 0)), *each])

    def _coefficients(self, formula: Formula, points: Floats, face: Face | None) -> Floats:
        count, places, fields = len(self.fields), self.grid.points(face), self.by_field(points)
        jets = [
            self.grid.values(fields[:, f], orders[1:], face) * self.half[f]
            + self.centre[f] * (not any(orders))
            for f, orders in formula.jets
        ]
        columns = (self.centre[count:] + self.half[count:] * points[:, self.size :]).T[..., None]
        held = {port.name: column for port, column in zip(self.inputs, columns, strict=True)}
        inputs = [
            held[self._leaders[name]] * self.sources[name].values.get(face, 0.0)
            if name in self.sources
            else held[name]
            for name in self._given
        ]
        with np.errstate(all="ignore"):
            values = formula.kernel.values(
                *jets, *self._unknowns, *given(self._solution, 0.0, places, face), *inputs
            )
            return self.grid.coefficients(np.broadcast_to(values[0], (len(points), len(places))), face)


def _refusal(model: Model, cause: str, remedy: str) -> QuantizeError:
    return QuantizeError(
        f"{model.name} cannot be made an operator: {cause}; {remedy}, or leave out --operator"
    )


def _check_form(model: Model) -> None:
    if not model.has_time:
        raise _refusal(model, "it does not change in time", "give it a variable t: time")
    if model.regions:
        raise _refusal(model, "it has regions or holes", "fit it on a box")
    time = model.variables[0]
    for field in model.fields:
        if model.order(field.name) != 1:
            cause = f"{field.name} is of order {model.order(field.name)} in {time.name}"
            raise _refusal(model, cause, "write the equations as a system of the first order")
    laws = [*model.equations, *(condition.residual for condition in model.boundary_conditions)]
    laws += [condition.residual for condition in model.conditions if condition.variable != time.name]
    if any(law.has(time.symbol) for law in laws):
        raise _refusal(model, f"it uses {time.name} itself", "make what changes with time an input")


def _check_conditions(
    model: Model, rates: Sequence[Formula], conditions: Sequence[tuple[Formula, Face | None]]
) -> None:
    if any(
        orders[0]
        for formula in (*rates, *(formula for formula, _ in conditions))
        for _, orders in formula.jets
    ):
        raise _refusal(model, "a condition or a mixed derivative holds a rate", "make that rate a field")
    for axis, variable in enumerate(model.space):
        needed = sum(model.order(field.name, axis + 1) for field in model.fields) * (not variable.periodic)
        if (stated := sum(bool(face and face[0] == axis) for _, face in conditions)) < needed:
            cause = f"the next field depends on {needed} conditions at the ends of {variable.name}, and it has {stated}"
            raise _refusal(
                model, cause, "state them as heat-rod-driven does, with an input for what drives an end"
            )
