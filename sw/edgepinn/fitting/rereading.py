"""A poor fit, tried again with the columns that state no unit read in another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgepinn.data.measurements import ColumnReading, Measurements, Record, Series
from edgepinn.errors import DataError, FitError
from edgepinn.fitting.task import Task, task_of
from edgepinn.progress import Progress

# What a column with no stated unit may really be in, and its worth in SI.
MISTAKEN_UNITS = {
    "s": [("ms", 1e-3), ("us", 1e-6), ("min", 60.0)],
    "rad": [("deg", np.pi / 180)],
    "rad/s": [("deg/s", np.pi / 180)],
}
MOST_SAMPLES_TO_REREAD = 200_000


def question_units(
    as_read: Task,
    measurements: Measurements,
    misfit: float,
    misfit_of: Callable[[Task], float],
    progress: Progress,
) -> None:
    """Ask for the unit of a column that was taken as SI, if the model fits far better in another.

    `misfit` is that of the task as it was read, and `misfit_of` fits another task.
    """
    ode, samples = as_read.ode, as_read.samples
    if samples > MOST_SAMPLES_TO_REREAD:
        return
    assumed = [column for column in measurements.columns if column.unit_from == "assumed"]
    for si_unit, others in MISTAKEN_UNITS.items():
        columns = list({column.name: column for column in assumed if column.unit == si_unit}.values())
        for unit, scale in others if columns else ():
            progress(f"checking whether {columns[0].name} is in {unit}")
            records = tuple(
                _rescaled(record, columns, ode.variable.name, scale) for record in measurements.records
            )
            try:
                task = task_of(ode, replace(measurements, records=records), as_read.tolerance)
                better = task.samples >= samples and misfit_of(task) < misfit / 2
            except FitError:
                continue
            if better:
                flags, firm = (
                    " ".join(f"--column {c.name}={c.column}:{u}" for c in columns) for u in (unit, si_unit)
                )
                raise DataError(
                    f"{columns[0].source}: {', '.join(c.name for c in columns)} has no unit, and {ode.model.name} fits "
                    f"it in {unit} but not in {si_unit}; say which it is with {flags} or {firm}"
                )


def _rescaled(record: Record, columns: list[ColumnReading], time: str, scale: float) -> Record:
    scales = {column.name: scale for column in columns}
    readings, inputs = (
        {
            name: Series(s.times * scales.get(time, 1.0), s.values * scales.get(name, 1.0))
            for name, s in group.items()
        }
        for group in (record.readings, record.inputs)
    )
    return Record(record.label, readings, inputs)
