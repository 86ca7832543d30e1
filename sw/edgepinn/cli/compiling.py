"""The command that turns a quantized network into hardware."""

from pathlib import Path
from typing import Annotated

import typer

import edgepinn
from edgepinn.cli.status import status

app = typer.Typer()


@app.command()
def compile(
    source: Annotated[Path, typer.Argument(metavar="RUN", help="A quantized run, or your own QONNX file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For a QONNX file (default: its name, less .onnx).")
    ] = None,
    rate: Annotated[
        str | None,
        typer.Option(help="Rows a second at 100 MHz, as 1e6 or 25MHz (default: the most that fit)."),
    ] = None,
    synthesize: Annotated[
        bool, typer.Option("--synthesize", help="Put yosys's counts and delay beside the estimate.")
    ] = False,
) -> None:
    """Take model.onnx through FINN to the accelerator's RTL, in RUN/rtl/."""
    with status() as progress:
        result = edgepinn.compile(source, out, rate=rate, synthesize=synthesize, progress=progress)
    print(*result.lines(), sep="\n")
