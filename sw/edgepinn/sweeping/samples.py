"""Holding samples out, choosing some of the rest, and adding noise: alike for series, stacks and clouds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.data.measurements import Cloud, Record, Series, Stack
from edgepinn.errors import SweepError

Part = Series | Stack | Cloud
"""One sensor's samples in one record. Its rows are samples, or for a stack frames."""

HOLD_OUTS = ("gaps", "scattered", "end")
GAPS = 5


def parts_of(record: Record) -> Iterator[tuple[str, Part]]:
    yield from record.readings.items()
    yield from ((stack.name, stack) for stack in record.stacks)
    yield from ((cloud.name, cloud) for cloud in record.clouds)


def changed(record: Record, change: Callable[[str, Part], Part]) -> Record:
    """The inputs stay whole."""
    parts = [(name, change(name, part)) for name, part in parts_of(record)]
    return replace(
        record,
        readings={name: part for name, part in parts if isinstance(part, Series)},
        stacks=tuple(part for _, part in parts if isinstance(part, Stack)),
        clouds=tuple(part for _, part in parts if isinstance(part, Cloud)),
    )


def times_of(part: Part) -> Floats:
    """Or the first variable, where a model has no time."""
    return part.coordinates[:, 0] if isinstance(part, Cloud) else part.times


def taken(part: Any, rows: Ints | Mask) -> Any:
    if isinstance(part, Series):
        return Series(part.times[rows], part.values[rows])
    if isinstance(part, Cloud):
        return Cloud(part.name, part.coordinates[rows], part.values[rows])
    share = (part.counts[rows] - 1).sum() / max((part.counts - 1).sum(), 1)
    return replace(
        part,
        times=part.times[rows],
        counts=part.counts[rows],
        values=part.values[rows],
        scatter=share * part.scatter,
    )


def cloud_of(name: str, part: Part) -> Cloud:
    if isinstance(part, Series):
        return Cloud(name, part.times[:, None], part.values)
    if isinstance(part, Cloud):
        return part
    frames, sites = np.indices(part.values.shape).reshape(2, -1)
    return Cloud(name, np.column_stack([part.times[frames], part.positions[sites]]), part.values.ravel())


def held_times(record: Record, hold_out: str, share: float) -> Floats:
    """A share of the record's times, at which every sensor is held out."""
    times = np.unique(np.hstack([times_of(part) for _, part in parts_of(record)]))
    if len(times) < 3:
        raise SweepError(f"{record.label} has too few samples to hold any out; give more, or widen --range")
    count = min(max(round(share * len(times)), 1), len(times) - 2)
    stretches, held = min(count, GAPS) if hold_out == "gaps" else count, np.arange(count)
    before = 1.0 if hold_out == "end" else (held * stretches // count + 0.5) / stretches
    return times[held + np.ceil(before * (len(times) - count - (hold_out != "end"))).astype(int)]


def chosen(name: str, part: Part, points: int, spacing: str, random: np.random.Generator) -> Part:
    """Of a stack, even and first points come in whole frames, and random ones from anywhere."""
    if points > part.values.size:
        raise SweepError(f"{name} has {part.values.size:,} samples to train on; give fewer --points")
    if isinstance(part, Stack) and spacing == "random":
        part = cloud_of(name, part)
    order = np.argsort(times_of(part), kind="stable")
    count = max(round(points * len(order) / part.values.size), 1)
    if spacing == "random":
        return taken(part, order[np.sort(random.choice(len(order), count, replace=False))])
    last = count - 1 if spacing == "first" else len(order) - 1
    return taken(part, order[np.linspace(0, last, count).round().astype(int)])


def noisy(part: Part, deviation: float, random: np.random.Generator) -> Part:
    """A stack's row may be the mean of several frames, each of which gets the noise."""
    added = random.normal(0, deviation, part.values.shape)
    if not isinstance(part, Stack):
        return replace(part, values=part.values + added)
    return replace(
        part,
        values=part.values + added / np.sqrt(part.counts / part.hold).clip(1)[:, None],
        noise=np.hypot(part.noise, deviation),
        scatter=part.scatter + deviation**2 * (part.counts - part.hold).clip(0).sum(),
    )
