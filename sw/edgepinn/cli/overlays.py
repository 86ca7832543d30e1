"""The command that builds an overlay for the PYNQ-Z1."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import edgepinn
from edgepinn.cli.status import status

app = typer.Typer()


@app.command()
def overlay(
    run: Annotated[
        Path | None, typer.Argument(metavar="RUN", help="A quantized run; capture alone needs none.")
    ] = None,
    name: Annotated[
        str, typer.Option("--overlay", metavar="NAME", help="capture, or accelerator, which has both.")
    ] = "accelerator",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The overlay's folder (default: overlays/NAME).")
    ] = None,
    iic: Annotated[
        str | None, typer.Option(metavar="xilinx|edgepinn", help="Whose I2C controllers (default: xilinx).")
    ] = None,
    clock_mhz: Annotated[
        int | None, typer.Option(metavar="MHZ", help="25, 40, 50, 100 (the default) or 125.")
    ] = None,
) -> None:
    """Build the .bit and .hwh with Vivado; without it, write the project for a machine that has it."""
    with status() as progress:
        bitstream = edgepinn.overlay(
            run,
            name,
            out=out,
            iic=iic,
            clock_mhz=clock_mhz,
            announce=partial(print, flush=True),
            progress=progress,
        )
    print(
        f"Timing is met. Wrote {bitstream}; copy {bitstream.parent} to the board, which does not need its project/"
    )
