"""Running the estimator over a feed, and the account of what it found."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TextIO

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.controlling.estimation import Estimate, Estimator, Sensing
from edgepinn.controlling.goal import amount
from edgepinn.controlling.tracking.feeds import Feed, Sample
from edgepinn.controlling.tracking.table import Table
from edgepinn.errors import DataError
from edgepinn.progress import Progress
from edgepinn.runtime.deployment import Deployment, Evaluation

LOG_MARK = "edgepinn tracking log"
BLOCK = 256
"""The most samples that are forecast together."""
KEPT_BLOCKS = 20_000
LISTED_ALARMS = 5


@dataclass(frozen=True)
class Alarm:
    """One spell of it. Spells less than a period apart are one."""

    start: float
    end: float
    cause: str
    """At its start."""


@dataclass(frozen=True, eq=False)
class Tracked:
    name: str
    columns: Mapping[str, Floats]
    """By name, a row for each sample. Of a live run of hours, only the last part."""
    ahead: float
    samples: int
    spikes: int
    alarms: tuple[Alarm, ...]
    last: str
    notes: tuple[str, ...]
    simulated: bool

    def lines(self) -> Iterator[str]:
        yield (
            f"Tracked {self.name} through {self.samples:,} {'simulated ' * self.simulated}samples, forecasting "
            f"{self.ahead:.3g} s ahead; readings left out as spikes: {self.spikes:,}"
        )
        yield from self.notes
        yield self.last
        if not self.alarms:
            yield "The alarm stayed quiet."
        for alarm in self.alarms[:LISTED_ALARMS]:
            yield f"ALARM from {alarm.start:.2f} s to {alarm.end:.2f} s: {alarm.cause}"
        if len(self.alarms) > LISTED_ALARMS:
            yield f"ALARM at {len(self.alarms) - LISTED_ALARMS:,} later times too"


class Tracker:
    """`held` gives some of the inputs. Those that neither it nor the feed gives are estimated."""

    def __init__(
        self,
        deployment: Deployment,
        sensing: Sensing,
        feed: Feed,
        held: Mapping[str, float],
        evaluate: Evaluation | None,
    ) -> None:
        self._name, self._feed, self._period = deployment.name, feed, sensing.period
        self._unknown = [port.name for port in deployment.controls if port.name not in (*held, *feed.logged)]
        self._held = np.array([held.get(port.name, np.nan) for port in deployment.controls])
        self._estimator = Estimator(deployment, sensing, feed.channels, evaluate, self._unknown)
        self._table = Table(deployment, self._unknown)
        self._alarms: list[Alarm] = []
        self._first = -math.inf

    def run(self, ahead: float, file: TextIO | None, progress: Progress) -> Tracked:
        """Until the feed ends, or Ctrl-C. Each row also goes to `file` as it is made."""
        blocks: deque[Floats] = deque(maxlen=KEPT_BLOCKS)
        names, samples, spikes = [name for name, _ in self._table.columns], 0, 0
        if file:
            titles = (f"{name} ({unit})".removesuffix(" (1)") for name, unit in self._table.columns)
            about = f"# {LOG_MARK}{', simulated' * self._feed.simulated}; ahead is {ahead:.9g} s"
            print(about, ",".join(titles), sep="\n", file=file)
        with suppress(KeyboardInterrupt):
            for block in self._blocks():
                estimates = [self._take(sample) for sample in block]
                alarms = [self._sounds(estimate) for estimate in estimates]
                blocks.append(self._table.rows(estimates, self._estimator.forecast(estimates, ahead), alarms))
                samples, spikes = samples + len(block), estimates[-1].belief.spikes
                if file:
                    np.savetxt(file, blocks[-1], ["%.6f", *["%.8g"] * (len(names) - 1)], ",")
                alarm = f"ALARM: {self._alarms[-1].cause}. " if alarms[-1] else ""
                progress(alarm + self._describe(blocks[-1][-1], ahead))
        if not blocks:
            raise DataError("no sample came, so there is nothing to track; give it longer")
        notes = [f"The input {name} is estimated; --input {name}=VALUE holds it." for name in self._unknown]
        return Tracked(
            self._name,
            dict(zip(names, np.vstack(blocks).T, strict=True)),
            ahead,
            samples,
            spikes,
            tuple(self._alarms),
            self._describe(blocks[-1][-1], ahead),
            (*self._feed.notes, *notes),
            self._feed.simulated,
        )

    def _blocks(self) -> Iterator[list[Sample]]:
        for batch in self._feed.batches:
            yield from (batch[start : start + BLOCK] for start in range(0, len(batch), BLOCK))

    def _take(self, sample: Sample) -> Estimate:
        if self._first == -math.inf:
            self._first = sample.time
            self._estimator.hold(sample.time, self._held)
        if sample.controls is not None:
            self._estimator.hold(sample.time, sample.controls)
        self._estimator.observe(sample.time, sample.readings)
        return self._estimator.estimate()

    def _sounds(self, estimate: Estimate) -> bool:
        silent = estimate.time - max(estimate.belief.read, self._first) > self._period
        if not (
            cause := "no reading has come for a period"
            if silent and not self._feed.logged
            else estimate.alarm
        ):
            return False
        if self._alarms and estimate.time - self._alarms[-1].end <= self._period:
            self._alarms[-1] = replace(self._alarms[-1], end=estimate.time)
        else:
            self._alarms.append(Alarm(estimate.time, estimate.time, cause))
        return True

    def _describe(self, row: Floats, ahead: float) -> str:
        values = dict(zip((name for name, _ in self._table.columns), row.tolist(), strict=True))

        def banded(name: str, unit: str) -> str:
            return f"{values[name]:.5g} +- {amount(values[name + '_high'] - values[name], unit, 2)}"

        now, later = (
            ", ".join(f"{name} = {banded(name + when, unit)}" for name, unit in self._table.quantities)
            for when in ("", "_ahead")
        )
        return f"At {values['t']:.2f} s: {now}; {ahead:.3g} s later: {later}"
