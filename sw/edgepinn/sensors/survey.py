"""How a capture went: each sensor's rate and faults, lost sets and skew."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from edgepinn.arrays import Ints
from edgepinn.sensors.messages import NO_SKEW, Block
from edgepinn.sensors.samples import MICROSECOND, CaptureSet, Fault, ImuSamples
from edgepinn.sensors.setup import Setup


@dataclass
class Tally:
    """Of one sensor's samples, or of the sets."""

    count: int = 0
    first: int = 0
    last: int = 0
    faults: Counter[str] = field(default_factory=Counter)

    def add(self, stamps: Ints | list[int], flags: Iterable[int] = ()) -> None:
        if len(stamps):
            self.first = self.first if self.count else int(stamps[0])
            self.last = int(stamps[-1])
            self.count += len(stamps)
        for value, times in Counter(filter(None, flags)).items():
            self.faults.update(dict.fromkeys(Fault(value).names, times))

    @property
    def seconds(self) -> float:
        return (self.last - self.first) * MICROSECOND

    @property
    def rate(self) -> float:
        return (self.count - 1) / self.seconds if self.seconds > 0 else 0.0

    def line(self, noun: str) -> str:
        faults = "".join(f"; {name} {times:,} times" for name, times in self.faults.most_common())
        return (f"{self.count:,} {noun}, {self.rate:.2f} a second" if self.count else f"no {noun}") + faults


class Survey:
    """A camera's faults are counted once for each subpage, and for each set, that is flagged."""

    def __init__(self, setup: Setup, blocks: Iterable[Block] = ()) -> None:
        self.setup = setup
        self.cameras = [Tally() for _ in setup.cameras]
        self.sets, self.imu = Tally(), Tally()
        self.lost = 0
        self.largest_skew: float | None = None  # s
        for block in blocks:
            self.add(block)

    def add(self, block: Block) -> None:
        sets = block.sets
        for index, (tally, subpages) in enumerate(zip(self.cameras, block.subpages, strict=True)):
            tally.add(subpages.stamps, [*subpages.flags.tolist(), *sets["faults"][:, index].tolist()])
        self.imu.add(block.imu.stamps, block.imu.flags.tolist())
        self._add_sets(
            sets["stamp"], int(sets["lost"].sum(dtype=np.int64)), int(sets["skew"].max(initial=NO_SKEW))
        )

    def add_live(self, item: CaptureSet | ImuSamples) -> None:
        if isinstance(item, ImuSamples):
            return self.imu.add(item.stamps, item.flags.tolist())
        for index, tally in enumerate(self.cameras):
            own = [subpage for subpage in item.subpages if subpage.camera == index]
            tally.add([one.stamp for one in own], [*(one.flags for one in own), item.faults[index]])
        return self._add_sets([item.stamp], item.lost, item.skew)

    def _add_sets(self, stamps: Ints | list[int], lost: int, skew: int | None) -> None:
        self.sets.add(stamps)
        self.lost += lost
        if skew is not None and skew != NO_SKEW:
            self.largest_skew = max(self.largest_skew or 0.0, skew * MICROSECOND)

    @property
    def span(self) -> tuple[int, int]:
        """The first stamp and the last."""
        heard = [tally for tally in (self.sets, self.imu, *self.cameras) if tally.count]
        origin = self.setup.origin
        return min((t.first for t in heard), default=origin), max((t.last for t in heard), default=origin)

    @property
    def image_period(self) -> float:
        """In microseconds, of two subpages or of a set if that is longer; 0 until there are two of either."""
        rates = max((tally.rate for tally in self.cameras), default=0.0) / 2, self.sets.rate
        return 1 / min(filter(None, rates), default=np.inf) / MICROSECOND

    def lines(self) -> list[str]:
        first, last = self.span
        skew = "" if self.largest_skew is None else f"; skew up to {self.largest_skew * 1e3:.1f} ms"
        kind = "simulated" if self.setup.simulated else "recorded"
        return [
            f"{(last - first) * MICROSECOND:.1f} s, {kind}: {self.sets.count:,} sets, {self.lost:,} lost{skew}",
            *(f"  camera {index}: {tally.line('subpages')}" for index, tally in enumerate(self.cameras)),
            *[f"  IMU: {self.imu.line('samples')}"] * self.setup.imu,
        ]
