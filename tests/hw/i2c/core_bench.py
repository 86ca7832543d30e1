import random
import struct

import pytest

from edgepinn.board.iic import IicError, timing
from edgepinn.sim.sensors import Sensor, word
from tests.hw.i2c import drivers as d
from tests.hw.i2c.rig import CAMERA, CONTROL, GRID_EYE, RAM, Route, bench

AUXILIARY = 768
DRIVERS = (d.VendorStandard, d.VendorDynamic, d.LinuxDynamic, d.LinuxStandard)


def auxiliary(serial, count):
    return struct.pack(">64H", *(word(0, serial, AUXILIARY + index) for index in range(64)))[:count]


def started(driver, rig):
    core = driver(rig)
    core.reset()
    return core


@bench(Route.DIRECT)
def registers_reset_and_read_back(rig):
    defaults = {d.ISR: 0xD0, d.SR: 0xC0, d.CR: 0, d.IER: 0, d.GIE: 0, d.PIRQ: 0, d.TX_LEVEL: 0, 0x124: 0}
    defaults |= timing(rig.clock_hz, 400_000)
    written = {d.GIE: 1 << 31, d.IER: 0x0F, d.PIRQ: 9, d.CR: 0x58, 0x124: 1}
    written |= {d.TIMING + 4 * index: 1023 - 77 * index for index in range(8)}
    assert {offset: rig.read(offset) for offset in defaults} == defaults
    for offset, value in written.items():
        rig.write(offset, value)
    rig.write(d.SOFTR, 0x5)
    assert {offset: rig.read(offset) for offset in written} == written
    assert rig.dut.gpo.value == 1
    rig.write(d.SOFTR, 0xA)
    assert {offset: rig.read(offset) for offset in defaults} == defaults


@bench(Route.DIRECT)
def interrupt_status_toggles_and_the_fifo_counts_from_zero(rig):
    rig.write(d.IER, d.NACK)
    rig.write(d.ISR, d.NACK | d.FREE)
    assert (rig.read(d.ISR), rig.dut.interrupt.value) == (0xD0 | d.NACK, 0)
    rig.write(d.GIE, 1 << 31)
    rig.interrupt()
    rig.write(d.ISR, d.NACK)
    assert (rig.read(d.ISR), rig.dut.interrupt.value) == (0xD0, 0)
    for count in range(1, 19):
        rig.write(d.TX, d.START)
        rig.write(d.ISR, rig.read(d.ISR) & d.TX_HALF)
        assert rig.read(d.TX_LEVEL) == min(count, 16) - 1
        assert rig.read(d.SR) == (0x50 if count >= 16 else 0x40)
        assert bool(rig.read(d.ISR) & d.TX_HALF) == (count <= 8)
    rig.write(d.CR, d.FLUSH)
    assert rig.read(d.SR) == 0xC0


@bench()
def every_driver_reads_and_writes_a_camera(rig):
    serial = rig.measure() + 1
    pointer = struct.pack(">H", RAM + AUXILIARY)
    for driver in DRIVERS:
        for count in 1, 2, 3, 16, 17, 18, 35:
            assert started(driver, rig).transfer(CAMERA, [pointer, count]) == auxiliary(serial, count)
    for value, driver in enumerate(DRIVERS[:3], 0x1900):
        assert started(driver, rig).transfer(CAMERA, [struct.pack(">HH", CONTROL, value)]) == b""
        assert rig.mlx.control.value == value
    assert not rig.broken()
    assert not rig.seen()


@bench(Route.DIRECT, Sensor.AMG8833)
def linux_chains_messages_and_outlasts_the_fifos(rig):
    data = random.randbytes(13)
    core = d.LinuxDynamic(rig)
    core.latency = 200e-6
    assert core.transfer(GRID_EYE, [b""]) == b""
    assert core.transfer(GRID_EYE, [b"\x01" + data + bytes(20)]) == b""
    assert core.transfer(GRID_EYE, [b"\x01", 5, b"\x06", 8]) == data
    assert d.LinuxStandard(rig).transfer(GRID_EYE, [b"\x01", 5, 8]) == data
    assert d.LinuxStandard(rig).transfer(GRID_EYE, [b"\x01", 300])[256:269] == data
    assert not rig.broken()


@bench()
def an_absent_sensor_is_an_error_however_late_one_looks(rig):
    """Xilinx/embeddedsw#8."""
    rig.set(rig.bus, plugged=0)
    for driver in DRIVERS:
        for messages in [b"\x04\x00", 4], [4]:
            assert started(driver, rig).transfer(CAMERA, messages) is None
            rig.sleep(20e-6)
            assert rig.read(d.ISR) & d.NACK
            assert not rig.read(d.SR) & d.BUSY
            assert not rig.read(d.CR) & d.MSMS
    assert not rig.broken()


@bench()
def a_nack_at_any_byte_is_an_error(rig):
    """Xilinx/embeddedsw#379: that includes the last byte of a write."""
    bus = rig.controller()
    for position in range(1, 6):
        rig.set(rig.bus, nack_byte=position)
        with pytest.raises(IicError, match="not acknowledged"):
            bus.write_word(CAMERA, CONTROL, 0x1B01)
        if position < 5:
            with pytest.raises(IicError, match="not acknowledged"):
                bus.read(CAMERA, b"\x80\x0d", 1)
        rig.set(rig.bus, nack_byte=0)
        assert bus.read_words(CAMERA, CONTROL, 1) == [0x1901]
    assert not rig.broken()
    assert not rig.seen()


@bench(Route.DIRECT)
def reception_waits_only_while_the_fifo_is_at_its_threshold(rig):
    core = started(d.Core, rig)
    core.put(d.PIRQ, 3)
    core.put(d.TX, d.START | CAMERA << 1 | 1)
    core.put(d.TX, d.STOP | 20)
    rig.sleep(300e-6)
    assert (core.get(d.RX_LEVEL), rig.dut.scl.value) == (3, 0)
    core.put(d.PIRQ, 1)
    rig.sleep(400e-6)
    assert (core.get(d.RX_LEVEL), core.get(d.SR), rig.dut.scl.value) == (15, 0xA4, 0)


@bench(Route.DIRECT)
def lost_arbitration_frees_the_bus_and_a_busy_one_is_left_alone(rig):
    core = started(d.Core, rig)
    rig.after_clocks(1, rig.bus, hold_sda=1)
    core.put(d.TX, d.START | d.STOP | CAMERA << 1)
    assert core.wait(d.ISR, d.LOST | d.NACK) == d.LOST
    assert not core.get(d.CR) & d.MSMS
    core.clear(d.LOST)
    core.put(d.TX, d.START | d.STOP | CAMERA << 1)
    rig.sleep(30e-6)
    assert (rig.dut.scl_t.value, rig.dut.sda_t.value) == (1, 1)
    rig.set(rig.bus, hold_sda=0)
    rig.clocks(10)
    core.wait(d.SR, d.BUSY, clear=True)
    assert not core.get(d.ISR) & (d.LOST | d.NACK)
