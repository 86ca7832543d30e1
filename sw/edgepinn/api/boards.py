"""Opening a board, testing it, and recording from it. These run on the board itself."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from edgepinn.api.arguments import Place, Value
from edgepinn.arrays import Floats, Mask
from edgepinn.board.recorder import Recorded
from edgepinn.board.request import PATTERN, RATE, check_new, check_seconds, control_for
from edgepinn.board.rows import read_rows, write_rows
from edgepinn.board.selftest import SelfTest
from edgepinn.board.session import Board
from edgepinn.errors import BoardError
from edgepinn.progress import Progress, silent
from edgepinn.runtime import load_deployment
from edgepinn.runtime.build import load_build
from edgepinn.sensors.setup import check_surface, read_temperature
from edgepinn.writing import check_apart


def open_board(board: Place, run: Place | None = None) -> Board:
    """Load the overlay in a folder, or simulate one: "sim" is a fast model, and "rtl" the hardware's source.

    The accelerator gets the weights of `run`, or else the overlay's own. A simulated board has the accelerator that
    `run` was compiled to.
    """
    folder = None if run is None else Path(run)
    deployment = load_deployment(folder) if folder else None
    opened = _simulate(board, folder) if board in ("sim", "rtl") else _load_overlay(Path(board))
    try:
        if deployment or opened.has_accelerator:
            opened.accelerator.load(deployment or Path(board))
    except BaseException:
        opened.close()
        raise
    return opened


def selftest(board: Place, *, rate: float = RATE, pattern: str = PATTERN) -> SelfTest:
    """Run known vectors through the accelerator, measure each bus's rate and margin, and name every dead sensor."""
    with open_board(board) as opened:
        return opened.selftest(rate=rate, pattern=pattern)


def record(
    out: Place,
    board: Place,
    *,
    seconds: float | None = None,
    emissivity: float | None = None,
    reflected: Value | None = None,
    rate: float = RATE,
    pattern: str = PATTERN,
    progress: Progress = silent,
    tested: Callable[[SelfTest], None] = lambda test: None,
) -> Recorded:
    """Test the board, then record its cameras and its IMU to a new file, for `seconds` or until Ctrl-C.

    Without an `emissivity` none is recorded, and whoever converts the recording must give one.
    """
    # Opening a board reprograms it, so a slip is refused first.
    check_new(out)
    check_seconds(seconds)
    check_surface(emissivity, read_temperature(reflected))
    control_for(rate, pattern)
    with open_board(board) as opened:
        return opened.record(
            out,
            seconds,
            emissivity=emissivity,
            reflected=reflected,
            rate=rate,
            pattern=pattern,
            progress=progress,
            tested=tested,
        )


def infer_on_board(
    board: Place, run: Place, inputs: Floats, as_measured: bool = False
) -> tuple[Floats, Mask]:
    """The outputs and out-of-range flags of a run's network, from the accelerator."""
    with open_board(board, run) as opened:
        return opened.accelerator.run(inputs, as_measured)


def infer_file_on_board(
    board: Place, run: Place, inputs: Place, out: Place, dt: str | None = None, as_measured: bool = False
) -> Mask:
    """`infer` for the board's own Python, from one plain CSV file to another. It returns the out-of-range flags."""
    check_apart(out, inputs)
    rows = read_rows(Path(inputs), load_deployment(Path(run)), dt)
    outputs, out_of_range = infer_on_board(board, run, rows.inputs, as_measured)
    write_rows(Path(out), rows, outputs, out_of_range)
    return out_of_range


def _simulate(kind: Place, run: Path | None) -> Board:
    from edgepinn.sim.board import World
    from edgepinn.sim.board.model import Model
    from edgepinn.sim.board.rtl import Rtl

    if kind == "sim":
        return Model(World(), load_build(run) if run else None).board()
    if not find_spec("cocotb"):
        raise BoardError("the RTL is simulated on a workstation, with cocotb; here, use --board sim")
    return Rtl(World(), run).board()


def _load_overlay(place: Path) -> Board:
    if not os.path.isdir(place):
        raise BoardError(
            f"{place} is no folder; name an overlay's folder, or sim or rtl for a simulated board"
        )
    bitstreams = sorted(place.glob("*.bit"))
    if len(bitstreams) != 1:
        raise BoardError(
            f"{place} holds {len(bitstreams)} .bit files, and an overlay has one; `make overlay` builds it where "
            "there is Vivado, and --board sim needs none"
        )
    if not bitstreams[0].with_suffix(".hwh").is_file():
        raise BoardError(f"{bitstreams[0]} has no .hwh beside it; copy all of the overlay's folder")
    if not find_spec("pynq"):
        raise BoardError("pynq is not installed here; run this on the board, in Jupyter or after `sudo -i`")
    from edgepinn.board import overlay

    return overlay.load(bitstreams[0])
