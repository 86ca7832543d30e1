"""The commands that read recordings."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import edgepinn
from edgepinn.cli.arguments import Emissivity, Reflected
from edgepinn.errors import EdgepinnError

app = typer.Typer()

_RECORDING = typer.Argument(metavar="FILE.mcap", help="A file that `record` wrote.")


@app.command()
def convert(
    recording: Annotated[Path, _RECORDING],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder for the files.")],
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    camera: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Only this camera, from 0; may be repeated.")
    ] = None,
    imu_only: Annotated[bool, typer.Option("--imu-only", help="No cameras, and so no emissivity.")] = False,
) -> None:
    """Turn a recording into a .npz video in kelvin for each camera, and a CSV file of the IMU's angle."""
    if camera and imu_only:
        raise EdgepinnError("--imu-only leaves the cameras out, and --camera asks for one; keep one of them")
    cameras = () if imu_only else camera or None
    result = edgepinn.convert(recording, out, emissivity=emissivity, reflected=reflected, cameras=cameras)
    print(*result.survey.lines(), sep="\n")
    if result.swing:
        print(f"  It {result.swing.line()}")
    print(f"Wrote {', '.join(file.name for file in result.files)} to {out}")
    for warning in result.warnings:
        print(f"warning: {warning}", file=sys.stderr)


@app.command()
def view(
    recording: Annotated[Path | None, _RECORDING] = None,
    board: Annotated[
        str | None, typer.Option(metavar="sim|OVERLAY", help="Watch a board live, in place of a recording.")
    ] = None,
    port: Annotated[int, typer.Option(help="On 127.0.0.1; 0 is any that is free.")] = 8640,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
) -> None:
    """Serve a page with each camera's image, rate and faults, and the skew between them."""
    with (
        suppress(KeyboardInterrupt),
        edgepinn.view(
            recording, board=board, port=port, emissivity=emissivity, reflected=reflected
        ) as viewer,
    ):
        print(f"Open {viewer.url} in a browser. Ctrl-C stops.", flush=True)
        viewer.wait()
