"""What one fit is asked: an equation, its channels and its records."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.measurements import Measurements, Record, Series
from edgepinn.errors import FitError
from edgepinn.fitting.channel import Channel, Spectrum, spectrum
from edgepinn.fitting.drive import Drive, drive_of
from edgepinn.fitting.ode import Ode
from edgepinn.fitting.unknowns import Unknowns

FEWEST_FOR_SPECTRUM = 16


@dataclass(frozen=True, eq=False)
class Task:
    ode: Ode
    channels: tuple[Channel, ...]
    drives: tuple[Drive, ...]
    extents: tuple[tuple[float, float], ...]
    tolerance: float
    """The network's own error, as a share of each field's spread, where the noise does not hide more."""

    @cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.ode.model.unknowns, len(self.drives))

    @property
    def records(self) -> range:
        return range(len(self.drives))

    @property
    def sensors(self) -> list[Channel]:
        return [channel for channel in self.channels if not channel.exact]

    @property
    def samples(self) -> int:
        return sum(len(channel.times) for channel in self.sensors)

    @property
    def duration(self) -> float:
        return sum(end - start for start, end in self.extents)

    @property
    def freedoms(self) -> int:
        """How many numbers the samples have to determine."""
        conditions = sum(len(channel.times) for channel in self.channels if channel.exact)
        return len(self.ode.states) * len(self.drives) + int((~self.unknowns.optional).sum()) - conditions

    @property
    def spare_share(self) -> float:
        """The share of the noise's variance that a fit leaves in the residuals."""
        return max(1 - self.freedoms / max(self.samples, 1), 0.1)

    @cached_property
    def longest(self) -> int:
        """The record with the most samples."""
        return int(np.bincount(np.hstack([channel.record for channel in self.channels])).argmax())

    def times(self, record: int) -> Floats:
        """When anything is known in a record."""
        each = [channel.times[channel.rows_of(record)] for channel in self.channels]
        return each[0] if len(each) == 1 else np.unique(np.hstack(each))

    @cached_property
    def spectra(self) -> list[Spectrum]:
        """Of each sensor, in the record where it has the most samples."""
        found = []
        for channel in self.sensors:
            chosen = (channel.record == np.bincount(channel.record).argmax()) & channel.plausible
            times, values = channel.times[chosen], channel.values[chosen]
            enough = len(times) >= FEWEST_FOR_SPECTRUM and times[-1] > times[0]
            found.append(spectrum(times, values) if enough else Spectrum(0.0, channel.spread))
        return found

    def part(self, record: int, start: float = -math.inf, end: float = math.inf) -> "Task":
        """One record, or a stretch of it, as a task of its own."""
        start, end = max(start, self.extents[record][0]), min(end, self.extents[record][1])
        within = [
            c.select((c.record == record) & (c.times >= start) & (c.times <= end)) for c in self.channels
        ]
        channels = tuple(replace(c, record=np.zeros_like(c.record)) for c in within if len(c.times))
        return Task(self.ode, channels, (self.drives[record],), ((start, end),), self.tolerance)


def task_of(ode: Ode, measurements: Measurements, tolerance: float) -> Task:
    """Samples outside the model's domain are left out."""
    model, variable = ode.model, ode.variable
    records = measurements.records or (Record("", {}, {}),)
    extents = tuple(_extent(ode, record) for record in records)
    channels = _channels(ode, records, extents)
    drives = tuple(
        drive_of(model, record, start) for record, (start, _) in zip(records, extents, strict=True)
    )
    task = Task(ode, channels, drives, extents, tolerance)
    for number, record in enumerate(measurements.records):
        needed = task.sensors if record.readings else channels
        if not any(len(channel.times[channel.rows_of(number)]) for channel in needed):
            raise FitError(f"{record.label} has no sample in the range of {variable.name}; widen --range")
    if not channels or task.samples < task.freedoms:
        raise FitError(
            f"{task.samples} samples cannot determine the {task.freedoms} unknowns and initial values of "
            f"{model.name}; give more data, state initial conditions, or fix unknowns with --set NAME=VALUE"
        )
    if task.samples > 1 and not any(channel.resolution for channel in task.sensors) and model.unknowns:
        names = ", ".join(channel.name for channel in task.sensors)
        raise FitError(
            f"{names} never changes, so it says nothing of the dynamics; check the sensor and the column"
        )
    return task


def _channels(
    ode: Ode, records: Sequence[Record], extents: Sequence[tuple[float, float]]
) -> tuple[Channel, ...]:
    """One for each sensor that was read, and then an exact one for each condition."""
    model, variable = ode.model, ode.variable
    channels = []
    for sensor in model.sensors:
        parts = [_within(r.readings.get(sensor.name), *e) for r, e in zip(records, extents, strict=True)]
        if any(len(part.times) for part in parts):
            record = np.repeat(np.arange(len(parts)), [len(part.times) for part in parts])
            times, values = np.hstack([p.times for p in parts]), np.hstack([p.values for p in parts])
            channels.append(Channel(sensor.name, ode.kernel([sensor.reads]), record, times, values))
    for condition in model.conditions:
        times = np.array([ode.number(condition.at, start) for start, _ in extents])
        if any(not start <= time <= end for time, (start, end) in zip(times, extents, strict=True)):
            raise FitError(
                f"a condition at {variable.name} = {times[0]:g} lies outside the range; widen --range"
            )
        kernel = ode.kernel([condition.residual])
        channels.append(Channel("", kernel, np.arange(len(times)), times, np.zeros(len(times)), exact=True))
    return tuple(channels)


def _extent(ode: Ode, record: Record) -> tuple[float, float]:
    variable = ode.variable
    series = record.readings or record.inputs
    marks = [float(s.times[end]) for s in series.values() if len(s.times) for end in (0, -1)]
    marks += [ode.number(c.at, 0.0) for c in ode.model.conditions if not c.at.has(variable.start)]
    start = variable.lower if math.isfinite(variable.lower) else min(marks, default=0.0)
    end = variable.upper if math.isfinite(variable.upper) else max(marks, default=start)
    if not end > start:
        raise FitError(
            f"{record.label or ode.model.name} covers no stretch of {variable.name}; give a log with several "
            f"samples in the model's range, or the range to solve over: --range {variable.name}=FROM:TO"
        )
    return start, end


def _within(series: Series | None, start: float, end: float) -> Series:
    if series is None:
        return Series(np.empty(0), np.empty(0))
    rows = slice(np.searchsorted(series.times, start), np.searchsorted(series.times, end, side="right"))
    return Series(series.times[rows], series.values[rows])
