"""What a Gaussian process can be derived from, and how much it can take."""

import numpy as np
import sympy

from edgepinn.data.measurements import Measurements
from edgepinn.errors import FitError, ModelError
from edgepinn.fitting.linearity import nonlinear_terms
from edgepinn.model.definition import Model

MOST_SAMPLES = 1_000_000
INSTEAD = "leave out --method gp"


def check_scope(model: Model, measurements: Measurements) -> None:
    variable, counts = model.variables[0], []
    for record in measurements.records:
        counts += [(stack.name, stack.values.size) for stack in record.stacks]
        counts += [(cloud.name, cloud.values.size) for cloud in record.clouds]
        counts += [
            (name, int(np.sum((series.times >= variable.lower) & (series.times <= variable.upper))))
            for name, series in record.readings.items()
        ]
    _check_linear(model, {name for name, _ in counts})
    samples = sum(count for _, count in counts)
    if not counts:
        raise FitError(f"a Gaussian process learns from samples; give data for {model.name}, or {INSTEAD}")
    if samples > MOST_SAMPLES:
        raise FitError(
            f"{samples:,} samples are more than a Gaussian process's limit of {MOST_SAMPLES:,}; "
            f"fit a part of them with --range {variable.name}=FROM:TO, or {INSTEAD}"
        )


def _check_linear(model: Model, sensors: set[str]) -> None:
    for law in model.laws:
        raise ModelError(
            f"{model.name}: a Gaussian process needs a linear model, and {law.name} is a law to be learned; "
            f"write a linear term in its place, or {INSTEAD}"
        )
    for source in model.sources:
        raise ModelError(
            f"{model.name}: the source {source.name} is zero except in a few places, as no Gaussian process is; "
            f"remove it, and the disturbance stands in for it, or {INSTEAD}"
        )
    parts = [("its equation", equation) for equation in model.equations]
    parts += [("a condition", condition.residual) for condition in model.conditions]
    parts += [("a condition", condition.residual) for condition in model.boundary_conditions]
    parts += [(f"the sensor {s.name}", s.reads) for s in model.sensors if s.name in sensors]
    for place, expression in parts:
        if terms := nonlinear_terms(model, expression):
            switches = dict.fromkeys(_switch(model, term) for term in terms)
            flags = " ".join(f"--set {name}=0" for name in switches)
            raise ModelError(
                f"{model.name}: a Gaussian process needs a linear model, and {place} has "
                f"{' and '.join(str(term.as_coeff_Mul()[1]) for term in terms)}; "
                f"{f'drop that with {flags}' if all(switches) else 'linearise that'}, or {INSTEAD}"
            )


def _switch(model: Model, term: sympy.Expr) -> str | None:
    """An unknown factor of the term that may be zero."""
    factors = sympy.Mul.make_args(term)
    return next((u.name for u in model.unknowns if u.symbol in factors and not u.positive), None)
