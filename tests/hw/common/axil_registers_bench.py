import itertools
import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, gather
from cocotbext.axi import AxiLiteBus, AxiLiteMaster


async def memory(dut, words, accesses):
    """Answers each access after 0 to 3 cycles."""
    while True:
        await FallingEdge(dut.aclk)
        dut.done_i.value = 0
        if dut.write_o.value or dut.read_o.value:
            writing = bool(dut.write_o.value)
            accesses.append(writing)
            for _ in range(random.randrange(4)):
                await FallingEdge(dut.aclk)
            if writing:
                words[int(dut.address_o.value)] = int(dut.write_data_o.value)
            dut.read_data_i.value = words[int(dut.address_o.value)]
            dut.done_i.value = 1


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def each_access_happens_once_under_stalls(dut):
    Clock(dut.aclk, 10, "ns").start(start_high=False)
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk, dut.aresetn, False)
    writer, reader = master.write_if, master.read_if
    for channel in (
        writer.aw_channel,
        writer.w_channel,
        writer.b_channel,
        reader.ar_channel,
        reader.r_channel,
    ):
        channel.set_pause_generator(random.random() < 0.5 for _ in itertools.count())
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 3)
    dut.aresetn.value = 1
    stored = {4 * index: random.getrandbits(32) for index in range(50)}
    written = {0x800 + 4 * index: random.getrandbits(32) for index in range(50)}
    words, accesses = dict(stored), []
    cocotb.start_soon(memory(dut, words, accesses))

    _, read = await gather(master.write_dwords(0x800, written.values()), master.read_dwords(0, 50))

    assert read == list(stored.values())
    assert words == stored | written
    assert len(accesses) == 100
    assert 10 < sum(accesses[:50]) < 40
