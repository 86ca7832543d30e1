"""The commands that make a quantized network and run it."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import edgepinn
from edgepinn.cli import summary
from edgepinn.cli.arguments import AsMeasured, OutFile, RunFolder, Seed, Texts, pairs
from edgepinn.cli.status import status

app = typer.Typer()


@app.command()
def quantize(
    run: RunFolder,
    tolerance: Annotated[
        float, typer.Option(help="Each output's RMS error, as a share of its magnitude.")
    ] = 1e-3,
    width: Annotated[
        int | None, typer.Option(help="The number of sines; by default the fewest that do.")
    ] = None,
    prune: Annotated[
        float,
        typer.Option(
            metavar="SHARE", help="Also train wider and remove this share of the neurons; keep the better."
        ),
    ] = 0.0,
    weight_bits: int | None = None,
    activation_bits: int | None = None,
    phase_bits: int | None = None,
    activation: Annotated[
        Literal["sine", "tanh"] | None, typer.Option(help="The table; by default the better.")
    ] = None,
    max_dt: Annotated[
        str | None, typer.Option(help="The longest step; by default a tenth of a period.")
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="BUILD_OR_RUN", help="Keep its shape and bit widths, so that no new bitstream is needed."
        ),
    ] = None,
    vary: Annotated[Texts, typer.Option(metavar="NAME", help="Make this parameter an input.")] = None,
    ranges: Annotated[
        Texts,
        typer.Option("--range", metavar="NAME=FROM:TO", help="Where a state or an input must be valid."),
    ] = None,
    operator: Annotated[
        bool, typer.Option("--operator", help="For a PDE: predict the next field from the present one.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Train the fitted equation's predictor or field, quantize it in Brevitas, and write RUN/model.onnx."""
    with status() as progress:
        result = edgepinn.quantize(
            run,
            tolerance=tolerance,
            width=width,
            prune=prune,
            weight_bits=weight_bits,
            activation_bits=activation_bits,
            phase_bits=phase_bits,
            activation=activation,
            max_dt=max_dt,
            like=like,
            vary=vary or (),
            ranges=pairs("--range", ranges),
            operator=operator,
            seed=seed,
            progress=progress,
        )
    print("\n".join(summary.quantize_lines(result, run)))


@app.command()
def infer(
    run: RunFolder,
    inputs: Annotated[Path, typer.Argument(metavar="INPUTS.csv", help="States, inputs and dt, in SI.")],
    out: OutFile,
    backend: Annotated[Literal["float", "integer", "onnx", "rtl", "board"], typer.Option()] = "integer",
    board: Annotated[
        str | None, typer.Option(metavar="OVERLAY", help="For --backend board: an overlay's folder, or sim.")
    ] = None,
    dt: Annotated[str | None, typer.Option(help="The step for every row, in place of a dt column.")] = None,
    as_measured: AsMeasured = False,
) -> None:
    """Run the quantized network on a table of states or points."""
    if backend == "board" and board is not None:
        from edgepinn.api.boards import infer_file_on_board  # The board has no pandas.

        flags = infer_file_on_board(board, run, inputs, out, dt, as_measured)
    else:
        table = edgepinn.infer(run, inputs, out, backend=backend, board=board, dt=dt, as_measured=as_measured)
        flags = table["out_of_range"].to_numpy()
    print(f"Wrote {len(flags)} rows to {out}")
    if flagged := int(flags.sum()):
        print(
            f"warning: {flagged} rows were outside the trained range and saturated; see out_of_range",
            file=sys.stderr,
        )
