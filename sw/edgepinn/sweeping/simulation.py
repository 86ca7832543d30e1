"""Exact samples of a model whose values are given: some to train on, and others between them to judge by."""

from collections.abc import Mapping

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.measurements import Cloud, Measurements, Record, Series
from edgepinn.errors import SweepError
from edgepinn.fitting.drive import Drive
from edgepinn.fitting.flow import Flow
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.pde.solution import FieldSolution
from edgepinn.model.configuration import Value, configure, find_named, finite_value
from edgepinn.model.definition import Model, Sensor
from edgepinn.run.fitting import fit_run
from edgepinn.sweeping.jobs import readings_at
from edgepinn.sweeping.samples import changed, taken

SAMPLES = 1500
_SHARPENING = 100
"""A `sign` is rounded over this much less than in a fit."""


def simulate(
    model: Model, true: Mapping[str, Value], initial: Mapping[str, Value]
) -> tuple[Measurements, Measurements]:
    """From `initial`, in which a state left out is zero, by SciPy; or else solved from the model's conditions."""
    if model.inputs or model.laws:
        lacking = "an input" if model.inputs else "a learned term"
        raise SweepError(f"{model.name} has {lacking}, so it cannot be simulated; give a log")
    values = _known(model, true)
    model = configure(model, values)
    sensors = [sensor for sensor in model.sensors if sensor.declared]
    sensors = sensors or [s for s in model.sensors if any(s.name == field.name for field in model.fields)]
    record = (_motion if len(model.variables) == 1 else _field)(model, sensors, initial)
    given = "".join(f", {name} = {value}" for name, value in {**values, **initial}.items())
    notes = (f"The data is simulated, from {model.name}{given}.",)

    def every_other(first: int) -> Measurements:
        half = changed(record, lambda _, part: taken(part, np.arange(first, len(part.values), 2)))
        return Measurements((half,), notes=notes, simulated=True)

    return every_other(0), every_other(1)


def _known(model: Model, true: Mapping[str, Value]) -> dict[str, Value]:
    """An unknown that is not given takes its guess, or else zero if its bounds allow that."""
    for name, value in true.items():
        finite_value(
            "--true", find_named("--true", name, (*model.constants, *model.unknowns), "value"), value
        )
    left = [unknown for unknown in model.unknowns if unknown.name not in true]
    if needed := [u for u in left if u.guess is None and (u.positive or not u.lower <= 0 <= u.upper)]:
        flags = " ".join(f"--true {unknown.name}=VALUE" for unknown in needed)
        raise SweepError(f"with no log, {model.name} is simulated, and needs its values: add {flags}")
    return {**true, **{unknown.name: unknown.guess or 0.0 for unknown in left}}


def _motion(model: Model, sensors: list[Sensor], initial: Mapping[str, Value]) -> Record:
    time, states = model.variables[0], ", ".join(state.name for state in model.states)
    if not np.isfinite([time.lower, time.upper]).all():
        raise SweepError(f"with no log, {model.name} is simulated: add --range {time.name}=FROM:TO")
    if bool(initial) == bool(model.conditions):
        remedy = (
            "states its conditions: leave out --initial"
            if initial
            else f"needs --initial for any of {states}"
        )
        raise SweepError(f"with no log, {model.name} is simulated, and {remedy}")
    times = np.linspace(time.lower, time.upper, 2 * SAMPLES - 1)
    if initial:
        readings = _integrated(Ode(model), sensors, initial, times)
    else:
        solved = readings_at(fit_run(model, Measurements(())), 0, times[:, None])
        readings = [solved[sensor.name] for sensor in sensors]
    if not np.isfinite(readings).all():
        raise SweepError(
            f"the simulation of {model.name} blows up; check --true and --initial, or shorten --range"
        )
    return Record("simulated", {s.name: Series(times, r) for s, r in zip(sensors, readings, strict=True)}, {})


def _integrated(ode: Ode, sensors: list[Sensor], initial: Mapping[str, Value], times: Floats) -> list[Floats]:
    given = {
        name: finite_value("--initial", find_named("--initial", name, ode.states, "state"), value)
        for name, value in initial.items()
    }
    path = np.array([[given.get(state.name, 0.0)] for state in ode.states])
    start, drive, none = path[:, 0], Drive(times[0]), np.empty(0)
    for _ in range(2):  # The first path gives the sizes that set the second's tolerances.
        widths = tuple(w / _SHARPENING for w in ode.widths(path, none, drive.given(times[: path.shape[1]])))
        sizes = np.nan_to_num(np.abs(path)).max(axis=1)
        flow = Flow(ode, none, drive, widths, np.where(sizes > 0, sizes, 1.0), float(times[1] - times[0]))
        path = flow.integrate(times[0], start, times, 1e-12)
    read = ode.read(ode.kernel([sensor.reads for sensor in sensors]), path, none, flow.given(times))
    return [values + 0 * times for values in read]


def _field(model: Model, sensors: list[Sensor], initial: Mapping[str, Value]) -> Record:
    from scipy.stats import qmc  # Slow to import, and only fields need it.

    if initial:
        raise SweepError(f"{model.name} is a field, which starts from its conditions; leave out --initial")
    run = fit_run(model, Measurements(()))
    assert isinstance(run.solution, FieldSolution)
    domain = run.solution.domain
    # Halton's points cover the domain evenly, and so does every other one once they are sorted.
    points = qmc.scale(qmc.Halton(len(domain.bounds), scramble=False).random(2 * SAMPLES), *domain.bounds.T)
    points = points[domain.inside(points.T)]
    points = points[np.argsort(points[:, 0])]
    read = readings_at(run, 0, points)
    return Record("simulated", {}, {}, clouds=tuple(Cloud(s.name, points, read[s.name]) for s in sensors))
