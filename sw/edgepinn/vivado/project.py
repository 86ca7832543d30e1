"""Writes a Vivado project that needs nothing outside its folder.

build.tcl, project.tcl, settings.tcl, pynq-z1.xdc
design/     the block design
rtl/        our modules and their tables
board/      what the board needs, to which a build adds the .bit and the .hwh
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from edgepinn import sources
from edgepinn.compilation.capture import capture_design
from edgepinn.compilation.iic import IIC
from edgepinn.compilation.rtl import FILE_LIST, write_rtl
from edgepinn.runtime.build import Build, save_build
from edgepinn.runtime.deployment import Deployment
from edgepinn.runtime.files import save_deployment
from edgepinn.vivado.configuration import Configuration

RTL, BOARD = "rtl", "board"


@dataclass(frozen=True)
class Accelerator:
    """The hardware, and the network that it starts with."""

    build: Build
    deployment: Deployment


def write_project(folder: Path, configuration: Configuration, accelerator: Accelerator | None = None) -> None:
    """The RTL is written afresh from data: what a run holds is never copied."""
    design, rtl, board = (folder / name for name in ("design", RTL, BOARD))
    for place in (design, rtl, board):
        place.mkdir(parents=True)
    files = [*capture_design(rtl).files, *(IIC.files if configuration.iic == "edgepinn" else ())]
    places = {
        folder: [sources.VIVADO / name for name in ("build.tcl", "project.tcl", "pynq-z1.xdc")],
        design: list((sources.HW / "design").glob("*.tcl")),
        rtl: [file for file in files if file.parent != rtl],
        board: list((sources.OVERLAYS / configuration.name).glob(f"{configuration.name}.ipynb")),
    }
    for place, originals in places.items():
        for original in originals:
            shutil.copyfile(original, place / original.name)
    if accelerator:
        write_rtl(accelerator.build, accelerator.deployment.network, rtl)
        (rtl / FILE_LIST).unlink()
        save_build(accelerator.build, board)
        save_deployment(accelerator.deployment, board)
    (folder / "settings.tcl").write_text(
        "# Written by `edgepinn overlay`.\n"
        f"set overlay_name {configuration.name}\n"
        f"set blocks {{capture{' accelerator' if accelerator else ''}}}\n"
        f"set iic {configuration.iic}\n"
        f"set clock_hz {configuration.clock_mhz * 1_000_000}\n"
    )
