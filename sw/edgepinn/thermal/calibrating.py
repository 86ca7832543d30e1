"""From footage to a calibration: screen, match the clocks, find the outlines, orient, refine and check."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.measurements import Stack
from edgepinn.errors import CalibrationError
from edgepinn.progress import Progress
from edgepinn.thermal.calibration import Calibration, bias, rescaled
from edgepinn.thermal.clocks import match_clocks
from edgepinn.thermal.fusion import Fusion, default_grid
from edgepinn.thermal.geometry import Block, View
from edgepinn.thermal.imaging import Camera
from edgepinn.thermal.orientation import check_proportions, lay_out, orient
from edgepinn.thermal.outline import find_outline
from edgepinn.thermal.probe import match_probe
from edgepinn.thermal.registration import register
from edgepinn.thermal.screening import listed, screen
from edgepinn.thermal.sources import Sources
from edgepinn.thermal.survey import Survey, take_survey

_WORST_ERROR = 0.75  # pixels; typed corners that the pictures cannot improve have 0.7
_NO_OUTLINE = "not aligned: its pictures show no outline of a block"
_USUAL_DISTORTION = 0.05
_ODD_BIAS = 10.0  # K


def calibrate_cameras(
    sources: Sources, block: Block, corners: Mapping[int, Floats], probe: Stack | None, progress: Progress
) -> Calibration:
    """`corners` are those that the user typed, by camera."""
    if strangers := sorted(corners.keys() - range(len(sources.footage))):
        raise CalibrationError(
            f"--corners {strangers[0]}=...: the cameras are numbered 0 to {len(sources.footage) - 1}."
        )
    live, faults, notes = screen(sources.footage)
    progress("matching the clocks")
    survey = take_survey(live, match_clocks(live))
    progress("finding the block")
    views = _first_views(survey, corners, faults)
    typed = corners.keys() & views.keys()
    views, _ = _matched(survey, views, block, typed, faults)
    progress("aligning the cameras")
    fusion, doubtful = _refined(survey, views, block, typed, faults)
    cameras = {number: witness.camera for number, witness in fusion.witnesses.items()}
    check_proportions([camera.view for camera in cameras.values()], block, bool(typed))
    warnings = _recovered(cameras)
    if doubtful:
        warnings.append(
            f"The scene is too symmetric to show which way round camera {', '.join(map(str, doubtful))} is, so it is "
            "taken as mounted like the others. For another scene give --corners, or calibrate on one warmed off centre."
        )
    error = None
    if probe:
        gain, offset, error, cautions = match_probe(fusion, probe)
        cameras = {
            n: replace(c, gain=gain * c.gain, offset=gain * c.offset + offset) for n, c in cameras.items()
        }
        warnings += cautions
    cameras = {number: rescaled(camera, survey.footage[number].binning) for number, camera in cameras.items()}
    notes = [*sources.notes, *notes]
    return Calibration(
        block, cameras, faults, error, tuple(warnings), sources.simulated, sources.emissivity, tuple(notes)
    )


def _first_views(survey: Survey, corners: Mapping[int, Floats], faults: dict[int, str]) -> dict[int, View]:
    views = {}
    for number, footage in survey.footage.items():
        if number in corners:
            views[number] = View(
                footage.extent, corners[number] / footage.binning, np.full(2, _USUAL_DISTORTION)
            )
            if (
                not views[number].is_convex
                or np.count_nonzero(views[number].outside(footage.centres) < 0) < 16
            ):
                raise CalibrationError(
                    f"--corners {number}=...: they do not enclose a block in its picture of {footage.size[0]}x"
                    f"{footage.size[1]}. Give each as column,row, going round the block."
                )
        elif view := find_outline(survey, number):
            views[number] = view
        else:
            faults[number] = _NO_OUTLINE
    _require_most(survey, views, faults)
    return views


def _matched(
    survey: Survey, views: Mapping[int, View], block: Block, typed: set[int], faults: dict[int, str]
) -> tuple[dict[int, View], list[int]]:
    orientation = orient(survey, views, typed)
    faults |= dict.fromkeys(
        views.keys() - orientation.views.keys(), "in disagreement: it shows another scene"
    )
    if 2 * len(orientation.views) <= len(views):
        raise CalibrationError(
            f"Most cameras do not show the same scene. {listed(faults)} Give recordings of one experiment, and the "
            "same corner first in all --corners."
        )
    return orientation.views if typed else lay_out(orientation.views, block), orientation.doubtful


def _refined(
    survey: Survey, views: dict[int, View], block: Block, typed: set[int], faults: dict[int, str]
) -> tuple[Fusion, list[int]]:
    """Starts again whenever a camera drops out, or the sharper alignment shows that one was the wrong way round."""
    for _ in range(len(views) + 2):
        _require_most(survey, views, faults)
        cameras = register(survey, views, block, typed)
        worst = max(cameras, key=lambda number: cameras[number].error)
        if not typed and not any(camera.sees_outline for camera in cameras.values()):
            faults |= dict.fromkeys(views, _NO_OUTLINE)
        elif not cameras[worst].error < _WORST_ERROR:
            faults[worst] = "not aligned: its pictures do not fix where the block is"
        else:
            refined = {number: camera.view for number, camera in cameras.items()}
            turned, doubtful = _matched(survey, refined, block, typed, faults)
            if any(
                not np.array_equal(view.corners, refined[number].corners) for number, view in turned.items()
            ):
                views = turned
                continue
            fusion = Fusion(survey, cameras, default_grid(cameras, block))
            faults |= fusion.drop_disagreeing()
            if not faults.keys() & views.keys():
                return fusion, doubtful
        views = {number: view for number, view in views.items() if number not in faults}
    raise CalibrationError("The alignment does not settle. Give --corners for each camera.")


def _require_most(survey: Survey, views: Mapping[int, View], faults: dict[int, str]) -> None:
    if 2 * len(views) < len(survey.footage):
        raise CalibrationError(
            f"Most cameras could not be aligned. {listed(faults)} Have the whole block in view and well above the "
            "temperature of its surroundings, or give --corners."
        )


def _recovered(cameras: Mapping[int, Camera]) -> list[str]:
    """Names the cameras that differ from most in how they read or are mounted."""
    mirrors, turns = np.transpose([camera.view.mounting for camera in cameras.values()])
    apart = np.degrees(np.angle(np.exp(1j * (turns[:, None] - turns))))
    usual, notes = np.argmin(np.abs(apart).sum(axis=1) + 200 * (mirrors[:, None] != mirrors).sum(axis=1)), []
    for (number, camera), mirrored, turn in zip(cameras.items(), mirrors, apart[:, usual], strict=True):
        oddities = {
            f"reads {abs(bias(camera)):.0f} K {'low' if bias(camera) < 0 else 'high'}": abs(bias(camera))
            > _ODD_BIAS,
            f"has {1 / camera.gain:.2f} times the others' gain": abs(np.log(camera.gain)) > 0.15,
            f"is rotated by {turn:.0f} degrees": abs(turn) > 40,
            "is mirrored": mirrored != mirrors[usual],
        }
        if found := [text for text, odd in oddities.items() if odd]:
            notes.append(f"Camera {number} {' and '.join(found)}. It is corrected and used.")
    return notes
