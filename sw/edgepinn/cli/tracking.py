"""The command that follows a system and watches its physics."""

from pathlib import Path
from typing import Annotated

import typer

import edgepinn
from edgepinn.cli.arguments import Emissivity, Reflected, RunFolder, Texts, pairs
from edgepinn.cli.endings import ending_as_by_ctrl_c
from edgepinn.cli.status import status

app = typer.Typer()


@app.command()
def track(
    run: RunFolder,
    log: Annotated[
        Path | None, typer.Argument(help="A log or a recording to replay; by default live.")
    ] = None,
    board: Annotated[
        str | None, typer.Option(metavar="FOLDER|sim|rtl", help="Whose sensors and accelerator to use.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="How long, live; by default until Ctrl-C.")] = None,
    ahead: Annotated[
        str | None, typer.Option(metavar="TIME", help="How far to forecast; by default a quarter period.")
    ] = None,
    inputs: Annotated[
        Texts, typer.Option("--input", metavar="NAME=VALUE", help="Hold an input, as torque=0.")
    ] = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="The cameras', which the run keeps from now on.")
    ] = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    column: Annotated[Texts, typer.Option(metavar="NAME=COLUMN[:UNIT]", help="Of a log, as for fit.")] = None,
    rate: Annotated[str | None, typer.Option(metavar="HZ", help="Of a log with no time column.")] = None,
    record: Annotated[int, typer.Option(help="Which of a log's records, from 1.")] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Each sample's state, forecast and bands, in SI.")
    ] = None,
) -> None:
    """Estimate the state live or from a file, forecast it, and raise an alarm if the physics stops holding."""
    with status() as progress, ending_as_by_ctrl_c():
        tracked = edgepinn.track(
            run,
            log,
            board=board,
            seconds=seconds,
            ahead=ahead,
            inputs=pairs("--input", inputs),
            calibration=calibration,
            emissivity=emissivity,
            reflected=reflected,
            columns=column or (),
            rate=rate,
            record=record,
            out=out,
            progress=progress,
        )
    print(*tracked.lines(), *([f"Wrote {out}"] if out else []), sep="\n")
