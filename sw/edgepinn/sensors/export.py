"""A recording as plain files: a .npz video for each camera, and a CSV table of the swing."""

import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from edgepinn.arrays import Floats, Ints
from edgepinn.errors import DataError
from edgepinn.sensors.images import Imager
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.survey import Survey
from edgepinn.sensors.swing import Swing, find_swing


def write_videos(
    recording: Recording, imagers: Mapping[int, Imager], folder: Path
) -> tuple[dict[int, Path], Survey]:
    """The file of each camera that has a whole image. Images wait on disk, so memory does not grow with them."""
    survey, paths = Survey(recording.setup), {}
    stamps: dict[int, list[Ints]] = {index: [np.empty(0, np.int64)] for index in imagers}
    with ExitStack() as stack:
        frames = {index: stack.enter_context(tempfile.TemporaryFile(dir=folder)) for index in imagers}
        for block in recording.blocks():
            survey.add(block)
            for index, imager in imagers.items():
                own, images = imager.images(block.subpages[index])
                stamps[index].append(own)
                frames[index].write(images.astype("<f4", copy=False).tobytes())
        for index, imager in imagers.items():
            times = recording.seconds(np.concatenate(stamps[index]))
            if len(times):
                paths[index] = folder / f"camera{index}.npz"
                labels = {
                    "unit": "K",
                    "emissivity": imager.emissivity,
                    "simulated": recording.setup.simulated,
                }
                shape = (len(times), *recording.setup.cameras[index].shape)
                _write_npz(paths[index], frames[index], shape, {"t": times, **labels})
            frames[index].close()
    return paths, survey


def _write_npz(path: Path, frames: IO[bytes], shape: tuple[int, ...], others: Mapping[str, Any]) -> None:
    np.savez(path, **others)
    with zipfile.ZipFile(path, "a") as archive, archive.open("T.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": shape})
        frames.seek(0)
        shutil.copyfileobj(frames, member)


def swing_columns(recording: Recording) -> tuple[Swing, dict[str, Floats]]:
    if not recording.setup.imu:
        raise DataError(f"{recording.path} was recorded without an IMU, so it holds no angle")
    samples = recording.imu()
    try:
        swing = find_swing(samples)
    except DataError as error:
        raise DataError(f"{recording.path}: {error}") from None
    times = recording.seconds(swing.stamps)
    return swing, {"t (s)": times, "angle (rad)": swing.angles, "rate (rad/s)": swing.rates}


def write_columns(path: Path, columns: Mapping[str, Floats], simulated: bool) -> None:
    header = "# Simulated data\n" * simulated + ",".join(columns)
    np.savetxt(path, np.column_stack(list(columns.values())), "%.6f", ",", header=header, comments="")
