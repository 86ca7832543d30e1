"""A pendulum's axis and angle from a BNO055's quaternions, however the sensor is mounted.

The angle is that of gravity about the axis, both in the sensor's frame. So it owes nothing to the sensor's north,
which drifts and jumps, or to a quaternion's sign, and it has no singularity at steep angles.
"""

import math
from dataclasses import dataclass

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.errors import DataError
from edgepinn.sensors import quaternions
from edgepinn.sensors.bno055 import decode
from edgepinn.sensors.samples import MICROSECOND, ImuSamples

FEWEST_SAMPLES = 20
_LAG = 4  # samples; over these the fastest turn that the gyroscope follows is still under half a turn
_STILL = math.radians(0.15)
_LEVEL = math.radians(5)  # a pivot tilted by this lengthens the fitted pendulum by 0.4%
_LONGEST_BRIDGE = 0.3  # s
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Swing:
    stamps: Ints
    angles: Floats  # rad from hanging, counting whole turns
    rates: Floats  # rad/s, by the gyroscope
    axis: Floats  # a unit vector in the sensor's frame, its largest part positive
    hanging: complex  # the direction of gravity about the axis, at rest
    rejected: int  # samples that were misread, or whose quaternion's norm is not 1
    calibration: tuple[int, ...]  # the usual status of the system, gyroscope, accelerometer and magnetometer
    warnings: tuple[str, ...]

    def follow(self, samples: ImuSamples) -> tuple[Ints, Floats]:
        """The stamps and the angles, within half a turn, of further samples from the same mounting."""
        motion = decode(samples)
        phases = _phases(quaternions.into(motion.quaternions[motion.valid], _UP), self.axis)
        return motion.stamps[motion.valid], np.angle(phases * self.hanging.conjugate())

    def line(self) -> str:
        axis = ", ".join(f"{part:.3f}" for part in self.axis)
        low, high = np.degrees([self.angles.min(), self.angles.max()])
        levels = "system {}, gyroscope {}, accelerometer {}, magnetometer {}".format(*self.calibration)
        return f"swings from {low:.1f} to {high:.1f} degrees about the IMU's axis ({axis}); calibration of 3: {levels}"


def find_swing(samples: ImuSamples) -> Swing:
    motion = decode(samples)
    valid = motion.valid
    if valid.sum() < FEWEST_SAMPLES:
        raise DataError(
            f"only {valid.sum()} of {len(samples)} IMU samples are usable, and a swing needs {FEWEST_SAMPLES}; "
            "check that the BNO055 is wired and passes the self-test"
        )
    stamps, attitudes = motion.stamps[valid], motion.quaternions[valid]
    up = quaternions.into(attitudes, _UP)
    moved = np.linalg.norm(up[_LAG:] - up[:-_LAG], axis=1) ** 2
    weights = np.minimum(moved, np.quantile(moved, 0.99)) + 1e-30  # so that a spike counts for little
    still = np.linalg.norm(up.std(axis=0)) < _STILL
    axis = _level_axis(up[0]) if still else _axis(attitudes, weights)
    phases = _phases(up, axis)
    # A pendulum is fastest where it hangs, even one that lingers at the top.
    hanging = complex(weights @ phases[_LAG // 2 : -_LAG // 2])
    angles = _angles(stamps * MICROSECOND, phases, hanging)
    calibration = tuple(int(level) for level in np.median(motion.calibration[valid], axis=0))
    rejected = len(samples) - len(stamps)
    warnings = ["The IMU's tilt hardly changed: it did not swing."] if still else _doubts(up @ axis, angles)
    if rejected:
        warnings.append(
            f"{rejected:,} IMU samples were misread or had a quaternion whose norm is not 1; left out."
        )
    if calibration[1] < 3 or calibration[2] == 0:
        warnings.append(
            f"The IMU was not calibrated (gyroscope {calibration[1]} and accelerometer {calibration[2]}, of 3). "
            "Before recording, rest it for a few seconds on each of several faces."
        )
    return Swing(
        stamps, angles, motion.gyro[valid] @ axis, axis, hanging, rejected, calibration, tuple(warnings)
    )


def _axis(attitudes: Floats, weights: Floats) -> Floats:
    """The direction that the sensor mostly turns about, counting each turn by how far it moved gravity."""
    turns = quaternions.product(quaternions.inverse(attitudes[:-_LAG]), attitudes[_LAG:])[:, 1:]
    turns /= np.linalg.norm(turns, axis=1, keepdims=True) + 1e-12
    axis = np.linalg.eigh((turns.T * weights) @ turns)[1][:, -1]
    return axis * np.sign(axis[np.abs(axis).argmax()])


def _level_axis(direction: Floats) -> Floats:
    """Some unit vector at right angles to `direction`."""
    across = np.cross(direction, np.eye(3)[np.abs(direction).argmin()])
    return across / np.linalg.norm(across)


def _phases(up: Floats, axis: Floats) -> np.ndarray:
    first = _level_axis(axis)
    # Seen from the sensor, gravity turns the other way.
    return up @ first - 1j * (up @ np.cross(axis, first))


def _angles(times: Floats, phases: np.ndarray, hanging: complex) -> Floats:
    wrapped = np.angle(phases * hanging.conjugate())
    steps, durations = np.angle(phases[1:] * phases[:-1].conjugate()), np.diff(times)
    gaps = durations > 3 * abs(np.median(durations))
    rates = np.interp(times[1:], times[1:][~gaps], (steps / np.maximum(durations, MICROSECOND))[~gaps])
    # Over a short gap it keeps its speed; over a long one it is taken not to have gone over the top.
    expected = np.where(
        gaps, np.where(durations < _LONGEST_BRIDGE, rates * durations, np.diff(wrapped)), steps
    )
    turns = np.cumsum(np.rint((expected - np.diff(wrapped)) / math.tau))
    return wrapped + math.tau * np.concatenate([[0.0], turns])


def _doubts(along_axis: Floats, angles: Floats) -> list[str]:
    doubts = []
    tilt = math.asin(min(abs(float(np.median(along_axis))), 1))
    if tilt > _LEVEL:
        doubts.append(
            f"The pivot is {math.degrees(tilt):.0f} degrees from level, so only {math.cos(tilt):.3f} of gravity "
            "drives the swing. Level it, or scale g by that."
        )
    if along_axis.std() > max(0.15 * min(angles.std(), 1), _STILL):
        doubts.append("The swing is not in one plane; the angle is that about its main axis.")
    return doubts
