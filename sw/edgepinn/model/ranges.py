"""`range NAME in [FROM, TO]`: where a predictor must be valid, whatever the log happened to visit."""

import math

from edgepinn.model.bounds import read_bounds
from edgepinn.model.calculus import DynamicsEvaluator
from edgepinn.model.definition import Bounded, Model, Quantity
from edgepinn.model.dimension import NUMBER
from edgepinn.model.source import Node


def rangeable(model: Model) -> tuple[Quantity, ...]:
    """What a predictor can take as an input."""
    states = (jet for jet in model.jets if jet.orders[0] < model.order(jet.field) and not any(jet.orders[1:]))
    return (*states, *model.inputs, *model.unknowns, *model.constants)


def read_ranges(block: Node, model: Model, evaluator: DynamicsEvaluator) -> tuple[Bounded, ...]:
    allowed = {quantity.symbol: quantity for quantity in rangeable(model)}
    ranges: dict[str, Bounded] = {}
    for node in block.all("validity"):
        term = evaluator.whole(node[0])
        if (quantity := allowed.get(term.expression)) is None:
            remedy = "name a field, a rate below the highest, an input, or a parameter of the equations"
            raise node[0].error("a predictor does not take this, so it has no range", remedy)
        if quantity.name in ranges:
            raise node[0].error(f"{quantity.name} has two ranges", "remove one")
        bounds = read_bounds(node, term.dimension or NUMBER, evaluator)
        if math.isinf(bounds.upper - bounds.lower):
            raise node[1].error("a predictor's range is finite", "give both ends")
        ranges[quantity.name] = Bounded(quantity.name, quantity.unit, bounds.lower, bounds.upper)
    return tuple(ranges.values())
