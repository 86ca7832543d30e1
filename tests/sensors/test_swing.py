from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.errors import DataError
from edgepinn.sensors.bno055 import REGISTERS, decode
from edgepinn.sensors.samples import Fault, ImuSamples
from edgepinn.sensors.swing import find_swing
from edgepinn.sim.imu import swing_registers

TIMES = np.arange(2000) / 100
MOUNTING = (0.3, -0.5, 0.7, 0.4)


def pendulum(angle, rate=0.0):
    """The angles and rates of a damped pendulum, by leapfrog."""
    states = []
    for _ in TIMES:
        states.append((angle, rate))
        angle += 0.005 * rate
        rate -= 0.01 * (25 * np.sin(angle) + 0.05 * rate)
        angle += 0.005 * rate
    return np.transpose(states)


def samples(registers):
    return ImuSamples(
        np.arange(len(registers), dtype=np.int64) * 10_000, np.zeros(len(registers), np.uint16), registers
    )


def fields(registers):
    return registers.view(REGISTERS)[:, 0]


def error(swing, angles, rates):
    """The largest, but for the axis's sign and a constant; and that constant."""
    kept = swing.stamps // 10_000
    differences = swing.angles * np.sign(swing.rates @ rates[kept]) - angles[kept]
    return np.abs(differences - differences.mean()).max(), abs(differences.mean())


def test_registers_are_read_low_byte_first_in_si():
    registers = np.zeros((1, 46), np.uint8)
    for address, value in {
        0x0C: 0xD5,
        0x0D: 0x03,
        0x14: 0x60,
        0x15: 0xFA,
        0x27: 0xC0,
        0x35: 0b11_10_01_00,
    }.items():
        registers[0, address - 0x08] = value
    motion = decode(samples(registers))
    np.testing.assert_allclose(motion.acceleration, [[0, 0, 9.81]])
    np.testing.assert_allclose(motion.gyro, [[-np.pi / 2, 0, 0]])
    assert motion.quaternions.tolist() == [[0, 0, 0, -1]]
    assert (motion.calibration.tolist(), motion.valid.tolist()) == ([[3, 2, 1, 0]], [True])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([(0.03, 0), (0.5, 0), (1.6, 0), (3.1, 0), (0, 14), (1, -25)]))
def test_any_mounting_amplitude_heading_and_sign_gives_the_angle(seed, start):
    rng, (angles, rates) = np.random.default_rng(seed), pendulum(*start)
    heading = rng.uniform(-3, 3) + 0.02 * TIMES + 1.5 * (TIMES > 7)
    registers = swing_registers(angles, rates, rng.normal(size=4), rng, heading)
    fields(registers)["quaternion"][rng.random(len(TIMES)) < 0.3] *= -1
    swing = find_swing(samples(registers))
    scatter, offset = error(swing, angles, rates)
    assert scatter < 0.005
    assert offset < 0.03 * min(np.ptp(angles), 3) + (0.2 if start[1] else 0)
    assert swing.warnings == ()


def test_scipys_rotations_give_the_axis_and_a_right_handed_angle():
    rotation = pytest.importorskip("scipy.spatial.transform").Rotation
    angles, rates = pendulum(2.5)
    mounting, pivot = rotation.from_rotvec([0.4, -1.1, 0.3]), np.array([0.0, 1.0, 0.0])
    turned = (rotation.from_rotvec(np.outer(angles, pivot)) * mounting).as_quat(scalar_first=True)
    registers = swing_registers(angles, rates, mounting.as_quat(scalar_first=True))
    np.testing.assert_allclose(np.abs((fields(registers)["quaternion"] * turned).sum(axis=1)), 16384, atol=2)
    swing = find_swing(samples(registers))
    np.testing.assert_allclose(swing.axis, mounting.inv().apply(pivot), atol=1e-4)
    np.testing.assert_allclose(swing.angles, angles, atol=0.02)

    tilted = rotation.from_rotvec([np.radians(20), 0, 0]) * rotation.from_quat(turned, scalar_first=True)
    fields(registers)["quaternion"] = np.rint(16384 * tilted.as_quat(scalar_first=True))
    swing = find_swing(samples(registers))
    np.testing.assert_allclose(swing.angles, angles, atol=0.02)
    assert "20 degrees from level" in swing.warnings[0]

    conical = rotation.from_rotvec(
        np.column_stack([0.1 * np.cos(5 * TIMES), 0.3 * np.sin(5 * TIMES), 0 * TIMES])
    )
    fields(registers)["quaternion"] = np.rint(16384 * conical.as_quat(scalar_first=True))
    assert "not in one plane" in find_swing(samples(registers)).warnings[0]


def test_bad_norms_and_misread_samples_are_flagged():
    angles, rates = pendulum(1.0)
    read = samples(swing_registers(angles, rates, MOUNTING))
    read.registers[:30] = 0  # as in the sensor's configuration mode
    read.registers[100:1000:100, 0x23 - 0x08] ^= 0x80  # as when stretching is mishandled
    read.flags[1500] = Fault.NACK
    swing = find_swing(read)
    assert swing.rejected == 40
    assert "40 IMU samples" in swing.warnings[0]
    assert error(swing, angles, rates)[0] < 5e-4


@pytest.mark.parametrize(("start", "gap"), [((3.0, 0), 90), ((0, 30), 15)])
def test_turns_are_counted_across_gaps(start, gap):
    angles, rates = pendulum(*start)
    read = samples(swing_registers(angles, rates, MOUNTING))
    assert error(find_swing(read[np.arange(len(TIMES)) % 200 >= gap]), angles, rates)[0] < 1e-3


def test_a_long_rest_and_being_held_aside_do_not_move_the_zero():
    angles, rates = pendulum(1.0)
    angles, rates = np.r_[np.ones(5000), angles], np.r_[np.zeros(5000), rates]
    swing = find_swing(samples(swing_registers(angles, rates, MOUNTING, np.random.default_rng(0))))
    assert sum(error(swing, angles, rates)) < 0.03


def test_rest_poor_calibration_and_silence_are_reported():
    read = samples(swing_registers(0 * TIMES, 0 * TIMES, MOUNTING, np.random.default_rng(0), 0.1 * TIMES))
    fields(read.registers)["calibration"] = 0b00_01_11_00
    swing = find_swing(read)
    assert swing.calibration == (0, 1, 3, 0)
    assert "did not swing" in swing.warnings[0]
    assert "gyroscope 1" in swing.warnings[1]
    with pytest.raises(DataError, match="only 0 of 2000"):
        find_swing(replace(read, registers=np.zeros_like(read.registers)))
