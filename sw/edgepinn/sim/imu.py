"""A simulated BNO055 on a pendulum whose pivot lies along the world's y axis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Floats
from edgepinn.sensors.bno055 import ACCELERATION_STEP, GYRO_STEP, QUATERNION_STEP, REGISTERS
from edgepinn.sensors.quaternions import into, product

GRAVITY = 9.81  # m/s**2
ANGLE_NOISE = 1e-3  # rad
GYRO_NOISE = 2e-3  # rad/s


def swing_registers(
    angles: Floats,
    rates: Floats,
    mounting: Sequence[float] = (1, 0, 0, 0),
    rng: np.random.Generator | None = None,
    heading: Floats | float = 0.0,
) -> NDArray[np.uint8]:
    """Registers 0x08 to 0x35 of a calibrated sensor at the pivot, but for the magnetic field and Euler angles.

    `mounting` is the sensor's quaternion while the pendulum hangs, `heading` the drift of the sensor's north in
    radians, and `rng` adds noise.
    """
    mount = np.array(mounting, np.float64) / np.linalg.norm(mounting)
    pivot, up = np.eye(3)[1:]
    attitude = product(product(_turn(np.multiply.outer(heading, up)), _turn(np.outer(angles, pivot))), mount)
    gyro: Floats = np.outer(rates, into(mount, pivot))
    gravity = into(attitude, GRAVITY * up)
    if rng is not None:
        attitude = product(attitude, _turn(rng.normal(0, ANGLE_NOISE, gyro.shape)))
        gyro = rng.normal(gyro, GYRO_NOISE)
    registers = np.zeros(len(gyro), REGISTERS)
    registers["quaternion"] = np.rint(attitude / QUATERNION_STEP)
    registers["gyro"] = np.rint(gyro / GYRO_STEP).clip(-32_000, 32_000)
    registers["acceleration"] = registers["gravity"] = np.rint(gravity / ACCELERATION_STEP)
    registers["temperature"] = 25
    registers["calibration"] = 0xFF
    return registers.view(np.uint8).reshape(-1, REGISTERS.itemsize)


def _turn(vectors: Floats) -> Floats:
    """The quaternions of rotation vectors."""
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), vectors * np.sinc(half / np.pi) / 2], axis=-1)
