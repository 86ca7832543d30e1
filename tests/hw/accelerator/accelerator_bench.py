"""The generated top under cocotbext-axi's drivers. RUN holds its build and the deployment that it embeds."""

import itertools
import logging
import os
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamSink, AxiStreamSource

from edgepinn.board.registers.accelerator import CONTROL, ID, STATUS, WORD
from edgepinn.board.reload import reload_writes
from edgepinn.runtime import beats, load_deployment
from edgepinn.runtime.build import load_build
from tests.compilation.networks import probes, refitted

BUILD, EMBEDDED = load_build(os.environ["RUN"]), load_deployment(os.environ["RUN"]).network
IDLE, LOADING, SATURATED = (STATUS[name].mask for name in ("IDLE", "LOADING", "SATURATED"))
bounded = cocotb.test(timeout_time=2, timeout_unit="ms")


class Bench:
    """Weights outlast a reset, and so a test: `network` is what the hardware holds now."""

    network = EMBEDDED

    def __init__(self, dut):
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        clocking = dut.aclk, dut.aresetn, False
        self.dut = dut
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), *clocking)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), *clocking)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), *clocking)

    @classmethod
    async def started(cls, dut):
        dut.aresetn.value = 0
        Clock(dut.aclk, 10, "ns").start(start_high=False)
        await ClockCycles(dut.aclk, 2)
        bench = cls(dut)
        await bench.reset()
        cocotb.start_soon(bench.hold_stalled_beats())
        return bench

    async def reset(self):
        self.dut.aresetn.value = 0
        await RisingEdge(self.dut.aclk)
        self.source.clear()
        self.sink.clear()
        self.dut.aresetn.value = 1
        await RisingEdge(self.dut.aclk)

    async def hold_stalled_beats(self):
        """AXI4-Stream: a beat that is offered stays, unchanged, until it is taken."""
        dut, stalled = self.dut, None
        while True:
            await RisingEdge(dut.aclk)
            offered = (dut.m_axis_tdata.value, dut.m_axis_tlast.value) if dut.m_axis_tvalid.value else None
            assert stalled is None or offered == stalled or not dut.aresetn.value
            stalled = None if dut.m_axis_tready.value else offered

    def stall(self, offered, taken):
        self.source.set_pause_generator(random.random() >= offered for _ in itertools.count())
        self.sink.set_pause_generator(random.random() >= taken for _ in itertools.count())

    def send(self, rows, frames=1):
        parts = np.array_split(rows, frames)
        for part in parts:
            self.source.send_nowait(part.tobytes())
        return parts

    async def expect(self, parts):
        """Frame by frame, which checks TLAST."""
        for part in parts:
            assert (
                bytes((await self.sink.recv()).tdata) == beats.respond(BUILD, Bench.network, part).tobytes()
            )

    async def status(self):
        return await self.bus.read_dword(STATUS.at())

    async def begin_reload(self):
        await self.bus.write_dword(CONTROL.at(), CONTROL.word(LOAD=1))

    async def write(self, writes):
        for offset, value in writes:
            await self.bus.write_dword(offset, value)


@bounded
async def stalls_lose_nothing(dut):
    bench = await Bench.started(dut)
    for offered, taken, rows in ((1, 1, 60), (0.5, 0.5, 60), (0.05, 1, 25), (1, 0.01, 25)):
        bench.stall(offered, taken)
        await bench.expect(bench.send(probes(BUILD, 10, seed=rows)[-rows:], frames=7))
    assert await bench.status() & IDLE


@bounded
async def saturation_is_remembered_until_cleared(dut):
    bench = await Bench.started(dut)
    limit = 2 ** (BUILD.input_bits - 1) - 1
    for value, expected in ((limit, 0), (-limit, 0), (limit + 1, SATURATED), (-limit - 1, SATURATED)):
        rows = np.zeros((3, BUILD.shape[0]), dtype=np.int64)
        rows[1, -1] = value
        await bench.expect(bench.send(beats.pack(BUILD, rows)))
        assert await bench.status() == IDLE | expected
        await bench.bus.write_dword(CONTROL.at(), CONTROL.word(CLEAR=1))
        assert await bench.status() == IDLE


@bounded
async def every_address_answers_and_stray_words_change_nothing(dut):
    bench = await Bench.started(dut)
    await bench.write((offset, 0xFFFFFFFF) for offset in (ID.at(), STATUS.at(), WORD.at(), 0x108, 0xFFC))
    assert await bench.bus.read_dword(ID.at()) == BUILD.hardware_id
    assert [await bench.bus.read_dword(offset) for offset in (0x100, 0xFFC)] == [0, 0]
    await bench.expect(bench.send(probes(BUILD, 5)[-5:]))


@bounded
async def a_reset_in_mid_stream_leaves_no_row_behind(dut):
    bench = await Bench.started(dut)
    for cycles in random.sample(range(3, 2 * BUILD.latency + 4), 10):
        bench.stall(1, random.choice([0, 0.5, 1]))
        bench.send(probes(BUILD, 40))
        await ClockCycles(dut.aclk, cycles)
        await bench.reset()
        assert await bench.status() == IDLE
        bench.stall(1, 1)
        await bench.expect(bench.send(probes(BUILD, 4, seed=cycles)[-4:]))


@bounded
async def a_reload_in_mid_stream_mixes_no_weights(dut):
    bench = await Bench.started(dut)
    old, new, rows = Bench.network, refitted(EMBEDDED, 1), probes(BUILD, 100)
    writes = reload_writes(BUILD, new)
    bench.stall(1, 0)
    bench.send(rows, frames=len(rows))
    await ClockCycles(dut.aclk, 2 * (BUILD.latency + BUILD.interval))

    await bench.begin_reload()
    await bench.write(writes)  # Too early: rows are stalled inside, so these must be dropped.
    assert await bench.status() & (IDLE | LOADING) == LOADING
    bench.stall(1, 1)
    await ClockCycles(dut.aclk, 2 * BUILD.latency + 10)
    assert await bench.status() & (IDLE | LOADING) == IDLE | LOADING
    before = bench.sink.count()
    await bench.begin_reload()
    await bench.write(writes)
    Bench.network = new

    answers = b"".join([bytes((await bench.sink.recv()).tdata) for _ in rows])
    expected = beats.respond(BUILD, old, rows[:before]), beats.respond(BUILD, new, rows[before:])
    assert 0 < before < len(rows)
    assert answers == np.vstack(expected).tobytes()


@bounded
async def half_a_reload_takes_no_rows_even_after_a_reset(dut):
    bench = await Bench.started(dut)
    writes = reload_writes(BUILD, EMBEDDED)
    await bench.begin_reload()
    await bench.write(writes[:-1])
    await bench.reset()
    parts = bench.send(probes(BUILD, 5)[-5:])
    await ClockCycles(dut.aclk, 2 * BUILD.latency)
    assert await bench.status() == IDLE | LOADING
    assert bench.sink.empty()
    await bench.write(writes[-1:])
    Bench.network = EMBEDDED
    await bench.expect(parts)
