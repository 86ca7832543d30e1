"""Converting a recording, and viewing one or a live board. Both run on the board too."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from edgepinn.api.arguments import Place, Value
from edgepinn.api.boards import open_board
from edgepinn.errors import DataError
from edgepinn.sensors.export import swing_columns, write_columns, write_videos
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.setup import check_surface, read_temperature
from edgepinn.sensors.survey import Survey
from edgepinn.sensors.swing import Swing
from edgepinn.viewer.feeds import Live, Replay
from edgepinn.viewer.frames import Frames
from edgepinn.viewer.viewing import Viewer
from edgepinn.writing import filling


@dataclass(frozen=True)
class Conversion:
    files: tuple[Path, ...]
    survey: Survey
    swing: Swing | None
    warnings: tuple[str, ...]


def convert(
    recording: Place,
    out: Place,
    *,
    emissivity: float | None = None,
    reflected: Value | None = None,
    cameras: Iterable[int] | None = None,
) -> Conversion:
    """Write cameraN.npz (`T` in kelvin, `t` in seconds) and imu.csv into `out`, a new or empty folder.

    `emissivity` and `reflected` replace the recording's own. `cameras` chooses some, or with `()` none.
    The folder appears whole or not at all.
    """
    source = Recording(recording)
    imagers = source.imagers(emissivity, read_temperature(reflected), cameras)
    swing, warnings = None, []
    with filling(Path(out)) as draft:
        videos, survey = write_videos(source, imagers, draft)
        warnings += [f"Camera {index} gave no whole image." for index in imagers if index not in videos]
        if warnings and survey.sets.count and (cameras is not None or not videos):
            raise DataError(
                f"{recording}: {' '.join(warnings)} Check --emissivity and --reflected, see the faults with "
                "`edgepinn view`, or leave the cameras out with --imu-only"
            )
        if source.setup.imu:
            try:
                swing, columns = swing_columns(source)
                write_columns(draft / "imu.csv", columns, source.setup.simulated)
                warnings += swing.warnings
            except DataError as error:
                warnings.append(f"{error}.")
        warnings = source.warnings + warnings
        if not (names := sorted(os.listdir(draft))):
            raise DataError(" ".join([f"{recording} holds nothing to convert.", *warnings]))
    return Conversion(tuple(Path(out, name) for name in names), survey, swing, tuple(warnings))


def view(
    recording: Place | None = None,
    *,
    board: Place | None = None,
    port: int = 0,
    emissivity: float | None = None,
    reflected: Value | None = None,
) -> Viewer:
    """Serve a page of a recording, or of a live `board`, on loopback. Port 0 is any that is free."""
    surface = emissivity, read_temperature(reflected)
    check_surface(*surface)
    with ExitStack() as held:
        if recording is not None and board is None:
            source = Recording(recording)
            return Viewer(Replay(source, Frames(source.setup, *surface)), port, held)
        if board is not None and recording is None:
            stream = held.enter_context(held.enter_context(open_board(board)).stream())
            return Viewer(Live(f"Board {board}", Frames(stream.setup, *surface)), port, held, stream)
    raise DataError("give either a recording to view, or a board to watch, as in --board sim")
