"""Synthesis for the 7 series by yosys: counts, and the longest path through cells alone, with no routing."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgepinn.compilation import tools
from edgepinn.compilation.design import Design
from edgepinn.compilation.resources import Resources

# The LUTs that each primitive occupies (UG474). An inverter counts, although Vivado absorbs most.
_LUTS = {
    **dict.fromkeys([f"LUT{inputs}" for inputs in range(1, 7)], 1),
    **dict.fromkeys(["INV", "SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
    **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
}
_FLIP_FLOPS = dict.fromkeys(["FDRE", "FDSE", "FDCE", "FDPE"], 1)
_DSPS = {"DSP48E1": 1}
_BRAM18 = {"RAMB18E1": 1, "RAMB36E1": 2}


@dataclass(frozen=True)
class Synthesis:
    resources: Resources
    delay_ns: float
    cells: Mapping[str, int]


def synthesize(
    design: Design, netlist: Path | None = None, reading: Sequence[str] | None = None
) -> Synthesis:
    """`netlist` receives the mapped design as Verilog. `reading` replaces the commands that read the files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = design.copy_to(folder)
        parameters = [f"-G{name}={value}" for name, value in design.parameters.items()]
        script = [
            *(reading or [" ".join(["read_slang -j 1 --top", design.top, *parameters, *names])]),
            f"synth_xilinx -family xc7 -flatten -abc9 -noiopad -noclkbuf -top {design.top}",
            "tee -o cells.json stat -json",
            *(["write_verilog -noattr netlist.v"] if netlist else []),
            # Mapping leaves the cells' timing behind; this reads it again.
            "read_verilog -lib -specify -overwrite +/xilinx/cells_sim.v",
            "tee -o timing.txt sta",
        ]
        tools.run("yosys", ["-qq", "-p", "; ".join(script)], folder)
        cells = json.loads((folder / "cells.json").read_text())["design"]["num_cells_by_type"]
        timing = (folder / "timing.txt").read_text()
        if netlist:
            shutil.copyfile(folder / "netlist.v", netlist)
    path = re.search(r"Latest arrival time in .* is (\d+):", timing)
    if path is None:
        raise tools.failure("yosys's timing analysis", timing)
    counts = (
        sum(size * cells.get(name, 0) for name, size in kind.items())
        for kind in (_LUTS, _FLIP_FLOPS, _DSPS, _BRAM18)
    )
    return Synthesis(Resources(*counts), int(path[1]) / 1000, cells)


def cell_models() -> Path:
    """Yosys's behavioural models of the primitives, for simulating a netlist."""
    return Path(tools.require("yosys")).resolve().parents[1] / "share/yosys/xilinx/cells_sim.v"
