"""A dynamics block to a `Model`."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import sympy

from edgepinn.model import limits
from edgepinn.model.bounds import read_bounds
from edgepinn.model.calculus import DynamicsEvaluator
from edgepinn.model.conditions import read_boundary, read_condition, read_residual, real_expression
from edgepinn.model.declarations import Declarations, symbol_term
from edgepinn.model.definition import Field, Model, Sensor, Unknown, Variable
from edgepinn.model.dimension import ANGLE, NUMBER, TIME
from edgepinn.model.expressions import Evaluator
from edgepinn.model.goals import read_goal
from edgepinn.model.jets import Jets
from edgepinn.model.ranges import read_ranges
from edgepinn.model.regions import read_regions
from edgepinn.model.scope import Scope
from edgepinn.model.source import Node
from edgepinn.model.unit_table import rare_unit, usual_unit
from edgepinn.model.usage import Statement, check_usage


def build_model(block: Node, control: Node | None, declared: Declarations, name: str, source: str) -> Model:
    scope = declared.scope
    variables = tuple(_in_usual_time(v, declared.unknowns) for v in _variables(block[1], scope))
    fields = tuple(_field(node, scope) for node in block[2].children)
    if declared.inputs and not variables[0].is_time:
        place = scope.places[declared.inputs[0].name]
        raise place.error("an input is a function of time, but no variable is a time", "add t: time")
    # The regions come first, since they give `end(x)` its value.
    jets = Jets(scope, variables, fields, declared.inputs, declared.sources)
    regions, variables = read_regions(block, DynamicsEvaluator(scope, jets))
    jets = Jets(scope, variables, fields, declared.inputs, declared.sources)
    evaluator = DynamicsEvaluator(scope, jets)

    equations, conditions, boundaries, statements = [], [], [], []
    sensors: dict[str, Sensor] = {}
    for node in block.children[3:]:
        if node.kind == "let":
            scope.declare(node[0], evaluator.whole(node[1]))
        elif node.kind == "comparison":
            equations.append(read_residual(node, evaluator))
            statements.append(Statement(node, equations[-1]))
        elif node.kind == "condition":
            conditions.append(read_condition(node, evaluator))
            statements.append(Statement(node, conditions[-1].residual))
        elif node.kind == "boundary":
            boundaries.append(read_boundary(node, evaluator, regions))
            statements.append(Statement(node, boundaries[-1].residual))
        elif node.kind == "reading":
            if node[0].text in sensors:
                raise node[0].error(f"there are two sensors called {node[0].text}", "rename one")
            sensors[node[0].text] = _sensor(node, evaluator)
            statements.append(Statement(node, sensors[node[0].text].reads))
    _check_equations(block, equations, jets)
    check_usage(statements, declared, variables)

    expressions = [statement.expression for statement in statements] + [c.at for c in conditions]
    used = set().union(*(expression.free_symbols for expression in expressions))
    model = Model(
        name=name,
        source=source,
        variables=variables,
        fields=fields,
        jets=jets.needed_by(block, used),
        equations=tuple(equations),
        sensors=tuple(sensors.values()),
        unknowns=declared.unknowns,
        constants=scope.constants(used),
        inputs=declared.inputs,
        conditions=tuple(conditions),
        sources=declared.sources,
        regions=regions,
        boundary_conditions=tuple(boundaries),
        laws=declared.laws,
    )
    _check_sensor_names(block, model)
    model = replace(model, ranges=read_ranges(block, model, evaluator))
    goal = read_goal(control, model, evaluator) if control else None
    return replace(model, sensors=model.sensors + _ideal_sensors(model), goal=goal)


def _parameter(node: Node, scope: Scope) -> tuple[str, str, float, float]:
    dimension = scope.signals.dimension(node[1])
    bounds = read_bounds(node, dimension, Evaluator(scope))
    scope.declare(node[0], symbol_term(node[0].text, dimension))
    return node[0].text, str(dimension), bounds.lower, bounds.upper


def _variable(node: Node, scope: Scope) -> Variable:
    name, unit, lower, upper = _parameter(node, scope)
    in_seconds = (scope.values[name].dimension or NUMBER).fits(TIME)
    periodic, written = node.find("periodic") is not None, scope.signals.written(node[1])
    return Variable(name, str(TIME) if in_seconds else unit, lower, upper, periodic, written=written)


def _in_usual_time(variable: Variable, unknowns: Sequence[Unknown]) -> Variable:
    """Whoever writes a rate as 1/day thinks of time in days."""
    if variable.unit != "s" or variable.written:
        return variable
    names = (name for unknown in unknowns for name in re.findall(r"[^\W\d]+", unknown.written))
    units = ((name, usual_unit(name) or rare_unit(name)) for name in names)
    spans = (name for name, unit in units if unit and unit.dimension == TIME and unit.scale != 1)
    return replace(variable, written=next(spans, ""))


def _field(node: Node, scope: Scope) -> Field:
    if mark := node.find("periodic"):
        raise mark.error("periodic is a mark for a variable", "move it after that variable's bounds")
    return Field(*_parameter(node, scope), written=scope.signals.written(node[1]))


def _variables(parameters: Node, scope: Scope) -> tuple[Variable, ...]:
    """Time first. Without a variable in seconds, it is the one called t."""
    if len(parameters.children) > limits.VARIABLES:
        remedy = "a model has at most time and three of space"
        raise parameters[limits.VARIABLES].error(f"there are more than {limits.VARIABLES} variables", remedy)
    variables = [_variable(node, scope) for node in parameters.children]
    times = [v for v in variables if v.unit == "s"] or [v for v in variables if v.is_time]
    for node, variable in zip(parameters.children, variables, strict=True):
        if variable.periodic and (len(variables) == 1 or variable in times[:1]):
            cause = "only a variable of space can be periodic, in a model of several variables"
            raise node[-1].error(cause, "remove this word")
        if variable.periodic and math.isinf(variable.upper - variable.lower):
            raise node[-1].error(f"{variable.name} has no period", "write in [FROM, TO] periodic")
    return tuple(sorted(variables, key=lambda variable: variable not in times[:1]))


def _sensor(node: Node, evaluator: DynamicsEvaluator) -> Sensor:
    name, term = node[0].text, evaluator.whole(node[-1])
    if not evaluator.jets.fields_in(term.expression):
        raise node[-1].error(
            f"the sensor {name} reads no field", "a signal that drives the system is an input"
        )
    read = term.dimension or NUMBER
    if len(node.children) == 3:
        dimension = evaluator.scope.signals.dimension(node[1])
        if not dimension.fits(read):
            cause = f"the sensor {name} is in {dimension}, but reads {read.describe()}"
            raise node[-1].error(cause, "multiply by the sensor's gain, or change its type")
    else:
        # An angle and its rates keep their radians; an arc, L * phi, is a plain length.
        is_angular = read.power_of("rad") == 1 and all(symbol == "s" for symbol, _ in read.base)
        dimension = ANGLE * read.plain() if is_angular else read.plain()
    written = evaluator.scope.signals.written(node[1]) if len(node.children) == 3 else ""
    return Sensor(name, str(dimension), real_expression(node[-1], term), written=written)


def _check_equations(block: Node, equations: Sequence[sympy.Expr], jets: Jets) -> None:
    fields = block[2].children
    if len(equations) != len(fields):
        counts = ((len(equations), "equation"), (len(fields), "field"))
        cause = "the dynamics have " + " for ".join(f"{n} {word}{'s' * (n != 1)}" for n, word in counts)
        if len(equations) < len(fields):
            raise block[2].error(cause, "give one equation for each field")
        extra = block.all("comparison")[len(fields)]
        raise extra.error(cause, "give one for each field; a condition starts like at t = 0:")
    present = set().union(*map(jets.fields_in, equations))
    for field in fields:
        if field[0].text not in present:
            raise field[0].error(f"the field {field[0].text} is in no equation", "give it one, or remove it")


def _check_sensor_names(block: Node, model: Model) -> None:
    taken = {q.name for q in (*model.variables, *model.inputs, *model.unknowns, *model.constants)}
    taken |= {q.name for q in (*model.sources, *model.laws)}
    for node in block.all("reading"):
        if node[0].text in taken:
            remedy = "a sensor may share its name only with a field or its derivative"
            raise node[0].error(f"{node[0].text} is already defined", remedy)


def _ideal_sensors(model: Model) -> tuple[Sensor, ...]:
    declared = {sensor.name for sensor in model.sensors}
    written = {field.name: field.written for field in model.fields}
    return tuple(
        Sensor(jet.name, jet.unit, jet.symbol, declared=False, written=written.get(jet.name, ""))
        for jet in model.jets
        if jet.name not in declared
        and not any(jet.orders[1:])
        and jet.orders[0] < max(model.order(jet.field), 1)
    )
