"""The command that closes the loop."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import edgepinn
from edgepinn.cli.arguments import RunFolder, Seed, Texts, pairs
from edgepinn.cli.status import status
from edgepinn.errors import ControlError

app = typer.Typer()


@app.command()
def control(
    run: RunFolder,
    plant: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.py", help="Your read() and write(); by default the equation is simulated."
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="How long; by default ten horizons, or for your plant until Ctrl-C.")
    ] = None,
    backend: Annotated[Literal["integer", "rtl", "board"], typer.Option(help="Who plans.")] = "integer",
    board: Annotated[
        str | None, typer.Option(metavar="FOLDER|sim", help="The overlay, for --backend board.")
    ] = None,
    goal: Annotated[
        Path | None, typer.Option(metavar="FILE.nt", help="A control block, which the run keeps from now on.")
    ] = None,
    target: Annotated[
        Texts, typer.Option(metavar="NAME=VALUE", help="Another value for a target, as phi=170deg.")
    ] = None,
    rollouts: Annotated[int, typer.Option(help="In each plan.")] = 1000,
    initial: Annotated[
        Texts,
        typer.Option(metavar="NAME=VALUE", help="A simulated plant's state; by default the log's first."),
    ] = None,
    values: Annotated[
        Texts, typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the simulated plant alone.")
    ] = None,
    mismatch: Annotated[
        float, typer.Option(metavar="SHARE", help="How far its other fitted parameters are off, as 0.05.")
    ] = 0.0,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="A log of every step, in SI.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="A page that replays it.")] = None,
) -> None:
    """Drive a plant to the model's goal with the quantized predictor, within its limits."""
    from edgepinn.controlling.outcome import Stopped

    try:
        with status() as progress:
            outcome = edgepinn.control(
                run,
                plant,
                seconds=seconds,
                backend=backend,
                board=board,
                goal=goal,
                targets=pairs("--target", target),
                rollouts=rollouts,
                initial=pairs("--initial", initial),
                values=pairs("--set", values),
                mismatch=mismatch,
                seed=seed,
                out=out,
                report=report,
                progress=progress,
            )
    except Stopped as stop:
        outcome = stop.outcome
    for line in (*outcome.lines(), *(f"Wrote {file}" for file in (out, report) if file)):
        print(line)
    if outcome.failure:
        raise ControlError(outcome.failure)
