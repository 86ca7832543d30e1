"""BNO055 registers 0x08 to 0x35, in the default units, to SI (datasheet 1.2, sections 3.6 and 4.2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgepinn.arrays import Floats, Ints, Mask
from edgepinn.sensors.samples import SPOILED, ImuSamples

REGISTERS = np.dtype(
    [
        ("acceleration", "<i2", 3),
        ("magnetic", "<i2", 3),
        ("gyro", "<i2", 3),
        ("euler", "<i2", 3),
        ("quaternion", "<i2", 4),
        ("linear_acceleration", "<i2", 3),
        ("gravity", "<i2", 3),
        ("temperature", "i1"),
        ("calibration", "u1"),
    ]
)
QUATERNION_STEP = 2.0**-14
GYRO_STEP = np.pi / 180 / 16  # rad/s
ACCELERATION_STEP = 0.01  # m/s^2
# Rounding moves the norm by 1e-4 at most; a flipped high bit moves it by far more than this.
NORM_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Motion:
    """Vectors are in the sensor's frame."""

    stamps: Ints
    quaternions: Floats  # w, x, y, z: from the sensor's frame to the world's, whose z is up
    gyro: Floats
    acceleration: Floats
    calibration: NDArray[np.uint8]  # system, gyroscope, accelerometer, magnetometer: 0 to 3 each
    valid: Mask  # read whole, and with a unit quaternion


def by_name(samples: ImuSamples) -> np.ndarray:
    return np.ascontiguousarray(samples.registers).view(REGISTERS)[:, 0]


def decode(samples: ImuSamples) -> Motion:
    registers = by_name(samples)
    quaternions = registers["quaternion"].astype(np.float64) * QUATERNION_STEP
    norms = np.linalg.norm(quaternions, axis=1)
    unit = np.abs(norms - 1) < NORM_TOLERANCE
    return Motion(
        samples.stamps,
        quaternions / np.where(unit, norms, 1)[:, None],
        registers["gyro"].astype(np.float64) * GYRO_STEP,
        registers["acceleration"].astype(np.float64) * ACCELERATION_STEP,
        registers["calibration"][:, None] >> np.array([6, 4, 2, 0], np.uint8) & np.uint8(3),
        unit & (samples.flags & np.uint16(SPOILED) == 0),
    )
