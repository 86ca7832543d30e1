import struct

import pytest

from edgepinn.board.iic import IicError
from edgepinn.sim.sensors import EEPROM_SERIAL, Sensor, serial_of, word
from tests.hw.i2c import drivers as d
from tests.hw.i2c.rig import CAMERA, CONTROL, EEPROM, GRID_EYE, IMU, RAM, STATUS, Route, bench

CHESS_64_HZ, INTERLEAVED_64_HZ, TRIGGER, READY = 0x1B81, 0x0B81, 0x8000, 0x0008


def trigger(rig, bus, control):
    """Returns the serial number of the measurement that this starts."""
    bus.write_word(CAMERA, CONTROL, control | TRIGGER)
    bus.write(0x00, b"\x06")
    return int(rig.mlx.subpages.value)


@bench()
def all_832_words_arrive_in_one_burst_and_in_chunks(rig):
    """melexis/mlx90640-library#25 and #68."""
    first = rig.measure()
    chess = [(index // 32 ^ index) & 1 if index < 768 else 1 for index in range(832)]
    expected = [word(0, first + subpage, index) for index, subpage in enumerate(chess)]
    assert sum(value >> 15 and value >> 8 != value & 0xFF for value in expected) > 300
    assert rig.controller().read_words(CAMERA, RAM, 832) == expected
    assert d.LinuxStandard(rig).transfer(CAMERA, [b"\x04\x00", 1664]) == struct.pack(">832H", *expected)
    assert not rig.broken()


@bench()
def an_interleaved_subpage_is_read_well_within_its_period(rig):
    bus = rig.controller()
    rig.set(rig.bus, ppm=50_000)
    serial = trigger(rig, bus, INTERLEAVED_64_HZ)
    rig.sleep(1 / 64 / 1.05)
    assert bus.read_words(CAMERA, STATUS, 1) == [READY]
    bus.write_word(CAMERA, STATUS, 0x0030)
    for start, count in *((64 * row, 32) for row in range(12)), (768, 64):
        expected = [word(0, serial, start + index) for index in range(count)]
        assert bus.read_words(CAMERA, RAM + start, count) == expected
    assert bus.read_words(CAMERA, RAM + 32, 2) == [0, 0]  # melexis/mlx90640-library#47
    assert bus.read_words(CAMERA, STATUS, 1) == [0x0010]  # melexis/mlx90641-library#9
    assert not rig.broken()


@bench()
def the_trigger_restarts_the_cameras_own_oscillator(rig):
    bus = rig.controller()
    rig.set(rig.bus, speedup=100, ppm=-40_000)
    bus.write(0x00, b"\x06")
    serial = trigger(rig, bus, CHESS_64_HZ)
    assert bus.read_words(CAMERA, CONTROL, 1) == [CHESS_64_HZ]
    rig.sleep(500e-6)
    for count in range(3):
        slot = (serial + count) % 64
        cycles = int(rig.mlx.ready_log[slot].value) - int(rig.mlx.trigger_cycle.value)
        assert cycles == pytest.approx((count + 1) * rig.clock_hz / 6400 / 0.96, abs=3)
        assert rig.mlx.subpage_log[slot].value == count % 2


@bench()
def a_read_that_outlasts_the_period_is_torn(rig):
    """melexis/mlx90640-library#33."""
    bus = rig.controller()
    rig.set(rig.bus, speedup=50)
    trigger(rig, bus, CHESS_64_HZ)
    rig.sleep(320e-6)
    words = bus.read_words(CAMERA, RAM + 768, 32)
    serials = [serial_of(0, 768 + index, value) for index, value in enumerate(words)]
    assert serials == sorted(serials)
    assert 1 <= serials[-1] - serials[0] <= 3


@bench()
def a_scene_is_measured_and_the_eeprom_needs_400_khz(rig):
    rig.load(rig.mlx.scene, {0: 0x80FF, 1: 1, 832: 2, 833: 0xFF7F})
    rig.set(rig.mlx, use_scene=1)
    rig.measure()
    assert rig.controller().read_words(CAMERA, RAM, 2) == [0x80FF, 0xFF7F]
    expected = [word(0, EEPROM_SERIAL, index) for index in range(4)]
    assert rig.controller(400_000).read_words(CAMERA, EEPROM, 4) == expected
    assert rig.mlx.eeprom_too_fast.value == 0
    assert rig.controller().read_words(CAMERA, EEPROM, 4) != expected
    assert rig.mlx.eeprom_too_fast.value == 4


@bench()
def a_camera_that_is_plugged_in_again_has_lost_its_settings(rig):
    bus = rig.controller()
    bus.write_word(CAMERA, CONTROL, CHESS_64_HZ)
    rig.set(rig.bus, plugged=0, boot_us=200)
    rig.set(rig.bus, plugged=1)
    with pytest.raises(IicError, match="0x33"):
        bus.read_words(CAMERA, CONTROL, 1)
    assert bus.read_words(CAMERA, CONTROL, 1) == [0x1901]


@bench(sensor=Sensor.AMG8833)
def an_amg8833_gives_64_pixels(rig):
    bus, serial = rig.controller(400_000), int(rig.bus.amg.frames.value)
    rig.set(rig.bus, plugged=0, speedup=1000)
    rig.set(rig.bus, plugged=1)
    rig.sleep(50e-6)
    rig.set(rig.bus, speedup=1)
    rig.sleep(60e-6)
    pixels = struct.unpack("<64H", bus.read(GRID_EYE, b"\x80", 128))
    assert list(pixels) == [word(0, serial, index) & 0xFFF for index in range(64)]
    assert bus.read(GRID_EYE, b"\x0e", 2) == struct.pack("<H", 400)


@bench(Route.UNPROTECTED, Sensor.BNO055)
def a_bno055s_stretched_bursts_are_whole_samples(rig):
    """fivdi/i2c-bus#46."""
    bus = rig.controller(400_000)
    rig.set(rig.bus, speedup=10)
    assert bus.read(IMU, b"\x00", 1) == b"\xa0"
    assert bus.read(IMU, b"\x20", 8) == bytes(8)
    bus.write(IMU, b"\x3d\x0c")
    rig.sleep(700e-6)
    bus.write(IMU, b"\x3b\x06")
    assert bus.read(IMU, b"\x39", 3) == b"\x05\x00\x80"
    first = int(rig.bus.bno.samples.value), int(rig.bus.bno.sample_cycle.value)
    for _ in range(4):
        words = struct.unpack("<23H", bus.read(IMU, b"\x08", 46))
        assert list(words) == [word(0, serial_of(0, 0, words[0]), index) for index in range(23)]
    samples, cycle = int(rig.bus.bno.samples.value), int(rig.bus.bno.sample_cycle.value)
    assert cycle - first[1] == (samples - first[0]) * rig.clock_hz // 1000 > 0
    assert not rig.broken()
    assert not rig.seen()


@bench(Route.UNPROTECTED, Sensor.BNO055)
def a_bno055_is_silent_while_it_resets(rig):
    bus = rig.controller(400_000)
    rig.set(rig.bus, speedup=1000)
    bus.write(IMU, b"\x3b\x06")
    with pytest.raises(IicError):
        bus.write(IMU, b"\x3f\x20")
    with pytest.raises(IicError):
        bus.read(IMU, b"\x3b", 1)
    rig.sleep(650e-6)
    assert bus.read(IMU, b"\x3b", 1) == b"\x80"
