"""Samples on their way to the estimator, from a log, a recording or a live board alike."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.board.session import Stream
from edgepinn.controlling.estimation import Channels
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.samples import MICROSECOND, ImuSamples, Subpages


class Sample(NamedTuple):
    time: float
    readings: Floats
    """NaN where a channel has none."""
    controls: Floats | None = None


@dataclass(frozen=True, eq=False)
class Feed:
    channels: Channels
    batches: Iterable[list[Sample]]
    """As they come."""
    notes: tuple[str, ...]
    simulated: bool
    logged: tuple[str, ...] = ()
    """The inputs that its samples carry."""


class Delivery(NamedTuple):
    """What the capture hardware gave at one go."""

    time: float
    """Of its latest stamp, in seconds from the start."""
    imu: ImuSamples
    subpages: tuple[Subpages, ...]
    """For each camera, or for none."""


def live(stream: Stream, seconds: float | None) -> Iterator[Delivery]:
    cameras, nothing = range(len(stream.setup.cameras)), ImuSamples.join([])
    for item in stream:
        if isinstance(item, ImuSamples):
            stamp, imu, subpages = int(item.stamps.max(initial=stream.setup.origin)), item, []
        else:
            stamp, imu = item.stamp, nothing
            subpages = [Subpages.stack([each for each in item.subpages if each.camera == n]) for n in cameras]
        yield Delivery(time := (stamp - stream.setup.origin) * MICROSECOND, imu, tuple(subpages))
        if time >= (seconds or math.inf):
            return


def recorded(recording: Recording) -> Iterator[Delivery]:
    for block in recording.blocks():
        stamps = np.concatenate([block.imu.stamps, block.sets["stamp"], *(s.stamps for s in block.subpages)])
        if len(stamps):
            yield Delivery(float(recording.seconds(stamps).max()), block.imu, block.subpages)
