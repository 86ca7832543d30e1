"""A network on the RTL matrix-vector units that finn-plus installs, in copies that the open tools can read."""

import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.streams import packed
from edgepinn.compilation.design import Design
from edgepinn.compilation.yosys import Synthesis, cell_models, synthesize
from edgepinn.runtime import IntegerNetwork

SOURCES = ("mvu_pkg.sv", "add_multi.sv", "replay_buffer.sv", "mvu.sv", "mvu_vvu_axi.sv")
PATCHES = {
    # Verilator takes no constant function inside a generate block, so this moves it before the block.
    "add_multi.sv": (r"(\tif\(L < 1\) .*?)(\t\ttypedef int .*? : init_leaf_loads\n)", r"\2\1"),
    # yosys takes no delay, and this block only warns in simulation.
    "mvu.sv": (r"\tif\(1\) begin : blkRecoveryWatch.*?end : blkRecoveryWatch\n", ""),
}
LONGER_QUEUE = {"mvu_vvu_axi.sv": (r"(MAX_IN_FLIGHT = CORE_PIPELINE_DEPTH)", r"\1 + 2")}
"""Without it, back-pressure overflows the output queue. It adds no latency."""
SHIFT_BITS = 7


def design(network: IntegerNetwork, tables: int, folder: Path, mended: bool = True) -> Design:
    folder.mkdir(parents=True)
    patches = PATCHES | LONGER_QUEUE if mended else PATCHES
    for name in SOURCES:
        text = (files("finn") / "finn-rtllib" / "mvu" / name).read_text(encoding="utf-8")
        if name in patches:
            text, count = re.subn(*patches[name], text, flags=re.DOTALL)
            assert count == 1, f"FINN's {name} has changed"
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "network.svh").write_text(_parameters(network, tables))
    table = network.layers[0].table
    half_wave = np.concatenate([table.entries, -table.entries[::-1]]) % (1 << table.bits)
    np.savetxt(folder / "half_wave.hex", half_wave, fmt="%x")
    generated = [folder / name for name in (*SOURCES, "network.svh", "half_wave.hex")]
    return Design("stock_finn", [*generated, Path(__file__).with_suffix(".sv")])


def lanes(network: IntegerNetwork) -> tuple[int, int]:
    return network.input_bits, max(network.accumulator_bits)


def synthesis(design: Design) -> Synthesis:
    """FINN instantiates the DSP, whose parameters the reader must be told of: yosys's model lists them."""
    model = re.search(
        r"^module DSP48E1 .*?\);(\s*parameter[^;]*;[^\n]*)*", cell_models().read_text(), re.M | re.S
    )
    box = design.files[0].with_name("dsp.sv")
    box.write_text(f"(* blackbox *) {model[0]}\nendmodule\n")
    design = replace(design, files=[*design.files, box])
    names = " ".join(file.name for file in design.files if file.suffix == ".sv")
    lenient = "--allow-use-before-declare --ignore-timing --ignore-assertions"
    return synthesize(
        design, reading=[f"read_slang -j 1 {lenient} --top {design.top} {names}", "delete =DSP48E1"]
    )


def _parameters(network: IntegerNetwork, tables: int) -> str:
    first, last = network.layers
    inputs, hidden, outputs = network.shape
    sum_bits, phase_bits = max(network.accumulator_bits), first.table.phase_bits
    sizes = {
        "INPUTS": inputs,
        "HIDDEN": hidden,
        "OUTPUTS": outputs,
        "TABLES": tables,
        "BITS": network.input_bits,
        "WEIGHT_BITS": first.weight_bits,
        "SUM_BITS": sum_bits,
        "PHASE_BITS": phase_bits,
    }
    by_beat = last.weights.reshape(outputs, -1, tables).swapaxes(0, 1)
    arrays = {
        "FIRST_WEIGHTS": (first.weights.reshape(-1, tables, inputs), first.weight_bits),
        "FIRST_BIASES": (first.bias.reshape(-1, tables), sum_bits),
        "SHIFTS": (first.shifts.reshape(-1, tables) + phase_bits, SHIFT_BITS),
        "LAST_WEIGHTS": (by_beat, last.weight_bits),
        "LAST_BIASES": (last.bias, sum_bits),
    }
    lines = [f"localparam int {name} = {size}" for name, size in sizes.items()]
    for name, (values, bits) in arrays.items():
        dimensions = "".join(f"[{size - 1}:0]" for size in (*values.shape, bits))
        lines.append(f"localparam logic {dimensions} {name} = {values.size * bits}'h{packed(values, bits):x}")
    return ",\n".join(lines) + "\n"
