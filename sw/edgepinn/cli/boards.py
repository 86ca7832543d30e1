"""The commands that use a board."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

import edgepinn
from edgepinn.cli.arguments import Emissivity, Reflected
from edgepinn.cli.status import status
from edgepinn.errors import BoardError

app = typer.Typer()

_ENDINGS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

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
    with status() as progress, _ending_as_by_ctrl_c():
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


@contextmanager
def _ending_as_by_ctrl_c() -> Iterator[None]:
    """Once only: a second signal would cut the closing of the file short, and a lost terminal sends two."""
    heeded = [ending for ending in _ENDINGS if signal.getsignal(ending) != signal.SIG_IGN]  # as by nohup

    def interrupt(*_: object) -> None:
        for ending in heeded:
            signal.signal(ending, signal.SIG_IGN)
        raise KeyboardInterrupt

    with ExitStack() as handlers:
        for ending in heeded:
            handlers.callback(signal.signal, ending, signal.signal(ending, interrupt))
        yield
