"""One of a recording's cameras as a video."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from edgepinn.data.fields.containers import open_numpy
from edgepinn.data.fields.options import VideoOptions
from edgepinn.data.fields.stored import Container
from edgepinn.errors import DataError
from edgepinn.sensors.export import write_videos
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.setup import read_temperature


@contextmanager
def open_camera(
    path: str | os.PathLike[str], label: str, options: VideoOptions
) -> Iterator[Container | None]:
    """The video that `convert` would write, kept on disk meanwhile."""
    recording = Recording(path)
    if not recording.setup.cameras:
        raise DataError(f"{label} was recorded without cameras, so it holds no video.")
    chosen = None if options.camera is None else [options.camera]
    imagers = recording.imagers(options.emissivity, read_temperature(options.reflected), chosen)
    if len(imagers) > 1:
        raise DataError(
            f"{label}: it has the cameras {', '.join(map(str, imagers))}. Choose one, as in --camera {min(imagers)}, "
            "or join them with `edgepinn calibrate` and `edgepinn fuse`."
        )
    with tempfile.TemporaryDirectory() as folder:
        try:
            videos, _ = write_videos(recording, imagers, Path(folder))
        except OSError as error:
            raise DataError(
                f"{label}: its images cannot be kept in {folder}: {error.strerror}. Free some space, or set TMPDIR."
            ) from None
        if not videos:
            raise DataError(" ".join([f"{label}: there is no whole image to fit.", *recording.warnings]))
        ((index, video),) = videos.items()
        notes = (f"Camera {index}, at an emissivity of {imagers[index].emissivity:g}.", *recording.warnings)
        container = open_numpy(video, label)
        if "t" not in container.arrays:
            raise DataError(f"{label}: it holds one image, and a fit needs several. Record for longer.")
        arrays = {**container.arrays, "t": replace(container.arrays["t"], unit="s")}
        yield replace(container, arrays=arrays, notes=tuple(f"{label}: {note}" for note in notes))
