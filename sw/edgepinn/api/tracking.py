"""Following a system live or from a file. But for a log or a calibration, it runs on the board too."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgepinn import folder
from edgepinn.api.arguments import Place, Value, in_si, place_of
from edgepinn.api.boards import open_board
from edgepinn.board.request import check_seconds
from edgepinn.board.session import Board
from edgepinn.controlling.estimation import Sensing, load_sensing
from edgepinn.controlling.estimation.estimator import check_ahead
from edgepinn.controlling.tracking import feeds
from edgepinn.controlling.tracking.cameras import camera_feed, load_sights, save_sights
from edgepinn.controlling.tracking.imu import imu_feed, imu_sensor
from edgepinn.controlling.tracking.tracker import LOG_MARK, Tracked, Tracker
from edgepinn.errors import BoardError, DataError, ModelError, RunError
from edgepinn.progress import Progress, silent
from edgepinn.runtime import Deployment, load_deployment
from edgepinn.sensors.recording import Recording, is_recording
from edgepinn.sensors.setup import Setup, check_surface, read_temperature
from edgepinn.writing import Kind, check_apart, check_output, replacing

if TYPE_CHECKING:
    from edgepinn.run.fitted import Run

_LOG = Kind.log(LOG_MARK)


def track(
    run: "Run | Place",
    log: Any = None,
    *,
    board: Board | Place | None = None,
    seconds: float | None = None,
    ahead: Value | None = None,
    inputs: Mapping[str, Value] | None = None,
    calibration: Place | None = None,
    emissivity: float | None = None,
    reflected: Value | None = None,
    columns: Sequence[str] | Mapping[str, str] = (),
    rate: Value | None = None,
    record: int = 1,
    out: Place | None = None,
    progress: Progress = silent,
) -> Tracked:
    """Estimate the state at each sample, forecast it `ahead`, and watch whether the physics still holds.

    The samples come from `log`, a recording or whatever `fit` reads, or else live from `board`, for `seconds` or
    until Ctrl-C. The board's accelerator is the predictor; with no board, the integer reference is. An operator
    follows the cameras, once it has been given their `calibration`, and any other predictor the IMU.
    `inputs` holds inputs at a value; one that is neither held nor logged is estimated.
    """
    if (log is None and board is None) or (log is not None and seconds is not None):
        raise DataError("give a log or a recording to replay, or else --board and perhaps --seconds")
    check_seconds(seconds)
    check_surface(emissivity, mirrored := read_temperature(reflected))
    check_apart(out, log)
    if out is not None:
        check_output(Path(out), _LOG)
    deployment = load_deployment(place := place_of(run))
    if not deployment.is_predictor:
        raise RunError(f"{place} holds a field, which has no state to track; quantize it with --operator")
    sensing, held = load_sensing(place), _held(deployment, inputs or {})
    horizon = sensing.period / 4 if ahead is None else _read("--ahead ", ahead, "s")
    check_ahead(deployment, horizon)
    if calibration is not None:
        _keep_calibration(place, deployment, sensing, Path(calibration))
    raw = log is None or (isinstance(log, str | os.PathLike) and is_recording(log))
    sensed = _sensed(place, deployment, sensing, emissivity, mirrored) if raw else None
    warnings: list[str] = []
    with ExitStack() as stack:
        if isinstance(board, Board):
            board.accelerator.load(deployment)
        elif board is not None:
            progress("opening the board")
            board = stack.enter_context(open_board(board, place))
        progress("waiting for the pendulum to swing" if sensed and not deployment.trunk else "reading")
        if not sensed:
            feed = _logged(place, deployment, sensing, log, columns, rate, held, record)
        elif board and log is None:
            stream = stack.enter_context(board.stream())
            feed = sensed(stream.setup, feeds.live(stream, seconds))
        else:
            recording = Recording(log)
            feed, warnings = sensed(recording.setup, feeds.recorded(recording)), recording.warnings
        tracker = Tracker(deployment, sensing, feed, held, board.accelerator.run if board else None)
        draft = None if out is None else stack.enter_context(replacing(Path(out), _LOG))
        file = stack.enter_context(draft.open("w", encoding="utf-8")) if draft else None
        try:
            tracked = tracker.run(horizon, file, progress)
        except BoardError:
            stack.close()  # What was tracked live cannot be had again, so its log is kept.
            raise
    return replace(tracked, notes=(*tracked.notes, *warnings))


def _read(flag: str, value: Value, unit: str) -> float:
    try:
        if math.isfinite(number := in_si(value, unit)):
            return number
        raise DataError(f"{flag}{value}: give a finite number")
    except (ValueError, ModelError) as error:
        raise DataError(f"{flag}{value}: {error}") from None


def _held(deployment: Deployment, inputs: Mapping[str, Value]) -> dict[str, float]:
    units = {port.name: port.unit for port in deployment.controls}
    for name in inputs.keys() - units.keys():
        raise DataError(f"--input {name}: the inputs of {deployment.name} are: {', '.join(units) or 'none'}")
    return {name: _read(f"--input {name}=", value, units[name]) for name, value in inputs.items()}


def _keep_calibration(place: Path, deployment: Deployment, sensing: Sensing, file: Path) -> None:
    from edgepinn.thermal.calibration import load_calibration
    from edgepinn.thermal.sights import sights_of

    if not deployment.trunk:
        raise DataError(f"{deployment.name} has no field for the cameras to see; leave out --calibration")
    sights = sights_of(load_calibration(file), deployment.trunk, sensing.sensors[0].noise)
    with folder.updating(place) as staging:
        save_sights(sights, staging)


def _sensed(
    place: Path, deployment: Deployment, sensing: Sensing, emissivity: float | None, reflected: float | None
) -> Callable[[Setup, Iterator[feeds.Delivery]], feeds.Feed]:
    """What makes a feed of the board's raw samples. A run that cannot use them is refused at once."""
    if not deployment.trunk:
        return partial(imu_feed, imu_sensor(deployment), sensing.period)
    sights = load_sights(place)
    emissivity = emissivity or next((sight.emissivity for sight in sights.values()), None)

    def feed(setup: Setup, deliveries: Iterator[feeds.Delivery]) -> feeds.Feed:
        seen = replace(
            setup, emissivity=emissivity or setup.emissivity, reflected=reflected or setup.reflected
        )
        return camera_feed(sights, seen, deliveries)

    return feed


def _logged(
    place: Path,
    deployment: Deployment,
    sensing: Sensing,
    log: Any,
    columns: Sequence[str] | Mapping[str, str],
    rate: Value | None,
    held: Mapping[str, float],
    record: int,
) -> feeds.Feed:
    from edgepinn.run.manifest import model_of, unseal
    from edgepinn.run.replaying import log_feed, read_log

    model = model_of(unseal(place)[0], place)
    return log_feed(deployment, sensing, read_log(model, log, columns, rate, held), record)
