"""`--method node`: the neural ODE that stands in for a model."""

import math
from collections.abc import Collection

from edgepinn.errors import ModelError
from edgepinn.model.configuration import declaration_of
from edgepinn.model.definition import Model
from edgepinn.model.loading import parse_model


def all_learned(model: Model, read: Collection[str]) -> Model:
    """The sensors that were `read` become the fields, and each highest derivative a law of all states and inputs.

    Only the size of the state is kept of the model. Where a field is unmeasured, the readings' own
    derivatives stand in for it.
    """
    if len(model.variables) > 1:
        raise ModelError(
            f"{model.name} has several variables, and a neural ODE only one; declare the term that is in doubt "
            "as learned, and leave out --method node"
        )
    rates = {f"{name}_{'d' * order}ot" for name in read for order in (1, 2, 3)}
    fields = [sensor for sensor in model.sensors if sensor.name in read and sensor.name not in rates]
    if not fields:
        raise ModelError("a neural ODE has only data to learn from; give a log")
    orders = {field.name: order for field in model.fields if (order := model.order(field.name))}
    if orders.keys() != {field.name for field in fields}:
        orders = {field.name: max(math.ceil(len(model.states) / len(fields)), 1) for field in fields}
    time = model.variables[0]

    def derivative(name: str, order: int) -> str:
        return f"d({name}, {time.name}, {order})" if order else name

    def per_time(unit: str, order: int) -> str:
        return f"({unit})/({time.unit})**{order}"

    arguments = {
        derivative(f.name, k): f"{f.name}_{'d' * k}ot: {per_time(f.unit, k)}" if k else f"{f.name}: {f.unit}"
        for f in fields
        for k in range(orders[f.name])
    }
    timed = any(equation.has(time.symbol) for equation in model.equations)
    arguments |= {given.name: f"{given.name}: {given.unit}" for given in (*model.inputs, *[time] * timed)}
    lines = [f"{given.name} : input {given.unit};" for given in model.inputs]
    lines += [
        f"f_{f.name} : learned({', '.join(arguments.values())}) -> {per_time(f.unit, orders[f.name])};"
        for f in fields
    ]
    typed = ", ".join(f"{f.name}: {f.unit}" for f in fields)
    lines += ["", f"node : dynamics({declaration_of(time)}) -> ({typed}) =", "{"]
    lines += [
        f"    {derivative(f.name, orders[f.name])} ~ f_{f.name}({', '.join(arguments)})," for f in fields
    ]
    return parse_model("\n".join([*lines, "}", ""]), model.name)
