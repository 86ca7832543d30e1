"""The commands that check a model, fit it and predict from it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import edgepinn
from edgepinn.cli import summary
from edgepinn.cli.arguments import (
    AsMeasured,
    Emissivity,
    ModelName,
    OutFile,
    Reflected,
    RunFolder,
    Seed,
    Texts,
    pairs,
)
from edgepinn.cli.status import status

app = typer.Typer()


@app.command()
def check(model: ModelName) -> None:
    """Check a model's syntax and dimensions, and list what it declares."""
    print("\n".join(edgepinn.check(model).lines()))


@app.command()
def fit(
    model: ModelName,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The folder for the results.")],
    data: Annotated[
        list[Path] | None, typer.Argument(help="Logs or recordings; they share the parameters.")
    ] = None,
    column: Annotated[
        Texts,
        typer.Option(
            metavar="NAME=COLUMN[:UNIT]", help="Which column holds NAME: a header, or a number from 1."
        ),
    ] = None,
    rate: Annotated[
        str | None, typer.Option(metavar="HZ", help="The sample rate, if there is no time column.")
    ] = None,
    values: Annotated[
        Texts, typer.Option("--set", metavar="NAME=VALUE", help="Change a constant, or fix an unknown.")
    ] = None,
    guess: Annotated[
        Texts, typer.Option(metavar="NAME=VALUE", help="Where to start an unknown, as L=30cm.")
    ] = None,
    ranges: Annotated[
        Texts,
        typer.Option(
            "--range", metavar="NAME=FROM:TO", help="The stretch to solve over, or an unknown's bounds."
        ),
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The network's own error, as a share of each field.")
    ] = None,
    method: Annotated[
        Literal["pinn", "gp", "node", "network"],
        typer.Option(
            help="`gp` is a Gaussian process, for linear equations; `node` learns the whole right-hand side, "
            "a neural ODE; `network` drops the physics."
        ),
    ] = "pinn",
    seed: Seed = 0,
    pitch: Annotated[
        str | None,
        typer.Option(metavar="LENGTH", help="A pixel's width on the object, as 2.5mm or 2.5mm+-4%."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="COLSxROWS", help="Of the frames in a raw file, as 32x24.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="COL0:COL1,ROW0:ROW1", help="The pixels to fit.")
    ] = None,
    mask: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A picture that is zero where not to fit.")
    ] = None,
    smooth: Annotated[
        int | None, typer.Option(metavar="FRAMES", help="Savitzky-Golay smoothing; never needed.")
    ] = None,
    every: Annotated[int, typer.Option(metavar="N", help="Keep one frame in N.")] = 1,
    camera: Annotated[int | None, typer.Option(metavar="N", help="Which of a recording's cameras.")] = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    device: Annotated[
        str | None, typer.Option(metavar="cuda", help="Factor a field's matrices through torch.")
    ] = None,
) -> None:
    """Fit a model to logs and report its parameters, or solve it from its conditions."""
    with status() as progress:
        run = edgepinn.fit(
            model,
            *data or (),
            out=out,
            columns=column or (),
            rate=rate,
            values=pairs("--set", values),
            guesses=pairs("--guess", guess),
            ranges=pairs("--range", ranges),
            tolerance=tolerance,
            method=method,
            seed=seed,
            device=device,
            progress=progress,
            pitch=pitch,
            size=size,
            region=region,
            mask=mask,
            smooth=smooth,
            every=every,
            camera=camera,
            emissivity=emissivity,
            reflected=reflected,
        )
    print("\n".join(summary.fit_lines(run.report, out)))


@app.command()
def predict(
    run: RunFolder,
    points: Annotated[
        Path, typer.Argument(metavar="POINTS.csv", help="Times; and any new inputs to simulate.")
    ],
    out: OutFile,
    as_measured: AsMeasured = False,
    record: Annotated[int, typer.Option(help="Which record to predict, from 1.")] = 1,
    initial: Annotated[Texts, typer.Option(metavar="STATE=VALUE", help="Simulate from this state.")] = None,
    warm_up: Annotated[
        int, typer.Option(help="How many readings among new inputs set the initial state.")
    ] = 5,
    bands: Annotated[bool, typer.Option(help="Add the 95% bands.")] = True,
) -> None:
    """Add the fields, their rates and their bands to a table of points, inside the record or beyond it."""
    with status() as progress:
        progress("predicting")
        start = pairs("--initial", initial)
        table = edgepinn.predict(
            run,
            points,
            out,
            as_measured=as_measured,
            record=record,
            initial=start,
            warm_up=warm_up,
            bands=bands,
        )
    print(f"Wrote {len(table)} rows to {out}")
