"""Whether a calibration's views still hold for a recording."""

from collections.abc import Mapping

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import CalibrationError
from edgepinn.thermal.geometry import Block, lattice
from edgepinn.thermal.imaging import Camera
from edgepinn.thermal.orientation import lay_out
from edgepinn.thermal.outline import EDGES, find_outline, sharp_edges
from edgepinn.thermal.registration import register
from edgepinn.thermal.screening import listed
from edgepinn.thermal.survey import Survey

_MOVED = 0.5  # pixels
_FAR = 1.5  # pixels, from beyond which a refinement does not find its way


def find_moved(survey: Survey, cameras: Mapping[int, Camera], block: Block) -> dict[int, str]:
    """The cameras to leave out, and why."""
    shifts = {n: shift for n, camera in cameras.items() if (shift := _jump(survey, n, camera, block))}
    if rest := {number: camera for number, camera in cameras.items() if number not in shifts}:
        shifts |= _nudges(survey, rest, block)
    moved = {
        number: f"in disagreement with its calibration: its view has moved by {shift:.1f} pixels"
        for number, shift in shifts.items()
    }
    if 2 * len(moved) > len(cameras):
        raise CalibrationError(
            f"The block or most cameras have moved. {listed(moved)} Give the same cameras in the same order, or "
            "calibrate on this recording."
        )
    return moved


def _jump(survey: Survey, number: int, camera: Camera, block: Block) -> float | None:
    """How far a sharp edge of what is warm lies from the calibrated outline, if that is far."""

    def distance(edge: Floats) -> float:
        return float(np.abs(camera.view.outside(edge)).clip(max=camera.view.size.max()).mean())

    view = find_outline(survey, number) if camera.sees_outline else None
    if not view or max(map(distance, view.to_picture(EDGES))) < _FAR:
        return None
    found = register(survey, lay_out({number: view}, block), block, ())[number]
    shift = max(map(distance, sharp_edges(survey, number, found.view)), default=0)
    return shift if shift > np.hypot(_FAR, 3 * found.error) else None


def _nudges(survey: Survey, cameras: Mapping[int, Camera], block: Block) -> dict[int, float]:
    views = {number: camera.view for number, camera in cameras.items()}
    shifts = {}
    for number, found in register(survey, views, block, cameras, known=cameras).items():
        before, after = (view.to_picture(lattice(4, 4)) for view in (views[number], found.view))
        shift = float(np.linalg.norm(after - before, axis=1).mean())
        if shift > np.hypot(_MOVED, 3 * np.nan_to_num(found.error, posinf=0)):
            shifts[number] = shift
    return shifts
