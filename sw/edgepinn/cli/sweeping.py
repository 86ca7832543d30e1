"""The command that compares methods, models and settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import edgepinn
from edgepinn.cli.arguments import ModelName, Texts, pairs
from edgepinn.cli.status import status
from edgepinn.errors import SweepError

if TYPE_CHECKING:
    from edgepinn.sweeping.table import Sweep

app = typer.Typer()

SHOWN_ROWS, SHOWN_CAUSES = 40, 5
_RESULTS = ("error", "rmse_", "fit_seconds", "shape", "network_error", "estimated_dsps", "estimated_bram18")


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


@app.command()
def sweep(
    model: ModelName,
    out: Annotated[Path, _option("FOLDER", "For the table and the page; what it holds is not run again.")],
    data: Annotated[list[Path] | None, typer.Argument(help="Logs; with none, MODEL is simulated.")] = None,
    others: Annotated[
        Texts, _option("MODEL", "Another model to compare; may be repeated.", "--model")
    ] = None,
    method: Annotated[Texts, _option("pinn,network", "The methods of `fit`.")] = None,
    points: Annotated[Texts, _option("10,100,all", "How many samples of each sensor to train on.")] = None,
    spacing: Annotated[Texts, _option("even,random,first", "How those are chosen.")] = None,
    noise: Annotated[Texts, _option("0,0.1,5%", "Standard deviations to add to them.")] = None,
    seed: Annotated[Texts, _option("0..9", "For the points, the noise, the fit and the network.")] = None,
    width: Annotated[Texts, _option("4,8,auto", "This and the next four quantize each fit.")] = None,
    prune: Annotated[Texts, _option("0,0.5", "The share of neurons to prune.")] = None,
    weight_bits: Annotated[Texts, _option("6..12", "")] = None,
    activation_bits: Annotated[Texts, _option("8..14", "")] = None,
    phase_bits: Annotated[Texts, _option("8..14", "")] = None,
    hold_out: Annotated[
        Literal["gaps", "scattered", "end"] | None, typer.Option(help="Which samples judge the fits.")
    ] = None,
    share: Annotated[float | None, _option("0.2", "Of the samples, to hold out.")] = None,
    truth: Annotated[list[Path] | None, _option("FILE", "Judge by these values, and hold none out.")] = None,
    true: Annotated[Texts, _option("NAME=VALUE", "A value for the simulation.")] = None,
    initial: Annotated[Texts, _option("STATE=VALUE", "Where the simulation starts; else at zero.")] = None,
    column: Annotated[
        Texts, _option("NAME=COLUMN[:UNIT]", "This and the next eight are as for `fit`.")
    ] = None,
    rate: Annotated[str | None, _option("HZ", "")] = None,
    values: Annotated[Texts, _option("NAME=VALUE", "", "--set")] = None,
    guess: Annotated[Texts, _option("NAME=VALUE", "")] = None,
    ranges: Annotated[Texts, _option("NAME=FROM:TO", "", "--range")] = None,
    pitch: Annotated[str | None, _option("LENGTH", "")] = None,
    size: Annotated[str | None, _option("COLSxROWS", "")] = None,
    region: Annotated[str | None, _option("COL0:COL1,ROW0:ROW1", "")] = None,
    camera: Annotated[int | None, _option("N", "")] = None,
    cluster: Annotated[str | None, _option("ADDRESS", "A Dask scheduler, as tcp://host:8786.")] = None,
    workers: Annotated[int | None, _option("N", "Local processes; by default one for each core.")] = None,
) -> None:
    """Fit every combination of the listed settings, judge each on samples it never saw, and plot the results."""
    with status() as progress:
        result = edgepinn.sweep(
            [model, *(others or ())],
            *data or (),
            out=out,
            method=method,
            points=points,
            spacing=spacing,
            noise=noise,
            seed=seed,
            width=width,
            prune=prune,
            weight_bits=weight_bits,
            activation_bits=activation_bits,
            phase_bits=phase_bits,
            hold_out=hold_out,
            share=share,
            truth=truth,
            true=pairs("--true", true),
            initial=pairs("--initial", initial),
            columns=column or (),
            rate=rate,
            values=pairs("--set", values),
            guesses=pairs("--guess", guess),
            ranges=pairs("--range", ranges),
            cluster=cluster,
            workers=workers,
            progress=progress,
            pitch=pitch,
            size=size,
            region=region,
            camera=camera,
        )
    print("\n".join(_lines(result)))
    if len(result.failed):
        causes = list(dict.fromkeys(result.failed["cause"]))[:SHOWN_CAUSES]
        raise SweepError("\n  ".join([f"{len(result.failed)} of {len(result.table)} rows failed:", *causes]))


def _lines(result: "Sweep") -> Iterator[str]:
    table = result.table
    yield f"Swept {table['data'][0]} data; judged on {table['judged_on'][0]}"
    yield from (f"  {note}" for note in result.notes)
    shown = table[[*result.varied, "status", *(name for name in table if name.startswith(_RESULTS))]]
    cells = shown.head(SHOWN_ROWS).astype(object).where(shown.notna(), "")
    yield ""
    yield cells.map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else cell).to_string(index=False)
    yield f"and {len(table) - SHOWN_ROWS:,} more rows\n" if len(table) > SHOWN_ROWS else ""
    if warned := table["warnings"].count():
        yield f"warning: {warned} of the rows have warnings, which the table gives"
    yield f"Ran {result.computed} jobs, and found {result.reused} done"
    yield f"Wrote {result.path / 'table.csv'} and {result.path / 'report.html'}"
