"""`quantize --vary` and `--range`: a model whose chosen parameters are inputs, and its predictor's ranges."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from edgepinn.errors import ModelError
from edgepinn.model.configuration import Range, configure, find_named, ranged
from edgepinn.model.definition import Bounded, Input, Model
from edgepinn.model.ranges import rangeable

SPREAD = 0.1
"""Of its fitted value, to either side: the range of a parameter that has none stated."""


@dataclass(frozen=True)
class Varied:
    model: Model
    """With the varied parameters as its last inputs."""
    fitted: dict[str, float]
    """Of each varied parameter."""
    ranges: dict[str, tuple[float, float]]


def vary(
    model: Model, values: Mapping[str, float], names: Sequence[str], ranges: Mapping[str, Range]
) -> Varied:
    """`values` are the unknowns' fitted ones. `ranges` overrule the model's."""
    values = {constant.name: constant.value for constant in model.constants} | dict(values)
    laws = [*model.equations, *(condition.residual for condition in model.boundary_conditions)]
    laws += [c.residual for c in model.conditions if c.variable != model.variables[0].name]
    used = set().union(*(law.free_symbols for law in laws))
    parameters = [quantity for quantity in (*model.unknowns, *model.constants) if quantity.symbol in used]
    chosen = [
        find_named("--vary", name, parameters, "parameter of its equations") for name in dict.fromkeys(names)
    ]
    for constant in set(chosen).intersection(model.constants):
        _check_stands_alone(model, constant.name, values[constant.name])
    fitted = {quantity.name: float(values[quantity.name]) for quantity in chosen}
    freed = replace(
        model,
        unknowns=tuple(unknown for unknown in model.unknowns if unknown not in chosen),
        constants=tuple(constant for constant in model.constants if constant not in chosen),
        inputs=(*model.inputs, *(Input(quantity.name, quantity.unit) for quantity in chosen)),
    )
    return Varied(freed, fitted, _ranges(freed, fitted, ranges))


def _ranges(
    model: Model, fitted: Mapping[str, float], given: Mapping[str, Range]
) -> dict[str, tuple[float, float]]:
    ranges = {
        name: (value - SPREAD * abs(value), value + SPREAD * abs(value)) for name, value in fitted.items()
    }
    ranges |= {stated.name: (stated.lower, stated.upper) for stated in model.ranges}
    for name, ends in given.items():
        quantity = find_named("--range", name, rangeable(model), "state, input or parameter")
        if quantity in (*model.unknowns, *model.constants):
            raise ModelError(f"--range {name}: the predictor holds {name} at one value; add --vary {name}")
        bounded = ranged(Bounded(name, quantity.unit, *ranges.get(name, (-math.inf, math.inf))), ends)
        if math.isinf(bounded.upper - bounded.lower):
            raise ModelError(f"--range {name}={ends}: a predictor's range is finite; give both ends")
        ranges[name] = bounded.lower, bounded.upper
    for name in fitted:
        if ranges[name][0] == ranges[name][1]:
            raise ModelError(f"--vary {name}: it is zero, which sets no range; add --range {name}=FROM:TO")
    return ranges


def _check_stands_alone(model: Model, name: str, value: float) -> None:
    """What is derived from a constant was worked out as the model was read, and would not follow it."""
    moved = configure(model, {name: value * (1 + 1e-6) or 1e-6})
    derived = [new.name for new in moved.constants if new not in model.constants and new.name != name]
    if derived or (moved.variables, moved.regions) != (model.variables, model.regions):
        remedy = f"make {derived[0]} a let of the dynamics, and fit again" if derived else "leave it out"
        raise ModelError(
            f"--vary {name}: {derived[0] if derived else 'the domain'} is derived from it; {remedy}"
        )
