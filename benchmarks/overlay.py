"""Does a whole overlay leave room for the vendor's IP and for routing? By yosys: `make bench-overlay`.

All our modules go through one synthesis, joined as the Tcl joins them, with our six I2C controllers.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.results import Results
from edgepinn.compilation.design import Design
from edgepinn.compilation.resources import XC7Z020
from edgepinn.compilation.yosys import synthesize
from edgepinn.sim.system import Wires, write_system
from edgepinn.vivado.configuration import shipped_configuration
from edgepinn.vivado.project import RTL, Accelerator
from edgepinn.vivado.standin.netlist import cell_of
from tests.compilation.networks import built, random_deployment, stored

LUT_SHARE, DSP_SHARE, DELAY_NS = 0.7, 0.9, 6.0


def fabric(folder, system):
    """Our modules alone. Whatever joins them to the vendor's IP or to the pads becomes a port."""
    blocks, wire = system.blocks, Wires(system.blocks)
    ours = {name: cell for name, cell in blocks.cells.items() if cell.is_module}
    directions = {
        wire(*source.split("/")): "output" if cell_of(source) in ours else "input"
        for sink, source in blocks.drivers.items()
        if (cell_of(sink) in ours) != (cell_of(source) in ours)
    }
    declared = {name: f"wire [{width - 1}:0] {name}" for name, width in wire.widths.items()}
    lines = [
        f"module fabric ({', '.join(f'{way} {declared[name]}' for name, way in directions.items())});",
        *(f"{text};" for name, text in declared.items() if name not in directions),
        *(wire.instance(name, cell.kind, cell.properties) for name, cell in ours.items()),
        "endmodule\n",
    ]
    (folder / "fabric.sv").write_text("\n".join(lines))
    files = [file for file in system.design.files if file.parent == folder / RTL]
    return Design("fabric", [*files, folder / "fabric.sv"])


def measure(label, deployment):
    configuration = replace(shipped_configuration("accelerator" if deployment else "capture"), iic="edgepinn")
    with tempfile.TemporaryDirectory() as scratch:
        accelerator = deployment and Accelerator(built(deployment), deployment)
        found = synthesize(fabric(Path(scratch), write_system(Path(scratch), configuration, accelerator)))
    used = found.resources
    luts, dsps = used.luts / XC7Z020.luts, used.dsps / XC7Z020.dsps
    return {
        "overlay": label,
        "network": deployment and "-".join(map(str, deployment.network.shape)),
        "luts": used.luts,
        "lut_share": luts,
        "flip_flops": used.flip_flops,
        "dsps": used.dsps,
        "dsp_share": dsps,
        "bram18": used.bram18,
        "delay_ns": found.delay_ns,
        "met": luts < LUT_SHARE and dsps < DSP_SHARE and found.delay_ns < DELAY_NS and used.within(XC7Z020),
    }


def main():
    cases = {
        "capture": None,
        "accelerator, pendulum": stored("pendulum"),
        "accelerator, heat": stored("heat"),
        "accelerator, too large to unroll": random_deployment(0, (4, 64, 64, 2)),
    }
    rows = [measure(*case) for case in cases.items()]
    results = Results("overlay")
    results.section("overlays", "Our part of each overlay on the xc7z020, by yosys, before routing", rows)
    results.write(
        **{f"most_{key}": max(row[key] for row in rows) for key in ("lut_share", "dsp_share", "delay_ns")}
    )


if __name__ == "__main__":
    main()
