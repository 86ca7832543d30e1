"""A model with the samples to train it on, and the others to judge it by."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from edgepinn.data.measurements import Cloud, Measurements, Record, Series
from edgepinn.errors import ModelError, SweepError
from edgepinn.fitting.channel import Channel
from edgepinn.fitting.kernel import Kernel
from edgepinn.fitting.pde.task import domain_of
from edgepinn.model import configure
from edgepinn.model.definition import Model
from edgepinn.model.units import to_si
from edgepinn.sweeping import samples
from edgepinn.sweeping.grid import Fitting
from edgepinn.sweeping.samples import HOLD_OUTS, Part, changed, parts_of, taken, times_of

SHARE = 0.2
MOST_TESTED = 50_000
"""Of each sensor in each record; more are thinned at random."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Plain data, so that a worker needs no file."""

    name: str
    source: str
    units: dict[str, str]
    """Of the model's sensors."""
    anchored: bool
    """A condition holds at each record's first sample, which therefore is always trained on."""
    pool: Measurements
    tested: tuple[tuple[Cloud, ...], ...]
    """For each record."""
    judged_on: str

    @cached_property
    def digest(self) -> str:
        """Of all that a result depends on, which the names of files are not."""
        return _digest([replace(self, pool=Measurements(())), *self.pool.records])

    def training(self, fitting: Fitting) -> Measurements:
        """The seed alone decides the draw, so that methods and models get the same samples."""
        for_points, for_noise = np.random.default_rng(fitting.seed).spawn(2)

        def drawn(name: str, whole: Part) -> Part:
            part = whole
            if fitting.points and fitting.spacing:
                part = samples.chosen(name, whole, fitting.points, fitting.spacing, for_points)
                if self.anchored:
                    part = taken(whole, np.r_[0, np.searchsorted(times_of(whole), times_of(part)[1:])])
            deviation = self._deviation(fitting.noise, name, whole)
            return samples.noisy(part, deviation, for_noise) if deviation else part

        return replace(self.pool, records=tuple(changed(record, drawn) for record in self.pool.records))

    def check(self, noises: Iterable[float | str]) -> None:
        for noise, record in product(noises, self.pool.records):
            for name, part in parts_of(record):
                self._deviation(noise, name, part)

    def _deviation(self, noise: float | str, name: str, part: Part) -> float:
        text, unit = str(noise), self.units[name]
        try:
            if text.endswith("%"):
                size = to_si(text, "1") * float(part.values.std())
            else:  # A difference, so that 2degC is 2 K.
                size = to_si(text, unit) - to_si("0" + text.lstrip("0123456789."), unit)
        except ModelError as failure:
            raise SweepError(f"--noise {noise}, for {name}: {failure}") from None
        if not size < 1e100:
            raise SweepError(f"--noise {noise} is too large; give a standard deviation, as 0.1 or 5%")
        return size


def held_out(model: Model, data: Measurements, hold_out: str | None, share: float | None) -> Problem:
    """By default a field has single times held out: with a source or an edge unknown, it cannot bridge a gap."""
    hold_out = hold_out or ("gaps" if len(model.variables) == 1 else "scattered")
    share = SHARE if share is None else share
    if hold_out not in HOLD_OUTS:
        raise SweepError(f"--hold-out {hold_out}: choose from {', '.join(HOLD_OUTS)}")
    if not 0 < share < 1:
        raise SweepError(f"--share {share}: give the share to hold out, between 0 and 1, as 0.2")
    model = _spanning(model, data)
    pools, tests = zip(*(_split(_within(model, each), hold_out, share) for each in data.records), strict=True)
    return _problem(model, replace(data, records=pools), tests, f"held-out samples ({hold_out})")


def against_truth(model: Model, data: Measurements, truth: Measurements) -> Problem:
    if len(truth.records) != len(data.records):
        raise SweepError(
            f"the data has {len(data.records)} records and the truth {len(truth.records)}; give one for each"
        )
    read = {name for record in truth.records for name, _ in parts_of(record)}
    clouds = [cloud for record in data.records for cloud in record.clouds]
    for name in sorted(read - {sensor.name for sensor in model.sensors}):
        raise SweepError(f"{model.name} has no sensor {name}, which the simulated model has; name them alike")
    if {cloud.coordinates.shape[1] for cloud in clouds} - {len(model.variables)} or (
        data.records[0].readings and len(model.variables) > 1
    ):
        raise SweepError(f"{model.name} has other variables than the simulated model; sweep it apart")
    if _digest(data.records) == _digest(truth.records):
        raise SweepError("the truth is the data itself, which proves nothing; leave out --truth")
    model = _spanning(model, data)
    pools, tests = (tuple(_within(model, record) for record in each.records) for each in (data, truth))
    return _problem(model, replace(data, records=pools), tests, "the truth")


def _spanning(model: Model, data: Measurements) -> Model:
    """A field is known only within its domain, which must not shrink with the samples that are drawn."""
    if len(model.variables) == 1:
        return model
    ends = zip(model.variables, domain_of(model, data.records[0]).bounds.tolist(), strict=True)
    return configure(model, ranges={variable.name: tuple(bounds) for variable, bounds in ends})


def _within(model: Model, record: Record) -> Record:
    first = model.variables[0]
    return changed(
        record, lambda _, part: taken(part, (times_of(part) >= first.lower) & (times_of(part) <= first.upper))
    )


def _split(record: Record, hold_out: str, share: float) -> tuple[Record, Record]:
    held = samples.held_times(record, hold_out, share)

    def tested(name: str, part: Part) -> Part:
        rows = np.isin(times_of(part), held)
        if isinstance(part, Series) and rows.any():  # One spike would hide every difference between the fits.
            rows &= Channel(
                name, Kernel([], [], []), np.zeros(len(rows), int), part.times, part.values
            ).plausible
        return taken(part, rows)

    return changed(record, lambda _, part: taken(part, ~np.isin(times_of(part), held))), changed(
        record, tested
    )


def _problem(model: Model, pool: Measurements, tests: tuple[Record, ...], judged_on: str) -> Problem:
    tested = tuple(
        tuple(_thinned(samples.cloud_of(name, part)) for name, part in parts_of(record) if part.values.size)
        for record in tests
    )
    if not any(tested):
        raise SweepError(f"no sample to judge by lies in the range of {model.name}; widen --range")
    first = model.variables[0]
    anchored = np.isinf(first.lower) and any(condition.at.has(first.start) for condition in model.conditions)
    units = {sensor.name: sensor.unit for sensor in model.sensors}
    return Problem(model.name, model.source, units, bool(anchored), pool, tested, judged_on)


def _thinned(cloud: Cloud) -> Cloud:
    if len(cloud.values) <= MOST_TESTED:
        return cloud
    return taken(
        cloud, np.sort(np.random.default_rng(0).choice(len(cloud.values), MOST_TESTED, replace=False))
    )


def _digest(items: Iterable[Problem | Record]) -> str:
    content = [asdict(item) | {"label": ""} for item in items]
    text = json.dumps(content, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()
