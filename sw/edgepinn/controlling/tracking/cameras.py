"""An operator's field from the cameras' own pixels, each of which is a linear reading of the modes."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.controlling.estimation import Channels
from edgepinn.controlling.tracking.feeds import Delivery, Feed, Sample
from edgepinn.errors import DataError, RunError
from edgepinn.runtime.files import read_document, write_document
from edgepinn.sensors.images import Imager
from edgepinn.sensors.samples import MICROSECOND
from edgepinn.sensors.setup import Setup

SIGHT_FILE = "sight.json"
BIN = 0.5
"""Seconds of subpages that are averaged into one sample."""
SETTLING = 0.25
"""Seconds that a bin waits for the last of them."""


@dataclass(frozen=True, eq=False)
class Sight:
    """What one calibrated camera reads, in K, at the pixels that lie wholly on the block."""

    shape: tuple[int, ...]
    """Of its pictures."""
    pixels: Ints
    channels: Channels
    emissivity: float | None
    """What it was calibrated with, unless that was the recording's own."""

    def __post_init__(self) -> None:
        matrix, offset, noise = self.channels.matrix, self.channels.offset, self.channels.noise
        if not (matrix.ndim == 2 and self.pixels.shape == offset.shape == noise.shape == matrix.shape[:1]):
            raise ValueError("each pixel needs a row, an offset and a noise")
        if not ((self.pixels >= 0) & (self.pixels < math.prod(self.shape)) & (noise > 0)).all():
            raise ValueError("a pixel lies outside the picture, or has no noise")


def save_sights(sights: Mapping[int, Sight], folder: Path) -> None:
    content = {
        str(number): {"shape": sight.shape, "pixels": sight.pixels.tolist(), "emissivity": sight.emissivity}
        | {name: getattr(sight.channels, name).tolist() for name in ("matrix", "offset", "noise")}
        for number, sight in sights.items()
    }
    write_document(folder / SIGHT_FILE, content)


def load_sights(folder: Path) -> dict[int, Sight]:
    if not (folder / SIGHT_FILE).exists():
        raise RunError(
            f"{folder} does not know where the cameras look; on a workstation, track once with --calibration "
            "FILE.json, as from the recording that it was fitted to"
        )
    return read_document(folder / SIGHT_FILE, _parse, "track --calibration FILE.json")


def _parse(content: Any) -> dict[int, Sight]:
    sights = {}
    for number, each in content.items():
        matrix, offset, noise = (np.array(each[name], np.float64) for name in ("matrix", "offset", "noise"))
        channels = Channels(matrix, offset, noise, np.zeros(len(noise), np.bool_))
        shape, pixels = tuple(map(int, each["shape"])), np.array(each["pixels"], np.int64)
        sights[int(number)] = Sight(shape, pixels, channels, each["emissivity"] and float(each["emissivity"]))
    return sights


def camera_feed(sights: Mapping[int, Sight], setup: Setup, deliveries: Iterator[Delivery]) -> Feed:
    if setup.emissivity is None:
        raise DataError(
            "temperatures depend on the surface; give the --emissivity that it was calibrated with"
        )
    imagers = {}
    for number, camera in enumerate(setup.cameras):
        with suppress(DataError):
            imagers[number] = Imager(camera, setup.emissivity, setup.reflected)
    if not (used := [number for number in sights if number in imagers]):
        raise DataError("none of the calibrated cameras answers; check them with `edgepinn selftest`")
    if odd := [number for number in used if setup.cameras[number].shape != sights[number].shape]:
        raise DataError(f"camera {odd[0]}'s pictures are not the calibrated size; calibrate these cameras")
    channels = Channels.join([sights[number].channels for number in used])
    ends = np.cumsum([0, *(len(sights[number].pixels) for number in used)])
    bins = _Bins(int(ends[-1]))

    def batches() -> Iterator[list[Sample]]:
        for delivery in deliveries:
            for place, number in enumerate(used):
                if delivery.subpages and len(subpages := delivery.subpages[number]):
                    kept, kelvin = imagers[number].convert(subpages)
                    times = (subpages.stamps[kept] - setup.origin) * MICROSECOND
                    rows, columns = np.divmod(sights[number].pixels, kelvin.shape[2])
                    bins.add(times, kelvin[:, rows, columns], slice(ends[place], ends[place + 1]))
            bins.touch(delivery.time)
            yield bins.take(delivery.time - SETTLING)
        yield bins.take(math.inf)

    note = f"{len(channels.noise):,} pixels of camera{'s' * (len(used) > 1)} {', '.join(map(str, used))} see the field"
    absent = [
        f"Camera {number} is calibrated, but does not answer." for number in sights if number not in used
    ]
    return Feed(channels, batches(), (note, *absent), setup.simulated)


class _Bins:
    """For each bin and channel: the count, and the sums of the readings and of their times."""

    def __init__(self, channels: int) -> None:
        self._channels = channels
        self._sums: dict[int, Floats] = {}

    def touch(self, time: float) -> Floats:
        """A bin that stays empty still gives a sample, so that silence is seen."""
        return self._sums.setdefault(math.floor(time / BIN), np.zeros((3, self._channels)))

    def add(self, times: Floats, readings: np.ndarray, channels: slice) -> None:
        for time, values in zip(times.tolist(), readings, strict=True):
            read = np.isfinite(values)
            self.touch(time)[:, channels] += [read, np.where(read, values, 0.0), read * time]

    def take(self, until: float) -> list[Sample]:
        samples = []
        for number in sorted(number for number in self._sums if (number + 1) * BIN <= until):
            counts, sums, times = self._sums.pop(number)
            time = times.sum() / counts.sum() if counts.any() else (number + 0.5) * BIN
            samples.append(Sample(float(time), sums / np.where(counts > 0, counts, np.nan)))
        return samples
