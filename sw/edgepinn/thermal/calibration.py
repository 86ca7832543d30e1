"""A calibration, and its file: a page of JSON in SI, with each camera's own pixels."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import CalibrationError
from edgepinn.thermal.geometry import SIDES, Block, View
from edgepinn.thermal.imaging import ROOM, Camera
from edgepinn.writing import Kind, replacing

KIND = Kind("edgepinn calibration", rb'\W*format\W+edgepinn calibration"')
VERSION = 1
_LARGEST_FILE = 2**20
_LIMITS = {
    "gain": (0.01, 100),
    "offset": (-1e5, 1e5),
    "blur": (1e-3, 1e3),
    "spill": (-2, 3),
    "grazing": (-10, 10),
    "thickness": (-10, 10),
    "halo": (-1, 1),
    "halo_width": (1e-3, 1e4),
    "error": (0, 1e3),
}


@dataclass(frozen=True)
class Calibration:
    block: Block
    cameras: Mapping[int, Camera]
    left_out: Mapping[int, str]
    """Both by the camera's number. The text goes on from "Camera 2 is"."""
    scale_error: float | None
    """How closely the cameras follow the reference probe, in K; None without one, when the scale is relative."""
    warnings: tuple[str, ...]
    simulated: bool
    emissivity: float | None = None
    """What replaced the recordings' own. The gains and offsets hold for that alone."""
    notes: tuple[str, ...] = ()
    """Of the recording, and not kept in the file."""

    @property
    def scale(self) -> str:
        if self.scale_error is None:
            return "relative: it is the sound cameras' own, with no reference probe"
        return f"set by the reference probe, which the cameras follow to {self.scale_error:.2f} K"

    def table(self, numbers: Iterable[int]) -> list[tuple[str, ...]]:
        """The titles, and a row for each of these cameras."""
        rows = [("camera", "slant", "mm a pixel", "turned", "mirrored", "its gain", "reads off by")]
        for number in numbers:
            camera = self.cameras[number]
            mirrored, turn = camera.view.mounting
            slant = math.atan2(np.hypot(*(camera.position[:2] - self.block.size / 2)), camera.position[2])
            slanted, turned = (f"{round(math.degrees(angle))}\N{DEGREE SIGN}" for angle in (slant, turn))
            pitch, gain = f"{1e3 * camera.view.pitch(self.block):.2f}", f"{1 / camera.gain:.3f}"
            rows.append(
                (
                    str(number),
                    slanted,
                    pitch,
                    turned,
                    "yes" if mirrored else "no",
                    gain,
                    f"{bias(camera):+.1f} K",
                )
            )
        return list(rows)

    def lines(self) -> Iterator[str]:
        (width, height), total = 1e3 * self.block.size, len(self.cameras) + len(self.left_out)
        cameras = f"{len(self.cameras)} of {total} {'simulated ' * self.simulated}cameras"
        yield f"Calibrated {cameras} on a block of {width:.4g} x {height:.4g} mm"
        table = self.table(self.cameras)
        yield from (
            "".join(cell.rjust(len(title) + 2) for cell, title in zip(row, table[0], strict=True))
            for row in table
        )
        yield f"The temperature scale is {self.scale}."
        yield from (
            f"warning: Camera {n} is {fault}. It is left out." for n, fault in sorted(self.left_out.items())
        )
        yield from (f"warning: {warning}" for warning in (*self.warnings, *self.notes))

    def save(self, path: Path) -> None:
        content = {
            "format": KIND.name,
            "version": VERSION,
            "simulated": self.simulated,
            "block": asdict(self.block),
            "emissivity": self.emissivity,
            "scale_error": self.scale_error,
            "cameras": {number: _entry(camera) for number, camera in self.cameras.items()},
            "left_out": self.left_out,
            "warnings": self.warnings,
        }
        # A list of numbers reads best on one line.
        text = re.sub(
            r"\[\n[-\d\s.,e\[\]]+\]",
            lambda match: json.dumps(json.loads(match[0])),
            json.dumps(content, indent=2),
        )
        with replacing(path, KIND) as draft:
            draft.write_text(text + "\n")


def bias(camera: Camera) -> float:
    """How much too high it reads a room, in K."""
    return (ROOM - camera.offset) / camera.gain - ROOM


def rescaled(camera: Camera, factor: float) -> Camera:
    """For pictures with `factor` times as many pixels along each side."""
    lengths = {name: getattr(camera, name) * factor for name in ("blur", "halo_width", "error")}
    return replace(camera, view=camera.view.scaled(factor), **lengths)


def _entry(camera: Camera) -> dict[str, Any]:
    values = (
        asdict(camera.view)
        | {"position": camera.position}
        | {name: getattr(camera, name) for name in _LIMITS}
    )
    return {name: np.round(np.asarray(value, float), 6).tolist() for name, value in values.items()}


def load_calibration(path: Path) -> Calibration:
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_LARGEST_FILE))
        if content["format"] != KIND.name:
            raise ValueError(f"its format is not {KIND.name}")
        if content["version"] > VERSION:
            raise CalibrationError(
                f"{path} is of version {content['version']}, later than {VERSION}. Update edgepinn."
            )
        return _calibration(content)
    except OSError as failure:
        cause = (failure.strerror or "").lower()
    except KeyError as failure:
        cause = f"it has no {failure}"
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as failure:
        cause = str(failure)
    raise CalibrationError(
        f"{path}: cannot read it as a calibration: {cause}. Give a file that `calibrate` wrote."
    )


def _calibration(content: Mapping[str, Any]) -> Calibration:
    sides = content["block"]
    width, height = (float(_numbers(sides[side], f"{side} in m", (), *SIDES)) for side in ("width", "height"))
    left_out = {int(number): str(fault) for number, fault in content["left_out"].items()}
    cameras = {int(n): _camera(entry) for n, entry in content["cameras"].items() if int(n) not in left_out}
    if not cameras:
        raise ValueError("all its cameras are left out")
    return Calibration(
        Block(width, height, _optional(sides, "thickness", 0, SIDES[1])),
        cameras,
        left_out,
        _optional(content, "scale_error", 0, 1e3),
        tuple(map(str, content["warnings"])),
        bool(content["simulated"]),
        _optional(content, "emissivity", 0, 1),
    )


def _optional(entry: Mapping[str, Any], name: str, low: float, high: float) -> float | None:
    return None if entry.get(name) is None else float(_numbers(entry[name], name, (), low, high))


def _camera(entry: Mapping[str, Any]) -> Camera:
    view = View(
        _numbers(entry["size"], "size", (2,), 1, 1e5),
        _numbers(entry["corners"], "corners", (4, 2), -1e6, 1e6),
        _numbers(entry["distortion"], "distortion", (2,), -2, 2),
        _numbers(entry["axis"], "axis", (2,), -1, 1),
    )
    position = _numbers(entry["position"], "position", (3,), -1e5, 1e5)
    if not view.is_convex or position[2] <= 0:
        raise ValueError("a camera's corners and position are not those of a view of the block")
    return Camera(
        view,
        position,
        **{name: float(_numbers(entry[name], name, (), *ends)) for name, ends in _LIMITS.items()},
    )


def _numbers(value: Any, name: str, shape: tuple[int, ...], low: float, high: float) -> Floats:
    numbers = np.array(value, float)
    if numbers.shape != shape or not ((low <= numbers) & (numbers <= high)).all():
        raise ValueError(
            f"its {name} is not {math.prod(shape)} number{'s' * bool(shape)} from {low:g} to {high:g}"
        )
    return numbers
