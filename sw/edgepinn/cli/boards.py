"""The commands that use a board."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import edgepinn
from edgepinn.cli.arguments import Emissivity, Reflected
from edgepinn.cli.endings import ending_as_by_ctrl_c
from edgepinn.cli.status import status
from edgepinn.errors import BoardError

app = typer.Typer()

Board = Annotated[
    str,
    typer.Option(
        metavar="FOLDER|sim|rtl", help="An overlay's folder; or a simulated board, fast or from the RTL."
    ),
]
Rate = Annotated[
    float, typer.Option(metavar="HZ", help="Subpages a second, two to an image: 0.5, 1, 2 ... 64.")
]
Pattern = Annotated[
    Literal["chess", "interleaved"],
    typer.Option(help="Chess is the calibrated one; 64 Hz needs interleaved."),
]


@app.command()
def selftest(board: Board, rate: Rate = 32, pattern: Pattern = "chess") -> None:
    """Check the accelerator, measure each bus's rate and margin, and name every dead sensor."""
    test = edgepinn.selftest(board, rate=rate, pattern=pattern)
    print(test)
    if problems := test.failures or test.warnings:
        raise BoardError(f"the self-test failed: {problems[0]}")


@app.command()
def record(
    out: Annotated[Path, typer.Argument(metavar="FILE.mcap", help="A new file.")],
    board: Board,
    seconds: Annotated[float | None, typer.Option(help="How long; by default until Ctrl-C.")] = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    rate: Rate = 32,
    pattern: Pattern = "chess",
) -> None:
    """Test the board, then record the raw words of its cameras and its IMU."""
    with status() as progress, ending_as_by_ctrl_c():
        recorded = edgepinn.record(
            out,
            board,
            seconds=seconds,
            emissivity=emissivity,
            reflected=reflected,
            rate=rate,
            pattern=pattern,
            progress=progress,
            tested=lambda test: print(test, flush=True),
        )
    print("\n".join(recorded.lines()))
    for warning in recorded.warnings:
        print(f"warning: {warning}", file=sys.stderr)
