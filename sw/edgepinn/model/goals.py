"""A `control` block to a `Goal`."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from edgepinn.controlling.goal import Command, Goal, Limit, Probe, Target
from edgepinn.model.bounds import fixed_value, read_bounds
from edgepinn.model.calculus import DynamicsEvaluator
from edgepinn.model.definition import Model
from edgepinn.model.dimension import NUMBER, TIME, Dimension
from edgepinn.model.ranges import rangeable
from edgepinn.model.source import Node, suggestion

_DEGREES_OF_HEAT = re.compile(r"(deg|°)[CF]\b")
_Built = TypeVar("_Built")


def read_goal(block: Node, model: Model, evaluator: DynamicsEvaluator) -> Goal:
    reader = _Reader(model, evaluator)
    if not model.has_time:
        raise block[0].error("there is no time to control this model in", "give it a variable t: time")
    targets = {node: reader.target(node) for node in block.all("target")}
    commands = {node: reader.command(node) for node in block.all("command")}
    limits = {node: reader.limit(node) for node in block.all("limit")}
    probes = {node: reader.probe(node[0]) for node in block.all("probe")}
    times = {node: reader.value(node[0], node.kind, TIME) for node in block.all("step", "horizon")}
    _check_once({node: f"the target {target.quantity.label}" for node, target in targets.items()})
    _check_once({node: f"the command {command.name}" for node, command in commands.items()})
    _check_once({node: f"the limit of {limit.quantity.label}" for node, limit in limits.items()})
    _check_once({node: f"the probe {probe.label}" for node, probe in probes.items()})
    _check_once({node: f"the {node.kind}" for node in times})
    for node in () if model.space else probes:
        raise node.error("a probe is a place in a field", "the sensors here are those that the log had")
    for name in sorted({each.name for each in model.inputs} - {each.name for each in commands.values()}):
        raise block[0].error(
            f"the input {name} has no limits", f"add command {name} in [FROM, TO] safe VALUE"
        )
    goal = _built(block[0], Goal, *(tuple(each.values()) for each in (targets, commands, limits, probes)))
    for node, time in times.items():
        goal = _built(node, replace, goal, **{node.kind: time})
    return goal


class _Reader:
    def __init__(self, model: Model, evaluator: DynamicsEvaluator) -> None:
        self.model, self.evaluator = model, evaluator

    def target(self, node: Node) -> Target:
        quantity, dimension = self.probe(node[0]), self._dimension(node[0])
        if _DEGREES_OF_HEAT.search(node[2].text):
            raise node[2].error("a tolerance is a difference, and this is a temperature", "write it in K")
        value, tolerance = (self.value(part, quantity.name, dimension) for part in (node[1], node[2]))
        return _built(node, Target, quantity, value, tolerance, self._weight(node, 1.0))

    def limit(self, node: Node) -> Limit:
        quantity = self.probe(node[0])
        bounds = read_bounds(node, self._dimension(node[0]), self.evaluator)
        return _built(node, Limit, quantity, bounds.lower, bounds.upper)

    def command(self, node: Node) -> Command:
        units = {each.name: each.unit for each in (*self.model.inputs, *self.model.sources)}
        if (name := node[0].text) not in units:
            remedy = suggestion(name, units, f"declare it, as in {name} : input N;")
            raise node[0].error(f"{name} is not an input", remedy)
        # An operator takes a source as a multiple of the shape that was fitted.
        is_source = any(source.name == name for source in self.model.sources)
        dimension = NUMBER if is_source else self._dimension(node[0])
        limits, safe = read_bounds(node, dimension, self.evaluator), self.value(node[2], name, dimension)
        unit = "1" if is_source else units[name]
        return _built(node, Command, name, unit, limits.lower, limits.upper, safe, self._weight(node, 0.0))

    def probe(self, node: Node) -> Probe:
        model = self.model
        if not model.space:
            states = {jet.symbol: jet for jet in rangeable(model) if jet in model.jets}
            if (state := states.get(self.evaluator.whole(node).expression)) is None:
                raise node.error("this is not part of the state", "name a field, or a rate below the highest")
            return Probe(state.name, state.unit, ())
        fields = {field.name: field for field in model.fields}
        if node.kind != "call" or node[0].text not in fields or len(node.children) != len(model.space) + 1:
            remedy = f"write {model.fields[0].name}({', '.join(v.name.upper() for v in model.space)})"
            raise node.error("this is not a field at a place", remedy)
        point = []
        for part, variable in zip(node.children[1:], model.space, strict=True):
            dimension = self.evaluator.scope.values[variable.name].dimension or NUMBER
            point.append(self.value(part, variable.name, dimension))
            if not variable.lower <= point[-1] <= variable.upper:
                remedy = f"{variable.name} runs from {variable.lower:g} to {variable.upper:g} {variable.unit}"
                raise part.error("this is outside the domain", remedy)
        return Probe(node[0].text, fields[node[0].text].unit, tuple(point))

    def value(self, node: Node, name: str, dimension: Dimension) -> float:
        return fixed_value(node, self.evaluator.whole(node), name, dimension)

    def _dimension(self, node: Node) -> Dimension:
        is_placed = self.model.space and node.kind == "call"
        return self.evaluator.whole(node[0] if is_placed else node).dimension or NUMBER

    def _weight(self, node: Node, default: float) -> float:
        weight = node.find("weight")
        return self.value(weight[0], "a weight", NUMBER) if weight else default


def _check_once(stated: dict[Node, str]) -> None:
    seen = set()
    for node, what in stated.items():
        if what in seen:
            raise node.error(f"{what} is stated twice", "remove one")
        seen.add(what)


def _built(node: Node, build: Callable[..., _Built], *values: Any, **named: Any) -> _Built:
    try:
        return build(*values, **named)
    except ValueError as rule:
        raise node.error("this cannot be controlled as stated", str(rule)) from None
