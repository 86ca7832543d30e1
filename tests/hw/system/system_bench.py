"""The whole overlay from the processor's side. Addresses and interrupt lines come from its .hwh, as in pynq."""

import os
from pathlib import Path
from xml.etree import ElementTree

import cocotb
import numpy as np
import pytest
from cocotb.simtime import get_sim_time
from cocotb.task import bridge, resume

from edgepinn.board.capture import Capture
from edgepinn.board.iic import Controller
from edgepinn.board.registers import accelerator as registers
from edgepinn.board.registers.capture import PERIOD
from edgepinn.errors import BoardError
from edgepinn.runtime import beats, load_deployment
from edgepinn.runtime.build import load_build
from edgepinn.sim import sensors
from edgepinn.sim.processor import Processor
from tests.compilation.networks import probes


class Window:
    """pynq's MMIO, for a driver that runs under `bridge`."""

    def __init__(self, processor, base):
        self.array = self
        self.read = resume(lambda offset: processor.read(base + offset))
        self.write = resume(lambda offset, value: processor.write(base + offset, value))
        self._words = resume(lambda first, count: processor.read_words(base + 4 * first, count))

    def __getitem__(self, words):
        return self._words(words.start, words.stop - words.start)


def addresses():
    hwh = ElementTree.parse(Path(os.environ["PROJECT"], "simulated.hwh"))
    return {found.get("INSTANCE"): int(found.get("BASEVALUE"), 16) for found in hwh.iter("MEMRANGE")}


async def booted(dut, *interrupts):
    """With these inputs of the interrupt controller enabled, as pynq does it."""
    processor = Processor(dut)
    await processor.reset()
    await processor.write(addresses()["interrupts"] + 0x1C, 3)
    for line in interrupts:
        await processor.write(addresses()["interrupts"] + 0x10, 1 << line)
    assert not processor.irq
    return processor


async def capture_driver(processor):
    return await bridge(Capture)(Window(processor, addresses()["capture"]))


@cocotb.test()
async def each_bus_reaches_the_sensor_at_its_place_on_the_headers(dut):
    processor = await booted(dut)
    capture = await capture_driver(processor)

    @bridge
    def read(bus, address, pointer, count):
        controller = Controller(capture.core(bus), capture.clock_hz, 400_000, resume(processor.wait))
        return int.from_bytes(controller.read(address, pointer, count), "big")

    for camera in range(capture.cameras):
        identity = await read(camera, 0x33, b"\x24\x07", 2)
        assert identity == sensors.word(camera, sensors.EEPROM_SERIAL, 7), "another camera answered"
        assert getattr(dut, f"camera_{camera}").checks.violations.value == 0
    assert await read(capture.cameras, 0x28, b"\x00", 1) == 0xA0


@cocotb.test()
async def a_set_interrupts_the_processor_on_time(dut):
    processor = await booted(dut, 0)
    capture = await capture_driver(processor)
    await processor.write(addresses()["capture"] + PERIOD.at(), 100)
    began = get_sim_time("us")

    assert await processor.wait_for_irq(200e-6), "no set"
    assert abs(get_sim_time("us") - began - 100) < 2
    assert await bridge(capture.take)()
    await processor.write(addresses()["interrupts"] + 0x0C, 1)
    assert not processor.irq


@cocotb.test()
async def rows_go_from_memory_through_the_accelerator_and_back(dut):
    processor, board = await booted(dut, 2), Path(os.environ["PROJECT"], "board")
    build, network, dma = load_build(board), load_deployment(board).network, addresses()["dma"]
    assert await processor.read(addresses()["accelerator"] + registers.ID.at()) == build.hardware_id

    rows = probes(build, 20)
    expected = beats.respond(build, network, rows).tobytes()
    processor.load(0x1010_0000, rows.tobytes())
    # A DMA with the default 14 bits of length would take this buffer for one of 16 bytes.
    for channel, address, length in ((0x30, 0x1020_0000, 0x4010), (0, 0x1010_0000, rows.size)):
        for offset, value in ((0, 0x1001), (0x18, address), (0x28, length)):
            await processor.write(dma + channel + offset, value)

    assert await processor.wait_for_irq(100e-6), "no interrupt"
    assert await processor.read(dma + 0x34) & 0x1002 == 0x1002, "the interrupt came early"
    assert await processor.read(dma + 0x58) == len(expected)
    assert processor.dump(0x1020_0000, len(expected)) == expected


@cocotb.test()
async def every_access_completes(dut):
    processor, rng = await booted(dut), np.random.default_rng(0)
    for name, size in (
        ("capture", 1 << 17),
        ("accelerator", 1 << 12),
        ("dma", 1 << 16),
        ("interrupts", 1 << 16),
    ):
        for offset in [size - 4, *(4 * rng.integers(0, size // 4, 20)).tolist()]:
            await processor.write(
                addresses()[name] + offset, await processor.read(addresses()[name] + offset)
            )
    for access in (processor.read(0x4002_0000), processor.write(0x7FFF_FFFC, 0)):
        with pytest.raises(BoardError, match="bus error"):
            await access
