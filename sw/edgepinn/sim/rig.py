"""A simulated rig like the dissertation's: five cameras around a heated block, two of them faulty."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.interpolate import BSpline, RegularGridInterpolator, make_interp_spline

from edgepinn.arrays import Floats
from edgepinn.sim.block import HeatedBlock
from edgepinn.sim.cameras import ROOM
from edgepinn.sim.rig_optics import COLUMNS, ROWS, Optics

ANGLES = (49.0, 71.5, 90.0, 114.0, 144.0)  # degrees above the block's plane
FIELDS_OF_VIEW = {"narrow": (55.0, 35.0), "wide": (110.0, 75.0)}  # degrees
_GLOW = 0.01  # The table around the block takes this share of its mean rise.
_KNOTS = 120  # in time, after each switching of the heater


@dataclass(frozen=True)
class RigCamera:
    optics: Optics
    gains: Floats
    """(24, 32). The camera reads ROOM + gains (T - ROOM) + offsets."""
    offsets: Floats
    fault: Literal["dead", "low"] | None = None
    """A low camera is also rotated."""


@dataclass(frozen=True)
class Rig:
    block: HeatedBlock
    thickness: float
    index: float
    """The paint's refractive index."""
    heating: tuple[float, float]
    """When the heater comes on and goes off, in s."""
    seconds: float
    cameras: tuple[RigCamera, ...]

    @property
    def size(self) -> tuple[float, float]:
        return self.block.columns * self.block.cell, self.block.rows * self.block.cell

    def truth(self, times: Floats, x: Floats, y: Floats) -> Floats:
        """(times, y, x), in K."""
        centres = [(np.arange(n) + 0.5) * self.block.cell for n in (self.block.rows, self.block.columns)]
        field = RegularGridInterpolator(
            centres, self._fields.transpose(1, 2, 0), bounds_error=False, fill_value=None
        )
        at_knots = field(tuple(np.meshgrid(y, x, indexing="ij"))).transpose(2, 0, 1)
        return make_interp_spline(self._knots, at_knots, k=1)(times)

    def readings(self, camera: int, times: Floats) -> Floats:
        """(times, 24, 32), in K and without noise, from a camera that is given the paint's head-on emissivity."""
        return self._readings[camera](times)

    @cached_property
    def _knots(self) -> Floats:
        """They crowd where the heater has just been switched, and run on for clocks that are ahead."""
        (on, off), crowded = self.heating, np.linspace(0, 1, _KNOTS) ** 2.5
        end = max(off, self.seconds) + 30
        return np.unique(np.r_[on - 60, on + (off - on) * crowded[:-1], off + (end - off) * crowded])

    @cached_property
    def _fields(self) -> Floats:
        on, off = self.heating
        return ROOM + self.block.rises(self._knots - on) - self.block.rises(self._knots - off)

    @cached_property
    def _readings(self) -> list[BSpline]:
        radiance = self._fields**4 - ROOM**4
        surround, splines = _GLOW * radiance.mean(axis=(1, 2)), []
        for camera in self.cameras:
            seen = camera.optics.render(radiance, surround, self.block.cell, self.thickness, self.index)
            read = ROOM + camera.gains * ((seen + ROOM**4) ** 0.25 - ROOM) + camera.offsets
            splines.append(make_interp_spline(self._knots, read, k=1))
        return splines


def random_rig(seed: int, seconds: float = 300.0) -> Rig:
    """The block, its heater, the lens, each camera's mounting and errors, and the faults all follow the seed."""
    random = np.random.default_rng(seed)
    block = _random_block(random, seconds)
    cameras = _mounted(random, block, *random.choice(len(ANGLES), 2, replace=False))
    heating = seconds * random.uniform(0.08, 0.15), seconds * random.uniform(0.6, 0.75)
    return Rig(block, random.uniform(1e-3, 3e-3), random.uniform(1.4, 1.7), heating, seconds, cameras)


def example_rig(seconds: float = 300.0) -> Rig:
    """Steel of 80 x 60 x 3 mm, with the dissertation's faults: the camera at 90 degrees is dead, and the next low."""
    block = HeatedBlock(96, 72, 80e-3 / 96, 1.5e-5, 40.0, (0.0, 80e-3 / 96), (10e-3, 30e-3))
    cameras = _mounted(np.random.default_rng(1), block, dead=2, low=3)
    return Rig(block, 3e-3, 1.5, (0.1 * seconds, 0.7 * seconds), seconds, cameras)


def _mounted(random: np.random.Generator, block: HeatedBlock, dead: int, low: int) -> tuple[RigCamera, ...]:
    size = np.array([block.columns, block.rows]) * block.cell
    across, down = np.radians(FIELDS_OF_VIEW[random.choice(list(FIELDS_OF_VIEW))]) / (COLUMNS, ROWS)
    # The datasheet's angles make a pixel wider than tall, although it is square on the chip.
    steps, mirrored = (across, random.uniform(down, across)), random.random() < 0.5
    cameras = []
    for number, angle in enumerate(np.radians(ANGLES)):
        turn = random.uniform(np.pi / 3, 5 * np.pi / 3) if number == low else random.normal(0, 0.08)
        optics = Optics(
            position=np.array([np.cos(angle), random.normal(0, 0.05), -np.sin(angle)]),
            target=np.r_[size * random.normal(0.5, 0.02, 2), 0],
            roll=turn,
            mirrored=mirrored ^ (number == low and random.random() < 0.5),
            steps=steps,
            cubic=random.uniform(-0.08, 0.04),
            centre=(random.normal(COLUMNS / 2, 0.4), random.normal(ROWS / 2, 0.4)),
            blur=random.uniform(0.4, 0.6),
            halo=random.uniform(0.02, 0.05),
            halo_width=random.uniform(1.0, 2.5),
        )
        offset = -random.uniform(50, 100) if number == low else random.normal(0, 1)
        gains = random.normal(random.normal(1, 0.02), 0.002, (ROWS, COLUMNS))
        cameras.append(
            RigCamera(
                _moved_back(optics, size, random.uniform(0.7, 0.9)),
                gains,
                random.normal(offset, 0.15, (ROWS, COLUMNS)),
                "dead" if number == dead else "low" if number == low else None,
            )
        )
    return tuple(cameras)


def _random_block(random: np.random.Generator, seconds: float) -> HeatedBlock:
    """From steel to brass, with a heater on the edge x = 0 or inside, that warms it by 30 to 70 K."""
    columns, cell = 96, random.uniform(50e-3, 100e-3) / 96
    rows = round(columns * random.uniform(0.6, 0.8))
    width, height = columns * cell, rows * cell
    left, top = random.uniform(0.1, 0.7, 2) * (width, height)
    x_span = (0.0, cell) if random.random() < 0.5 else (left, left + 0.17 * width)
    block = HeatedBlock(
        columns, rows, cell, random.uniform(1.2e-5, 4e-5), 1.0, x_span, (top, top + 0.25 * height)
    )
    return replace(block, power=random.uniform(30, 70) / block.rises(np.array([seconds / 2])).max())


def _moved_back(optics: Optics, size: Floats, fill: float) -> Optics:
    """To where the block reaches `fill` of the way to the picture's border. It starts with a direction alone."""
    outline = size * np.delete(np.indices((3, 3)).reshape(2, -1).T, 4, axis=0) / 2
    half = np.array([COLUMNS, ROWS]) / 2
    moved = (
        replace(optics, position=optics.target + d * optics.position) for d in np.geomspace(0.02, 1, 200)
    )
    return next(each for each in moved if (np.abs(each.project(outline) - half) < fill * half).all())
