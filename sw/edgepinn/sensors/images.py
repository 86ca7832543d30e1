"""One camera's stream of subpages as temperatures, and as whole images."""

from typing import NamedTuple

import numpy as np

from edgepinn.arrays import Ints, Mask
from edgepinn.errors import DataError
from edgepinn.sensors import amg8833
from edgepinn.sensors.mlx90640 import Mlx90640, is_chess, subpage_rate
from edgepinn.sensors.samples import MICROSECOND, Kelvin, Subpages
from edgepinn.sensors.setup import Camera, check_surface


class _Half(NamedTuple):
    stamp: int
    number: int
    control: int
    kelvin: Kelvin


class Imager:
    """Converts for either kind of camera. Raises a `DataError` if the calibration is missing or damaged."""

    def __init__(self, camera: Camera, emissivity: float, reflected: float | None = None) -> None:
        check_surface(emissivity, reflected)
        self.emissivity, self.reflected = emissivity, reflected
        self._waiting: _Half | None = None
        if camera.absent:
            raise DataError("it did not answer when the recording began, so it has no calibration")
        self._mlx90640 = None if camera.eeprom is None else Mlx90640(camera.eeprom)

    def convert(self, subpages: Subpages) -> tuple[Mask, Kelvin]:
        """Which subpages hold a measurement, and the temperatures of those, with NaN for the pixels they lack."""
        kelvin = (self._mlx90640 or amg8833).convert(subpages, self.emissivity, self.reflected)
        kept = np.asarray(~np.isnan(kelvin).all(axis=(1, 2)))
        return kept, kelvin if kept.all() else kelvin[kept]

    def images(self, subpages: Subpages) -> tuple[Ints, Kelvin]:
        """Whole images, each from two successive subpages and stamped midway, with bad pixels filled in.

        A subpage left over waits for the next call. One whose partner was lost is dropped: no image is half stale.
        """
        kept, kelvin = self.convert(subpages)
        if self._mlx90640 is None:
            return subpages.stamps[kept], kelvin
        stamps: list[int] = []
        images = np.empty((len(kelvin) // 2 + 1, *kelvin.shape[1:]), np.float32)
        columns = (column[kept].tolist() for column in (subpages.stamps, subpages.numbers, subpages.controls))
        for stamp, number, control, half in zip(*columns, kelvin, strict=True):
            earlier, self._waiting = self._waiting, _Half(stamp, number, control, half)
            if earlier and earlier.number != number and is_chess(earlier.control) == is_chess(control):
                periods = (stamp - earlier.stamp) * MICROSECOND * subpage_rate(control)
                if 0 <= periods < 2:
                    np.fmax(earlier.kelvin, half, out=images[len(stamps)])
                    stamps.append((earlier.stamp + stamp) // 2)
                    self._waiting = None
        return np.array(stamps, np.int64), _fill(images[: len(stamps)], self._mlx90640.bad)


def _fill(images: Kelvin, bad: Mask) -> Kelvin:
    """Give each bad pixel the mean of its good neighbours, in opposite pairs where it has any, to keep slopes."""
    good = np.pad(~bad, 1)
    for row, column in np.argwhere(bad).tolist():
        around = good[row : row + 3, column : column + 3]
        paired = around & around[::-1, ::-1]
        rows, columns = np.nonzero(paired if paired.any() else around)
        if len(rows):
            images[:, row, column] = images[:, rows + row - 1, columns + column - 1].mean(axis=1)
    return images
