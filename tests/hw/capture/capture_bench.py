"""Capture with nothing wrong on the buses: frames, stamps, sets, and software's access."""

from dataclasses import replace

import cocotb
import numpy as np
import pytest
from cocotb.task import bridge
from cocotb.triggers import Timer

from edgepinn.board import iic, programs
from edgepinn.board.registers import capture as reg
from edgepinn.board.registers.iic import SR
from edgepinn.sensors.samples import Fault
from edgepinn.sim import sensors
from tests.hw.capture.rig import CHESS_32_HZ, CHESS_64_HZ, INTERLEAVED_64_HZ, Rig


@cocotb.test()
@cocotb.parametrize(control=[CHESS_64_HZ, INTERLEAVED_64_HZ])
async def drifting_cameras_lose_nothing(dut, control):
    rig = await Rig.shortened(dut, control=control)
    log = await rig.collect(12)
    assert [(one.sequence, one.lost) for one in log.sets] == [(number, 0) for number in range(2, 14)]
    assert set(np.diff([one.stamp for one in log.sets])) == {rig.period}
    for camera in range(rig.cameras):
        assert (log.skipped(camera), log.faults(camera)) == (0, Fault.NONE)
        assert len(log.of(camera)) >= 21
    assert all(item.subpage.flags == Fault.NONE for item in log.delivered)
    assert {sum(subpage.camera == 0 for subpage in one.subpages) for one in log.sets} == {2, 3}
    assert log.sets[-1].skew > log.sets[1].skew > 0

    stamps, serials = rig.check_imu(log)
    assert len(stamps) >= 5
    assert set(np.diff(stamps)) == {10_000}
    assert set(np.diff(serials)) <= {4, 5}  # the model runs at four times its rate
    rig.check_buses()


@cocotb.test()
async def a_short_run(dut):
    """Short enough for Icarus. The time's low 32 bits wrap on the way."""
    rig = await Rig.powered(dut, speedup=32, errors=[0] * int(dut.CAMERAS.value))
    rig.rows = 0
    await rig.start(
        replace(programs.mlx90640(CHESS_64_HZ, rig.clock_hz, rate_hz=400_000, rows=0), period=7800)
    )
    await rig.slow_down(after=3250)
    (item,) = (await rig.collect(1)).of(0)
    assert item.subpage.flags == Fault.LOOSE_STAMP  # as it must be at 400 kHz
    now = await bridge(rig.capture.now)()
    assert abs(now - rig.time_of(rig.imu.cycle.value)) <= 2
    assert item.subpage.stamp >> 32 == (now >> 32) - 1
    rig.check_buses()


@cocotb.test()
async def the_trigger_starts_all_buses_together(dut):
    rig = await Rig.powered(dut)
    for bus, rise_ns in zip(rig.buses, (120, 20, 70), strict=False):
        bus.rise_ns.value = rise_ns
    starts = await rig.trigger(programs.mlx90640(CHESS_64_HZ, rig.clock_hz))
    assert np.ptp(starts) <= 1


@cocotb.test()
async def a_whole_frame_is_read_to_its_last_word(dut):
    """melexis/mlx90640-library#25, #47 and #68: all 832 words, of both signs, from the first subpage on."""
    rig = await Rig.powered(dut, speedup=16, errors=[0, 0, 0])
    await rig.start(replace(programs.mlx90640(CHESS_32_HZ, rig.clock_hz), period=28_000))
    await rig.slow_down(after=7000)
    log = await rig.collect(1)
    assert [item.subpage.flags for item in log.delivered] == [Fault.NONE] * rig.cameras
    assert all((item.subpage.words.view(np.int16) < 0).any() for item in log.delivered)


@cocotb.test()
async def a_slow_reader_loses_whole_sets(dut):
    rig = await Rig.shortened(dut)
    await rig.collect(1)
    await Timer(2.5 * rig.period, "us")
    late = await rig.collect(1)
    assert late.sets[0].lost == 1

    @bridge
    def bank():
        state = [rig.host.read(register.at()) for register in (reg.SEQUENCE, reg.SWAPPED)]
        return state, [rig.host.access(reg.BANK.at(n), 4 * reg.SLOT_WORDS) for n in range(rig.cameras)]

    await rig.announcement()
    await bridge(rig.host.write)(reg.SET.at(), 1)
    before = await bank()
    await Timer(2.2 * rig.period, "us")
    assert await bank() == before
    assert not dut.irq.value
    await bridge(rig.host.write)(reg.SET.at(), 0)

    log = await rig.collect(2)
    assert [one.lost for one in log.sets] == [
        3,
        0,
    ]  # the one that was held past the driver, and two behind it
    assert await bridge(rig.host.read)(reg.LOST.at()) == 3
    for one in log.sets:
        assert all(0 < one.stamp - subpage.stamp < 1.5 * rig.period for subpage in one.subpages)
    assert all(log.skipped(camera) == 0 for camera in range(rig.cameras))


@cocotb.test()
async def what_finds_no_room_is_flagged(dut):
    rig = await Rig.powered(dut, speedup=4)
    await rig.start_shortened(period=55_000)
    await bridge(rig.host.write)(reg.IMU_TAIL.at(), 2)  # as if the reader had 126 samples still to fetch
    await rig.announcement()
    assert await bridge(rig.capture.faults)(rig.cameras) == Fault.MISSED
    assert await bridge(rig.host.read)(reg.IMU_HEAD.at()) == 1
    log = await rig.collect(1)
    assert (len(log.of(0)), log.skipped(0), log.faults(0)) == (3, 0, Fault.MISSED)


@cocotb.test()
async def every_eeprom_is_read_at_400_khz(dut):
    rig = await Rig.powered(dut)
    for bus in rig.buses:
        bus.limit_khz.value = 400
    await rig.start(programs.mlx90640_eeprom(rig.clock_hz))
    subpages = (await rig.next_set()).subpages
    assert len(subpages) == rig.cameras
    for subpage, bus in zip(subpages, rig.buses, strict=False):
        assert subpage.words.tolist() == [int(bus.mlx.eeprom[index].value) for index in range(832)]
    rig.check_buses()


@cocotb.test()
async def software_takes_one_bus_over(dut):
    rig = await Rig.shortened(dut)
    log = await rig.collect(1)
    assert await bridge(rig.host.read)(reg.CORE.at(1) + SR.at()) == 0xFFFFFFFF

    @bridge
    def take_over():
        controller = iic.Controller(rig.capture.core(1), rig.clock_hz, 400_000)
        assert controller.read_words(0x33, 0x2407, 1) == [sensors.word(1, sensors.EEPROM_SERIAL, 7)]
        assert rig.capture.faults(1) == Fault.NONE
        with pytest.raises(iic.IicError):
            controller.write_word(0x33, 0x2407, 0)
        assert rig.capture.faults(1) == Fault.BLOCKED_WRITE
        rig.capture.resume(1)

    await take_over()
    await rig.collect(4, log)
    assert log.sets[-1].subpages[-1].camera == 2
    assert log.of(1)[-1].subpage in log.sets[-1].subpages
    assert log.skipped(0) == log.skipped(2) == 0
    rig.check_buses([0, 2])


@cocotb.test()
async def every_access_completes(dut):
    """The host fails any access that takes more than 21 microseconds."""
    rig = await Rig.powered(dut)
    dut.deaf.value = 0b10

    @bridge
    def sweep():
        for offset in range(0x1FC, 1 << 17, 0x200):
            rig.host.write(offset, 0)
            deaf = offset == reg.CORE.at(1) + 0x1FC
            assert rig.host.read(offset) == (0xFFFFFFFF if deaf else 0)

    await sweep()
    dut.deaf.value = 0
    assert await bridge(rig.host.read)(reg.CORE.at(1) + SR.at()) == SR.word(rx_empty=1, tx_empty=1)


@cocotb.test()
async def an_amg8833_gives_ten_images_a_second(dut):
    rig = await Rig.powered(dut, sensor=sensors.Sensor.AMG8833)
    await rig.start(replace(programs.amg8833(rig.clock_hz), period=156_000))
    subpages = (await rig.next_set()).subpages
    assert len(subpages) == rig.cameras
    for camera, subpage in enumerate(subpages):
        model = rig.buses[camera].amg
        serial = int(model.frames.value) - 1
        assert subpage.words.tolist() == [
            *(sensors.word(camera, serial, i) & 0xFFF for i in range(64)),
            25 * 16,
        ]
        assert abs(subpage.stamp - rig.time_of(model.frame_cycle.value)) <= subpage.uncertainty
        assert subpage.flags == Fault.LOOSE_STAMP
    rig.check_buses()
