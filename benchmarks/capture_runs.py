"""The cocotb half of benchmarks/capture.py: whole frames at the real clock. Each test leaves NAME.json."""

import json
from pathlib import Path

import cocotb
import numpy as np

from edgepinn.board import programs
from edgepinn.sensors.samples import Fault
from tests.hw.capture.rig import CHESS_32_HZ, CHESS_64_HZ, INTERLEAVED_64_HZ, Rig

# Around the edge of what chess at 64 Hz allows.
EDGE = (-0.05, 0.0, 0.005, 0.01, 0.05)


async def record(rig, name, camera, seconds):
    """`Rig.collect` compares every word and stamp with the models' own, and fails on a wrong one."""
    starts = await rig.trigger(camera, programs.bno055(rig.clock_hz))
    await rig.collect(1)
    log = await rig.collect(round(seconds * 1e6 / camera.period) + 1)
    rig.check_buses()
    stamps, _ = rig.check_imu(log)
    figures = {
        "seconds": len(log.sets) * camera.period / 1e6,
        "sets_lost": sum(one.lost for one in log.sets),
        "trigger_skew_us": float(np.ptp(starts)),
        "largest_skew_ms": max(one.skew or 0 for one in log.sets) / 1e3,
        "imu_samples": len(stamps),
        "imu_lost": int(np.sum(np.diff(stamps) != 10_000)),
        "cameras": [camera_figures(rig, log, bus, camera) for bus in range(rig.cameras)],
    }
    Path(f"{name}.json").write_text(json.dumps(figures))


def camera_figures(rig, log, camera, program):
    items = log.of(camera)
    whole = [item for item in items if not item.torn]
    tight = [item for item in whole if Fault.LOOSE_STAMP not in item.subpage.flags]
    seconds = (items[-1].subpage.stamp - items[0].subpage.stamp) / 1e6
    return {
        "oscillator_percent": rig.buses[camera].ppm.value.to_signed() / 1e4,
        "scl_khz": 1e3 * program.read_clocks / rig.capture.read_times[camera],
        "subpages": len(items),
        "images_per_second": max(len(whole) - 1, 0) / 2 / seconds,
        "lost": log.skipped(camera),
        "torn": len(items) - len(whole),
        "loose_stamps": len(whole) - len(tight),
        "stamp_error_us": max((abs(item.error) for item in tight), default=None),
        "uncertainty_us": max((item.subpage.uncertainty for item in tight), default=None),
    }


@cocotb.test()
async def chess_32_hz(dut):
    rig = await Rig.powered(dut)
    await record(rig, "chess_32_hz", programs.mlx90640(CHESS_32_HZ, rig.clock_hz), 1.0)


@cocotb.test()
async def interleaved_64_hz(dut):
    rig = await Rig.powered(dut)
    await record(rig, "interleaved_64_hz", programs.mlx90640(INTERLEAVED_64_HZ, rig.clock_hz), 1.0)


@cocotb.test()
@cocotb.parametrize((("name", "rise_s"), [("chess_64_hz_tuned", 140e-9), ("chess_64_hz", 0.0)]))
async def chess_64_hz(dut, name, rise_s):
    """The guard's two cycles add 20 ns to the wires' rise."""
    rig = await Rig.powered(dut, errors=EDGE)
    await record(rig, name, programs.mlx90640(CHESS_64_HZ, rig.clock_hz, rise_s=rise_s), 0.15)
