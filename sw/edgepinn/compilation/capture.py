"""The capture block's sources, and its top for the block design."""

from pathlib import Path

from edgepinn.board.registers.capture import MAX_CAMERAS
from edgepinn.compilation.design import Design
from edgepinn.errors import CompileError
from edgepinn.sources import HW
from edgepinn.templating import render

TOP = "edgepinn_capture"


def capture_sources() -> list[Path]:
    """All that the module `capture` needs, packages first."""
    return [
        *(HW / "registers" / name for name in ("capture_pkg.sv", "iic_pkg.sv")),
        *(HW / "common" / name for name in ("axil_registers.sv", "i2c_lines.sv")),
        *sorted((HW / "guard").glob("*.sv")),
        *sorted((HW / "capture").glob("*.sv")),
    ]


def capture_design(folder: Path, cameras: int = 5) -> Design:
    """Write the top into `folder`. A block design needs named ports for each bus, so it is written for a count."""
    if not 1 <= cameras <= MAX_CAMERAS:
        raise CompileError(f"the capture block takes 1 to {MAX_CAMERAS} cameras, not {cameras}")
    top = folder / f"{TOP}.v"
    top.write_text(render(__package__, f"{TOP}.v.j2", cameras=cameras), encoding="utf-8")
    return Design(TOP, [*capture_sources(), top])
