"""What the simulated board's sensors look at, and the raw words that they make of it."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Floats, Ints
from edgepinn.board.programs import IMU_ADDRESSES
from edgepinn.board.records import BNO055_PERIOD
from edgepinn.board.registers.capture import MAX_CAMERAS
from edgepinn.errors import BoardError
from edgepinn.sensors.samples import MICROSECOND, Words
from edgepinn.sim.board.pendulum import Pendulum
from edgepinn.sim.cameras import ROOM, Scene, SimulatedCamera, amg8833_words, apparent
from edgepinn.sim.imu import swing_registers

_CAMERA_SPREAD, _IMU_SPREAD = 0.02, 0.01  # of the oscillators, either way


@dataclass(frozen=True)
class WarmSpot:
    """A painted plate in a room, whose middle warms and cools. Each camera sees it a little further along."""

    emissivity: float = 0.95
    rise: float = 40.0  # K above the room, at the start
    period: float = 20.0  # s

    def view(self, camera: int, times: Floats) -> Floats:
        rows, columns = np.ogrid[:24, :32]
        shape = np.exp(-((rows - 12) ** 2 + (columns - 12 - 2 * camera) ** 2) / 50)
        rises = self.rise * (3 + np.cos(2 * np.pi * times / self.period)) / 4
        return apparent(ROOM + np.multiply.outer(rises, shape), self.emissivity)


@dataclass(frozen=True)
class World:
    """Its time starts again with each capture."""

    scene: Scene = field(default_factory=WarmSpot)
    pendulum: Pendulum | None = field(default_factory=Pendulum)
    """It carries the IMU; without one there is no IMU."""
    cameras: int = 5
    camera_kind: str = "mlx90640"
    dead: Collection[int] = ()
    """Cameras that do not answer."""
    imu_address: int = IMU_ADDRESSES[0]
    noise: float = 1.0
    """As a multiple of the MLX90640's datasheet's."""
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.cameras <= MAX_CAMERAS:
            raise BoardError(f"the capture hardware takes 1 to {MAX_CAMERAS} cameras, not {self.cameras}")


class Sensors:
    """One world's sensors, each with its own calibration and oscillator. Times are seconds into a capture."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.rng = np.random.default_rng(world.seed)
        self.cameras = [
            SimulatedCamera(seed) for seed in self.rng.integers(2**31, size=world.cameras, dtype=np.int64)
        ]
        spreads = np.array([_CAMERA_SPREAD] * world.cameras + [_IMU_SPREAD])
        self.speeds: list[float] = np.round(self.rng.uniform(1 - spreads, 1 + spreads), 6).tolist()
        """Of each bus's oscillator, against the nominal."""
        self.restart()

    def restart(self) -> None:
        self._interval = BNO055_PERIOD * MICROSECOND / self.speeds[-1]
        self._states = (self.world.pendulum or Pendulum()).states(self._interval)
        self._fusions, self._state = 0, next(self._states)

    def is_plugged(self, bus: int) -> bool:
        return bus not in self.world.dead if bus < self.world.cameras else self.world.pendulum is not None

    def mlx90640(self, camera: int, times: Floats, numbers: Ints, control: int) -> Words:
        return self.cameras[camera].words(
            self.world.scene.view(camera, times), numbers, control, self.world.noise
        )

    def amg8833(self, camera: int, times: Floats) -> Words:
        images = self.world.scene.view(camera, times)
        return amg8833_words(np.reshape(images, (-1, 8, 3, 8, 4)).mean(axis=(2, 4)), self.rng)

    def bno055(self, times: Floats) -> NDArray[np.uint8]:
        """For rising times. A read finds the latest fusion, which is up to a period old."""
        states = []
        for fusions in (times // self._interval).tolist():
            while self._fusions < fusions:
                self._fusions, self._state = self._fusions + 1, next(self._states)
            states.append(self._state)
        angles, rates = np.array(states, np.float64).T
        mounting = (self.world.pendulum or Pendulum()).mounting
        return swing_registers(angles, rates, mounting, self.rng if self.world.noise else None)
