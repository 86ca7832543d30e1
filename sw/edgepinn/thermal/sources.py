"""Recordings and videos to the footage of each camera."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

import numpy as np
from skimage.transform import downscale_local_mean

from edgepinn import model as models
from edgepinn.arrays import Floats, Mask
from edgepinn.data.channels import read_signal
from edgepinn.data.fields.axes import check_order, find_axes
from edgepinn.data.fields.catalogue import is_grid, make_catalogue, select_arrays
from edgepinn.data.fields.chunks import chunk_length
from edgepinn.data.fields.containers import open_arrays
from edgepinn.data.fields.coordinates import in_si
from edgepinn.data.fields.gridded import read_clock
from edgepinn.data.fields.options import VideoOptions
from edgepinn.data.fields.reading import says_simulated
from edgepinn.data.fields.request import Findings, Request, parse_field_flags
from edgepinn.data.fields.stacking import without_unread_subpages
from edgepinn.data.flags import parse_rate
from edgepinn.data.questions import Question, ask
from edgepinn.errors import DataError
from edgepinn.sensors.recording import Recording, is_recording
from edgepinn.thermal.footage import Footage, Part

MOST_CAMERAS = 16
MOST_PIXELS = 80 * 60


@dataclass(frozen=True)
class Reading:
    """What the user says about the sources: the first for recordings, and the rest for videos."""

    emissivity: float | None = None
    columns: Sequence[str] = ()
    rate: float | str | None = None
    size: str | None = None


@dataclass
class Sources:
    footage: list[Footage] = field(default_factory=list)
    """Of every camera, even one that gave nothing."""
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    emissivity: float | None = None
    """What replaced the recordings' own."""


@contextmanager
def open_sources(paths: Sequence[str | os.PathLike[str]], reading: Reading) -> Iterator[Sources]:
    """Cameras are numbered from 0, through the sources in their order."""
    if not paths:
        raise DataError("There is nothing to read. Give a recording, or a video for each camera.")
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise DataError("A source is given twice, which would count its cameras twice. Give each once.")
    sources = Sources(emissivity=reading.emissivity)
    with ExitStack() as files:
        for board, path in enumerate(paths):
            read = _read_recording if is_recording(path) else _read_video
            read(os.fspath(path), board, reading, sources, files)
            if len(sources.footage) > MOST_CAMERAS:
                raise DataError(f"{path}: that is more than the limit of {MOST_CAMERAS} cameras. Give fewer.")
        yield sources


def _part(pixels: Mask, files: ExitStack) -> Part:
    return files.enter_context(closing(Part(np.flatnonzero(pixels))))


def _read_recording(path: str, board: int, reading: Reading, sources: Sources, files: ExitStack) -> None:
    recording = Recording(path)
    parts: list[dict[int, Part]] = [{} for _ in recording.setup.cameras]
    sizes = [(0, 0)] * len(parts)
    for readings in recording.temperatures(reading.emissivity):
        own, sizes[readings.camera] = parts[readings.camera], readings.kelvin.shape[:0:-1]
        for number in np.unique(readings.numbers):
            rows = np.flatnonzero(readings.numbers == number)
            kelvin = readings.kelvin[rows].reshape(len(rows), -1)
            if number not in own:
                own[number] = _part(np.isfinite(kelvin).sum(axis=0) > 0, files)
            own[number].add(readings.times[rows], kelvin[:, own[number].pixels])
    for own, size in zip(parts, sizes, strict=True):
        for part in own.values():
            part.flush()
        sources.footage.append(Footage(len(sources.footage), path, board, size, 1, tuple(own.values())))
    sources.notes += [f"{path}: {warning}" for warning in recording.warnings]
    sources.simulated |= recording.setup.simulated


def _read_video(path: str, board: int, reading: Reading, sources: Sources, files: ExitStack) -> None:
    """A logger may save a picture after each subpage. So each colour of a chessboard is a part, which drops repeats."""
    if reading.emissivity is not None:
        sources.notes.append(
            f"{path}: a video holds temperatures already, so --emissivity does not change it."
        )
    with _open_video(path, reading, sources) as (times, (rows, columns), blocks):
        binning = math.ceil(math.sqrt(rows * columns / MOST_PIXELS))
        colours = np.indices((rows // binning, columns // binning)).sum(axis=0) % 2
        parts = tuple(_part(colours == colour, files) for colour in (0, 1))
        earlier = next((each.times for each in sources.footage if each.parts and len(each.times)), times)
        if times[0] > earlier[-1] or times[-1] < earlier[0]:
            sources.notes.append(
                f"{path}: its times lie outside those of the first camera, so it is taken to start with it."
            )
            times = times - times[0] + earlier[0]
        for block in blocks:
            if binning > 1:
                block = downscale_local_mean(block, (1, binning, binning))[
                    :, : len(colours), : colours.shape[1]
                ]
            for part in parts:
                part.add(times[: len(block)], block.reshape(len(block), -1)[:, part.pixels])
            times = times[len(block) :]
    for part in parts:
        part.flush()
    sources.footage.append(Footage(len(sources.footage), path, board, (columns, rows), binning, parts))


@contextmanager
def _open_video(
    path: str, reading: Reading, sources: Sources
) -> Iterator[tuple[Floats, tuple[int, int], Iterator[Floats]]]:
    """The frames' times, their rows and columns, and the frames in K, as `fit` would find them."""
    model, options, found = (
        models.load_model("heat-plate"),
        VideoOptions(size=reading.size),
        Findings(notes=sources.notes),
    )
    request = Request(
        model, parse_field_flags(model, reading.columns), parse_rate(reading.rate), options, True
    )
    with open_arrays(path, path, options.shape()) as container:
        if not container or not any(is_grid(array, request) for array in container.arrays.values()):
            raise DataError(
                f"{path}: it holds no video. Give a recording, or one camera's frames as for `fit`."
            )
        catalogue = make_catalogue(container, request)
        chosen = select_arrays(catalogue, request, found)
        array = catalogue.array(chosen["T"].column)
        time, across, down = find_axes(container, catalogue, array, chosen, request)
        clock = read_clock(container, catalogue, array.shape[time], chosen.get("t"), request, found)
        signal = read_signal(catalogue, model.sensors[0], chosen["T"], found.notes)
        if isinstance(clock, Question) or isinstance(signal, Question):
            raise ask(catalogue, [each for each in (clock, signal) if isinstance(each, Question)])
        times, shape = in_si(clock), (array.shape[down], array.shape[across])
        check_order(path, "t", times, is_time=True)
        if min(shape) < 8:
            raise DataError(
                f"{path}: its pictures of {shape[1]}x{shape[0]} are too small to align. 8x8 is the least."
            )
        sources.simulated |= says_simulated(container)
        frames = array.frames((time, down, across), range(len(times)), chunk_length(math.prod(shape)))
        yield times, shape, (signal.scale.to_si(without_unread_subpages(block)) for block in frames)
