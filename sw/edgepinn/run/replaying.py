"""A log, read as `fit` reads it, as a feed for the estimator."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.estimation import Channels, Sensing
from edgepinn.controlling.tracking.feeds import Feed, Sample
from edgepinn.data import read_fields, read_measurements
from edgepinn.data.measurements import Measurements
from edgepinn.errors import DataError
from edgepinn.model.definition import Model
from edgepinn.runtime import Deployment


def read_log(
    model: Model,
    log: Any,
    columns: Sequence[str] | Mapping[str, str],
    rate: float | str | None,
    held: Collection[str],
) -> Measurements:
    """All of it, whatever stretch of time was fitted. It needs no column for an input that is `held`."""
    time = replace(model.variables[0], lower=-np.inf, upper=np.inf)
    inputs = tuple(each for each in model.inputs if each.name not in held)
    read = read_fields if model.space else read_measurements
    return read(replace(model, variables=(time, *model.variables[1:]), inputs=inputs), [log], columns, rate)


def log_feed(deployment: Deployment, sensing: Sensing, log: Measurements, number: int) -> Feed:
    """Of the record with that number, from 1."""
    if not 1 <= number <= len(log.records):
        raise DataError(f"there is no record {number}; the log has {len(log.records)}, counted from 1")
    record, notes = log.records[number - 1], list(log.notes)
    if len(log.records) > 1:
        notes.append(f"This is record {number} of the log's {len(log.records)}; --record chooses another.")
    if trunk := deployment.trunk:
        if not record.stacks:
            raise DataError(f"{record.label} has no probes or pixels that stay in place; give a log of some")
        channels = Channels.join([sensing.probes(trunk, s.positions, s.name) for s in record.stacks])
        readings = [(stack.times, stack.values) for stack in record.stacks]
    else:
        linear = [sensor for sensor in sensing.sensors if sensor.name in record.readings]
        channels = Channels.of(linear or [sensing.sensor(name) for name in record.readings])
        readings = [(record.readings[s.name].times, record.readings[s.name].values[:, None]) for s in linear]
        unused = record.readings.keys() - {sensor.name for sensor in linear}
        notes += [f"{name} is left out: it was not fitted, or is not linear in the state." for name in unused]
    clocks = [*(when for when, _ in readings), *(series.times for series in record.inputs.values())]
    times = np.unique(np.concatenate(clocks))
    controls = np.full((len(times), len(deployment.controls)), np.nan)
    for place, port in enumerate(deployment.controls):
        if series := record.inputs.get(port.name):
            controls[:, place] = series.values[(np.searchsorted(series.times, times, "right") - 1).clip(0)]
    rows = zip(times.tolist(), _on(times, readings), controls, strict=True)
    samples = [Sample(time, values, held if record.inputs else None) for time, values, held in rows]
    return Feed(channels, [samples], tuple(notes), log.simulated, tuple(record.inputs))


def _on(times: Floats, readings: Sequence[tuple[Floats, Floats]]) -> Floats:
    """Side by side, with NaN where one has no value."""
    parts = [np.full((len(times), values.shape[1]), np.nan) for _, values in readings]
    for part, (when, values) in zip(parts, readings, strict=True):
        part[np.searchsorted(times, when)] = values
    return np.hstack(parts)
