"""Each fault is flagged on its own bus and recovered from, while the other buses lose nothing.

Every subpage that is delivered is compared word by word, so a spoiled one that got through fails too.
"""

from dataclasses import replace

import cocotb
import numpy as np
from cocotb.task import bridge
from cocotb.triggers import Timer

from edgepinn.board import programs
from edgepinn.sensors.samples import Fault
from tests.hw.capture.rig import CHESS_64_HZ, Rig

VICTIM = 1


async def during(signal, value, microseconds, after=0):
    usual = int(signal.value)
    await Timer(after + 1, "us")
    signal.value = value
    await Timer(microseconds, "us")
    signal.value = usual


async def in_a_read(rig):
    """Wait until the victim is a few words into the read of a subpage."""
    mlx = rig.buses[VICTIM].mlx
    seen = int(mlx.subpages.value)
    for _ in range(rig.period // 100):
        await Timer(100, "us")
        if mlx.subpages.value != seen:
            await Timer(400, "us")
            return
    raise AssertionError("the camera measures nothing")


async def survive(rig, fault, sets, expected, log=None):
    """Run the coroutine `fault` beside the capture, which must be whole again in the last of the sets."""
    task = cocotb.start_soon(fault)
    log = await rig.collect(sets, log)
    assert task.done()
    assert expected in log.faults(VICTIM), f"flagged: {log.faults(VICTIM)!r}"
    assert log.sets[-1].faults[VICTIM] == Fault.NONE
    last = [subpage for subpage in log.sets[-1].subpages if subpage.camera == VICTIM]
    assert last
    assert all(subpage.flags == Fault.NONE for subpage in last)
    assert all(item.subpage.control == CHESS_64_HZ for item in log.delivered)
    others = [camera for camera in range(rig.cameras) if camera != VICTIM]
    for camera in others:
        assert (log.skipped(camera), log.faults(camera)) == (0, Fault.NONE)
        assert all(item.subpage.flags == Fault.NONE for item in log.of(camera))
    assert await bridge(rig.capture.faults)(rig.cameras) == Fault.NONE
    rig.check_buses([*others, rig.cameras])
    return log


@cocotb.test()
async def a_nack_at_each_byte(dut):
    """Xilinx/embeddedsw#379: the fifth is the last of a write, and shows only after the transfer."""
    rig = await Rig.shortened(dut)
    await rig.collect(1)
    for byte in range(1, 6):
        await survive(rig, during(rig.buses[VICTIM].nack_byte, byte, 4500), 2, Fault.NACK | Fault.MISSED)


@cocotb.test()
async def an_absent_camera_is_named_and_joins_when_plugged_in(dut):
    """Xilinx/embeddedsw#8."""
    rig = await Rig.powered(dut, speedup=4)
    rig.buses[VICTIM].plugged.value = 0
    await rig.start_shortened()
    log = await rig.collect(2)
    assert [one.faults[VICTIM] for one in log.sets] == [Fault.NACK] * 2
    assert not log.of(VICTIM)
    rig.buses[VICTIM].plugged.value = 1
    await survive(rig, Timer(1, "us"), 3, Fault.NACK, log)


@cocotb.test()
@cocotb.parametrize(microseconds=[100, 3000])
async def a_camera_unplugged_in_a_read_comes_back_with_its_defaults(dut, microseconds):
    rig = await Rig.shortened(dut)

    async def unplug():
        await in_a_read(rig)
        await during(rig.buses[VICTIM].plugged, 0, microseconds)

    # Back before the read ends, it misses no byte that it should have acknowledged.
    await survive(rig, unplug(), 5, Fault.RESTARTED | (Fault.NACK if microseconds > 1000 else Fault.NONE))


@cocotb.test()
@cocotb.parametrize(
    (
        ("line", "microseconds", "expected"),
        [
            ("hold_sda", 3000, Fault.STUCK_SDA),
            ("hold_scl", 2000, Fault.TIMEOUT),
            ("hold_scl", 26_000, Fault.STUCK_SCL),
        ],
    )
)
async def a_line_held_low_in_a_read(dut, line, microseconds, expected):
    rig = await Rig.shortened(dut)

    async def hold():
        await in_a_read(rig)
        await during(getattr(rig.buses[VICTIM], line), 1, microseconds)

    await survive(rig, hold(), 4 + microseconds // rig.period, expected)


@cocotb.test()
async def a_slow_bus_tears_subpages_and_loosens_stamps(dut):
    """melexis/mlx90640-library#33."""
    rig = await Rig.shortened(dut)
    log = await survive(rig, during(rig.buses[VICTIM].stretch_ns, 8000, 12_000), 5, Fault.NONE)
    assert sum(item.torn for item in log.of(VICTIM)) >= 2
    assert any(Fault.LOOSE_STAMP in item.subpage.flags for item in log.of(VICTIM))


@cocotb.test()
async def a_stall_around_the_ready_flag_loosens_only_the_stamp(dut):
    rig = await Rig.shortened(dut)

    async def stall():
        await in_a_read(rig)
        await during(rig.buses[VICTIM].hold_scl, 1, 700, after=3200)

    log = await survive(rig, stall(), 4, Fault.NONE)
    assert [item.subpage.flags for item in log.of(VICTIM) if item.subpage.flags] == [Fault.LOOSE_STAMP]
    assert log.skipped(VICTIM) == 0


@cocotb.test()
async def a_camera_that_answers_but_has_stopped(dut):
    rig = await Rig.shortened(dut)
    await survive(rig, during(rig.buses[VICTIM].ppm, -999_000, 8000), 11, Fault.SILENT)


@cocotb.test()
async def a_camera_that_ignores_the_trigger_runs_on(dut):
    rig = await Rig.powered(dut, speedup=4)
    mlx = rig.buses[VICTIM].mlx
    mlx.eeprom[12].value = CHESS_64_HZ  # so that its first subpage is a short one
    await during(rig.buses[VICTIM].plugged, 0, 1)
    before = int(mlx.trigger_cycle.value)
    deafness = cocotb.start_soon(during(rig.buses[VICTIM].nack_byte, 1, 1000, after=2000))
    await rig.start_shortened()
    await deafness
    await survive(rig, Timer(1, "us"), 5, Fault.UNTRIGGERED)
    assert mlx.trigger_cycle.value == before
    mlx.eeprom[12].value = 0x1901


@cocotb.test()
async def a_camera_that_forgets_its_settings_at_the_trigger_runs_on(dut):
    rig = await Rig.powered(dut, speedup=4)
    mlx = rig.buses[VICTIM].mlx

    async def forget():
        while True:
            await mlx.trigger_cycle.value_change
            mlx.control.value = 0x1901

    cocotb.start_soon(forget())
    await rig.start_shortened()
    await survive(rig, Timer(1, "us"), 5, Fault.UNTRIGGERED)


@cocotb.test()
async def a_read_taken_for_a_write_harms_nothing(dut):
    """melexis/mlx90640-library#61, on the EEPROM itself."""
    rig = await Rig.powered(dut)
    bus = rig.buses[VICTIM]
    await rig.start(replace(programs.mlx90640_eeprom(rig.clock_hz), period=9000))
    await during(bus.miss_restart, 1, 8000)
    assert (await rig.next_set()).faults[VICTIM] != Fault.NONE
    assert bus.mlx.eeprom_writes.value == 0


@cocotb.test()
async def a_core_that_stops_answering(dut):
    rig = await Rig.shortened(dut)
    await survive(rig, during(dut.deaf, 1 << VICTIM, 3000, after=500), 4, Fault.TIMEOUT)


@cocotb.test()
async def the_imu_is_refused_unplugged_and_stretched(dut):
    """fivdi/i2c-bus#46: the model also stretches at random, in every test."""
    rig = await Rig.shortened(dut)
    log = await rig.collect(5)
    for signal, value, microseconds, sets, expected in (
        (rig.imu.nack_byte, 3, 11_000, 3, Fault.NACK),
        (rig.imu.stretch_ns, 100_000, 11_000, 3, Fault.NONE),
        (rig.imu.plugged, 0, 10, 7, Fault.RESTARTED),
    ):
        cocotb.start_soon(during(signal, value, microseconds))
        await rig.collect(sets, log)
        assert await bridge(rig.capture.faults)(rig.cameras) == expected
        assert len(log.imu[-1]) + len(log.imu[-2]) > 0
    stamps, _ = rig.check_imu(log)
    flags = np.concatenate([samples.flags for samples in log.imu])
    assert (flags[1:] == Fault.MISSED).tolist() == (np.diff(stamps) > 15_000).tolist()
    assert flags.any()
    assert all(log.skipped(camera) == 0 for camera in range(rig.cameras))
