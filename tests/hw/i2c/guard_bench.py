import random
import struct

import pytest

from edgepinn.board.iic import IicError
from edgepinn.sim.sensors import Sensor
from tests.hw.i2c import drivers as d
from tests.hw.i2c.rig import CAMERA, CONTROL, EEPROM, GRID_EYE, IMU, RAM, STATUS, Route, Seen, bench

EEPROM_READ = (d.START | CAMERA << 1, 0x24, 0x10, d.START | CAMERA << 1 | 1, d.STOP | 2)
EEPROM_WRITE = (d.START | CAMERA << 1, 0x24, 0x10, 0x00, d.STOP | 0x00)


def queue(rig, words):
    for entry in words:
        rig.write(d.TX, entry)


def assert_usable(rig):
    rig.sleep(300e-6)
    assert rig.dut.idle.value[0]
    assert rig.controller().read_words(CAMERA, CONTROL, 1) == [0x1901]
    assert rig.mlx.forbidden_writes.value == 0


@bench(Route.DIRECT)
def without_the_guard_the_eeprom_is_written(rig):
    rig.controller().write_word(CAMERA, EEPROM + 800, 0x1234)
    assert (rig.mlx.eeprom_writes.value, rig.mlx.eeprom[800].value) == (1, 0x1234)


@bench()
def only_status_and_control_can_be_written(rig):
    bus = rig.controller()
    neighbours = {register ^ 1 << bit for register in (STATUS, CONTROL) for bit in range(16)}
    for register in EEPROM, EEPROM + 12, RAM, 0x800F, *neighbours:
        with pytest.raises(IicError, match="guard refused"):
            bus.write_word(CAMERA, register, random.getrandbits(16))
        assert rig.seen() == Seen.BLOCKED | Seen.RECOVERING
    bus.write_word(CAMERA, STATUS, 0x0030)
    bus.write_word(CAMERA, CONTROL, 0x1B81)
    assert (rig.mlx.status.value, rig.mlx.control.value) == (0x0010, 0x1B81)
    assert not rig.seen()
    assert not rig.broken()


@bench()
def a_write_cannot_run_on_or_use_another_address_or_a_repeated_start(rig):
    bus = rig.controller()
    for register in STATUS, CONTROL:
        with pytest.raises(IicError):
            bus.write(CAMERA, struct.pack(">4H", register, 0x1901, 0, 0))
    for pointer in b"", b"\x80", b"\x80\x0d", b"\x80\x0d\x19\x01":
        assert d.LinuxDynamic(rig).transfer(CAMERA, [pointer, b"\x24\x10\x00\x00"]) is None
        assert_usable(rig)
    for address in GRID_EYE, IMU, 0x01:
        rig.set(rig.mlx, address=address)
        assert rig.controller().read_words(address, CONTROL, 1) == [0x1901]
        with pytest.raises(IicError):
            bus.write_word(address, EEPROM, 0)


@bench(sensor=Sensor.AMG8833)
def an_amg8833_is_usable_behind_the_protection(rig):
    bus = rig.controller(400_000)
    bus.write(GRID_EYE, b"\x02\x01")
    assert bus.read(GRID_EYE, b"\x02", 1) == b"\x01"
    assert not rig.seen()
    assert not rig.broken()


@bench()
def a_missed_repeated_start_writes_nothing(rig):
    """melexis/mlx90640-library#61."""
    rig.set(rig.bus, miss_restart=1)
    for rate_hz in 400_000, 1_000_000:
        for pointer in b"\x24\x10", b"\x24", b"\x04\x00":
            with pytest.raises(IicError):
                rig.controller(rate_hz).read(CAMERA, pointer, 8)
    rig.set(rig.bus, miss_restart=0)
    assert_usable(rig)


@bench()
def a_reset_at_any_clock_writes_nothing_and_frees_the_bus(rig):
    for clock in range(1, 56):
        rig.controller()
        queue(rig, EEPROM_READ if clock % 2 or clock > 28 else EEPROM_WRITE)
        rig.clocks(clock)
        rig.sleep(random.uniform(1e-8, 1e-6))
        if random.random() < 0.5:
            rig.write(d.SOFTR, 0xA)
        else:
            rig.set(rig.dut, aresetn=0)
            rig.set(rig.dut, aresetn=1)
        assert_usable(rig)


@bench()
def a_short_on_sda_at_any_clock_lets_recovery_write_nothing(rig):
    for clock in range(1, 45):
        bus = rig.controller()
        rig.after_clocks(clock, rig.bus, hold_sda=1)
        with pytest.raises(IicError):
            bus.read_words(CAMERA, EEPROM, 1)
        assert rig.dut.faults[0].value.to_unsigned() & Seen.SDA_STUCK
        with pytest.raises(IicError):
            bus.read_words(CAMERA, EEPROM, 1)
        rig.set(rig.bus, hold_sda=0)
        assert_usable(rig)


@bench()
def a_core_set_far_too_fast_writes_nothing(rig):
    for _ in range(30):
        rig.set(rig.bus, rise_ns=random.choice([0, 50, 120, 300]))
        rig.controller()
        for index in range(8):
            rig.write(d.TIMING + 4 * index, random.choice([0, 1, 5, 12]))
        queue(rig, random.choice([EEPROM_WRITE, EEPROM_READ]))
        rig.sleep(60e-6)
        rig.set(rig.bus, rise_ns=120)
        assert_usable(rig)


@bench()
def a_camera_left_holding_sda_is_clocked_free(rig):
    rig.controller()
    queue(rig, (d.START | CAMERA << 1, 0x04, 0x00, d.START | CAMERA << 1 | 1, d.STOP | 2))
    rig.clocks(37)
    rig.write(d.SOFTR, 0xA)
    rig.sleep(40e-6)
    assert (rig.dut.scl.value, rig.dut.sda.value, rig.seen()) == (1, 0, 0)
    rig.set(rig.bus, limit_khz=100)
    rig.sleep(260e-6)
    assert rig.seen() == Seen.RECOVERING | Seen.SDA_STUCK
    assert not rig.broken()
    assert_usable(rig)


@bench()
def long_stretching_and_a_stuck_scl_are_reported(rig):
    bus = rig.controller()
    for stretch_ns, reports in (90_000, 0), (110_000, Seen.STRETCHED):
        rig.set(rig.bus, stretch_ns=stretch_ns)
        assert bus.read_words(CAMERA, CONTROL, 1) == [0x1901]
        assert rig.seen() == reports
    rig.set(rig.bus, stretch_ns=0, hold_scl=1)
    with pytest.raises(IicError):
        bus.read_words(CAMERA, CONTROL, 1)
    assert rig.seen() == Seen.STRETCHED | Seen.SCL_STUCK
    rig.set(rig.bus, hold_scl=0)
    rig.sleep(1e-6)
    rig.after_clocks(40, rig.bus, hold_scl=1)
    with pytest.raises(IicError, match="SCL stays low"):
        bus.read_words(CAMERA, CONTROL, 1)
    assert rig.seen() == Seen.STRETCHED | Seen.SCL_STUCK
    rig.set(rig.bus, hold_scl=0)
    assert_usable(rig)


@bench()
def a_brief_short_on_scl_gives_an_error_or_the_right_word(rig):
    for clock in range(1, 55, 3):
        rig.after_clocks(clock, rig.bus, hold_scl=1)
        rig.controller()
        queue(rig, (d.START | CAMERA << 1, 0x80, 0x0D, d.START | CAMERA << 1 | 1, d.STOP | 2))
        rig.clocks(clock)
        rig.sleep(random.choice([0.4e-6, 0.6e-6, 5e-6]))
        rig.set(rig.bus, hold_scl=0)
        rig.sleep(150e-6)
        if not rig.read(d.ISR) & d.LOST and rig.read(d.RX_LEVEL) == 1:
            assert [rig.read(d.RX), rig.read(d.RX)] == [0x19, 0x01]
        rig.write(d.SOFTR, 0xA)
        assert_usable(rig)


@bench(Route.UNPROTECTED, Sensor.BNO055)
def an_unprotected_bus_takes_long_writes_and_is_recovered(rig):
    bus, offsets = rig.controller(400_000), random.randbytes(22)
    bus.write(IMU, b"\x55" + offsets)
    assert not rig.seen()
    rig.after_clocks(30, rig.bus, hold_sda=1)
    with pytest.raises(IicError):
        bus.read(IMU, b"\x55", 22)
    rig.set(rig.bus, hold_sda=0)
    rig.sleep(300e-6)
    assert bus.read(IMU, b"\x55", 22) == offsets


@bench()
def the_slowest_rate_is_not_taken_for_an_abandoned_transfer(rig):
    assert rig.controller(25_000).read_words(CAMERA, CONTROL, 1) == [0x1901]
    assert not rig.seen()
