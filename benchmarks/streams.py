"""Latency and interval, measured alike for every design: rows are offered in every cycle, in Verilator.

The latency is the clock edges from the one that takes a row to the one at which its result is taken.
"""

import json
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from edgepinn.compilation.design import Design
from edgepinn.runtime import IntegerNetwork
from edgepinn.runtime.widths import largest
from edgepinn.sim.runner import build

ROWS = 1000
MOST_CYCLES = 100_000


@dataclass(frozen=True)
class Streamed:
    latency: int
    interval: float
    wrong_rows: int


def packed(values, bits: int) -> int:
    """Two's complement, with the first value lowest."""
    return sum(int(value) % (1 << bits) << (index * bits) for index, value in enumerate(np.ravel(values)))


def stream(design: Design, network: IntegerNetwork, lanes: tuple[int, int], ready: float = 1.0) -> Streamed:
    """`lanes` are the bits that an input and an output take up, and `ready` the share of cycles without a stall."""
    limit = largest(network.input_bits)
    rows = np.random.default_rng(0).integers(-limit, limit + 1, (ROWS, network.shape[0]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "offered.json").write_text(json.dumps([[packed(row, lanes[0]) for row in rows], ready]))
        build(design, "verilator", optimization="-O0").run(__name__, folder=folder)
        taken, given, results = json.loads((folder / "seen.json").read_text())
    used = packed([(1 << min(lanes[1], network.accumulator_bits[-1])) - 1] * network.shape[-1], lanes[1])
    pairs = zip(results, network(rows), strict=False)
    right = sum((result ^ packed(row, lanes[1])) & used == 0 for result, row in pairs)
    return Streamed(given[0] - taken[0], (given[-1] - given[0]) / (len(given) - 1), ROWS - right)


@cocotb.test()
async def offer(dut):
    words, ready = json.loads(Path("offered.json").read_text())
    taken, given, results = [], [], []
    Clock(dut.aclk, 10, "ns").start()
    dut.aresetn.value = dut.s_axis_tvalid.value = 0
    await ClockCycles(dut.aclk, 20)
    dut.aresetn.value = 1
    await ClockCycles(dut.aclk, 4)
    for cycle in range(MOST_CYCLES):
        dut.s_axis_tvalid.value = offering = len(taken) < len(words)
        dut.s_axis_tdata.value = words[len(taken) % len(words)]
        dut.m_axis_tready.value = taking = random.random() < ready
        await RisingEdge(dut.aclk)
        if offering and dut.s_axis_tready.value:
            taken.append(cycle)
        if taking and dut.m_axis_tvalid.value:
            given.append(cycle)
            results.append(int(dut.m_axis_tdata.value))
        if len(given) == len(words):
            break
    Path("seen.json").write_text(json.dumps([taken, given, results]))
