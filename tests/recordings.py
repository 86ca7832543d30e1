"""Simulated recordings of a known scene and swing, written without a board."""

import numpy as np

from edgepinn.sensors.mlx90640 import control_word
from edgepinn.sensors.samples import CaptureSet, Fault, ImuSamples, Subpage
from edgepinn.sensors.setup import Camera, Setup
from edgepinn.sensors.writer import RecordingWriter
from edgepinn.sim.cameras import SimulatedCamera, apparent
from edgepinn.sim.imu import swing_registers

ORIGIN = 2**33  # beyond 32 bits
EMISSIVITY = 0.95
LAG = 700  # microseconds from each camera to the next


def spot(times, camera=0):
    """A warm spot that spreads with a diffusivity of 1 pixel^2/s, in kelvin."""
    rows, columns = np.mgrid[:24, :32]
    spread = 4 * (np.reshape(times, (-1, 1, 1)) + 6)
    return 300 + 1000 / spread * np.exp(-((columns - 13 - 2 * camera) ** 2 + (rows - 11) ** 2) / spread)


def small_swing(times):
    return 0.3 * np.sin(5 * times), 1.5 * np.cos(5 * times)


def capture(seconds, cameras=2, rate=8, swing=small_swing, dead=(), noise=1.0, emissivity=EMISSIVITY):
    """A `Setup`, and a list of each image period's set and IMU samples."""
    sensors = [SimulatedCamera(seed) for seed in range(cameras)]
    described = tuple(Camera("mlx90640", None if i in dead else one.eeprom) for i, one in enumerate(sensors))
    setup = Setup(described, swing is not None, True, emissivity, origin=ORIGIN, settings={"rate": rate})
    period, control, rng = round(1e6 / rate), control_word(rate), np.random.default_rng(0)
    faults = tuple(Fault.NACK if index in dead else Fault.NONE for index in range(cameras))
    items = []
    for sequence in range(round(seconds * rate / 2)):
        start, end, subpages = 2 * period * sequence, 2 * period * (sequence + 1), []
        for index in (index for index in range(cameras) if index not in dead):
            stamps = start + LAG * index + np.array([0, period], np.int64)
            words = sensors[index].words(
                apparent(spot(stamps / 1e6, index), EMISSIVITY), [0, 1], control, noise
            )
            subpages += [
                Subpage(index, ORIGIN + int(stamps[n]), 30, Fault.NONE, n, control, words[n]) for n in (0, 1)
            ]
        items.append(CaptureSet(sequence, ORIGIN + end, 0, faults, tuple(subpages)))
        if swing:
            stamps = np.arange(-(-start // 10_000) * 10_000, end, 10_000, dtype=np.int64)
            registers = swing_registers(*swing(stamps / 1e6), (0.3, -0.5, 0.7, 0.4), rng)
            items.append(ImuSamples(ORIGIN + stamps, np.zeros(len(stamps), np.uint16), registers))
    return setup, items


def write(path, setup, items):
    with RecordingWriter(path, setup) as writer:
        for item in items:
            writer.write(item)
    return path
