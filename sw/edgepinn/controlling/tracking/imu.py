"""A pendulum's angle from the IMU. Its first swings show the axis, and where it hangs."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edgepinn.board.records import BNO055_PERIOD
from edgepinn.controlling.estimation import Channels, Sensor
from edgepinn.controlling.tracking.feeds import Delivery, Feed, Sample
from edgepinn.errors import DataError
from edgepinn.runtime import Deployment
from edgepinn.sensors.samples import MICROSECOND, ImuSamples
from edgepinn.sensors.setup import Setup
from edgepinn.sensors.swing import FEWEST_SAMPLES, Swing, find_swing

WATCHED = 3
"""Periods, before tracking starts."""
LEAST_SWING = math.radians(2)
"""From side to side. A smaller one does not show its axis."""
LEAST_NOISE = 1e-3  # rad
AGE = BNO055_PERIOD * MICROSECOND / 2
"""A read finds the sensor's latest fusion, which is this old, give or take as much."""


def imu_sensor(deployment: Deployment) -> Sensor:
    """It is on the first of the states that is an angle."""
    for port, row in zip(deployment.states, np.eye(len(deployment.states)), strict=True):
        if port.unit == "rad":
            return Sensor(port.name, port.unit, LEAST_NOISE, tuple(row), wanders=True)
    raise DataError(f"{deployment.name} has no angle for the IMU to measure; give a log of it to replay")


def imu_feed(sensor: Sensor, period: float, setup: Setup, deliveries: Iterator[Delivery]) -> Feed:
    if not setup.imu:
        raise DataError("there is no IMU; check its wiring with `edgepinn selftest`")
    swing, watched = _watch(deliveries, WATCHED * period)
    ageing = np.quantile(np.abs(swing.rates), 0.99) * AGE
    channels = Channels.of([replace(sensor, noise=math.hypot(sensor.noise, ageing))])

    def batches() -> Iterator[list[Sample]]:
        heard = -math.inf
        for delivery in itertools.chain(watched, deliveries):
            stamps, angles = swing.follow(delivery.imu)
            if len(stamps):
                times = ((stamps - setup.origin) * MICROSECOND - AGE).tolist()
                heard = times[-1]
                yield list(map(Sample, times, angles[:, None]))
            if delivery.time - heard > period:
                yield [Sample(delivery.time, np.full(1, np.nan))]

    return Feed(channels, batches(), (f"{sensor.name} {swing.line()}", *swing.warnings), setup.simulated)


def _watch(deliveries: Iterator[Delivery], seconds: float) -> tuple[Swing, list[Delivery]]:
    """The first stretch of that length in both of whose halves it swings."""
    watched: list[Delivery] = []
    for delivery in deliveries:
        if len(delivery.imu):
            watched.append(delivery)
        if not watched or (delivery.imu.stamps[-1:] - watched[0].imu.stamps[0] < seconds / MICROSECOND).all():
            continue
        if len(samples := ImuSamples.join(each.imu for each in watched)) >= FEWEST_SAMPLES:
            swing = find_swing(samples)
            if min(np.ptp(part) for part in np.array_split(swing.angles, 2)) >= LEAST_SWING:
                return swing, watched
            watched = []
    raise DataError(
        f"the IMU never swung by {math.degrees(LEAST_SWING):g} degrees for {seconds:.2g} s, which finding its "
        "axis takes; let the pendulum go, and give it longer"
    )
