"""The commands from several thermal cameras to one field."""

from pathlib import Path
from typing import Annotated

import typer

import edgepinn
from edgepinn.cli.arguments import Emissivity, Texts, pairs
from edgepinn.cli.status import status

app = typer.Typer()

Sources = Annotated[
    list[Path], typer.Argument(help="A recording, one from each board, or a video from each camera.")
]
BlockSize = Annotated[
    str, typer.Option(metavar="WIDTHxHEIGHT[xTHICKNESS]", help="The block's size, as 80x60x3mm.")
]
Columns = Annotated[Texts, typer.Option(metavar="NAME=ARRAY[:UNIT]", help="A video's T and t, as for `fit`.")]
Rate = Annotated[str | None, typer.Option(metavar="HZ", help="The frame rate of videos with no times.")]
Size = Annotated[str | None, typer.Option(metavar="COLSxROWS", help="Of the frames in raw files, as 32x24.")]


@app.command()
def calibrate(
    sources: Sources,
    block: BlockSize,
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="Where to write the calibration.")],
    corners: Annotated[
        Texts,
        typer.Option(
            metavar="CAMERA=C,R:C,R:C,R:C,R",
            help="The block's corners in pixels, from (0, 0) along its width.",
        ),
    ] = None,
    probe: Annotated[Path | None, typer.Option(metavar="LOG", help="The log of a reference probe.")] = None,
    probe_column: Annotated[
        Texts, typer.Option(metavar="T@X,Y=COLUMN[:UNIT]", help="Where the probe is, and its column.")
    ] = None,
    emissivity: Emissivity = None,
    column: Columns = None,
    rate: Rate = None,
    size: Size = None,
) -> None:
    """Align thermal cameras on a warm block, and match their temperatures."""
    with status() as progress:
        calibration = edgepinn.calibrate(
            *sources,
            block=block,
            out=out,
            corners=pairs("--corners", corners),
            probe=probe,
            probe_columns=probe_column or (),
            emissivity=emissivity,
            columns=column or (),
            rate=rate,
            size=size,
            progress=progress,
        )
    print(*calibration.lines(), f"Wrote {out}", sep="\n")


@app.command()
def fuse(
    sources: Sources,
    calibration: Annotated[Path, typer.Option(metavar="FILE.json", help="What `calibrate` wrote.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE.nc", help="Where to write the field; a report goes beside it.")
    ],
    step: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Between pictures; by default the cameras' own.")
    ] = None,
    emissivity: Emissivity = None,
    column: Columns = None,
    rate: Rate = None,
    size: Size = None,
) -> None:
    """Fuse calibrated cameras into one top-down field that `fit` takes."""
    with status() as progress:
        fused = edgepinn.fuse(
            *sources,
            calibration=calibration,
            out=out,
            step=step,
            emissivity=emissivity,
            columns=column or (),
            rate=rate,
            size=size,
            progress=progress,
        )
    print(*fused.lines(), f"Wrote {out} and {out.with_suffix('.html')}", sep="\n")


@app.command()
def plan(
    block: BlockSize,
    lens: Annotated[str, typer.Option(metavar="narrow|wide|DEGxDEG", help="The angle of view.")] = "narrow",
    distance: Annotated[
        str | None,
        typer.Option(metavar="LENGTH", help="To the block's middle; by default the closest that fits."),
    ] = None,
    angle: Annotated[
        list[float] | None,
        typer.Option(metavar="DEGREES", help="Above the block's plane; once for each camera."),
    ] = None,
    size: Annotated[str, typer.Option(metavar="COLSxROWS", help="The camera's pixels.")] = "32x24",
) -> None:
    """Show how much of a block each camera would cover, and how finely."""
    print(*edgepinn.plan(block, lens, distance, angle or (90.0,), size).lines(), sep="\n")
