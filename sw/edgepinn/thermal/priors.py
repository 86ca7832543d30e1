"""Each camera's parameters as a row of numbers, where they start, and what is believed of them beforehand."""

from collections.abc import Collection, Mapping

import numpy as np
import scipy.linalg

from edgepinn.arrays import Floats
from edgepinn.thermal.geometry import SQUARE, Block, View
from edgepinn.thermal.imaging import ROOM, Camera
from edgepinn.thermal.orientation import rectified
from edgepinn.thermal.survey import Survey

Beliefs = tuple[Floats, Floats]
"""Rows and targets, in standard deviations."""

CORNERS, AXIS, DISTORTION = slice(0, 8), slice(8, 10), slice(10, 12)
BLUR, SPILL, GRAZING, THICKNESS, HALO, HALO_WIDTH, GAIN, SHIFT = range(12, 20)
STRIDES = np.array([*[0.7] * 8, 0.1, 0.1, 0.1, 0.1, 0.3, 0.3, 1.0, 2e-3, 0.05, 0.4, 0.1, 10.0])
"""The longest step of each parameter. Blur, the halo's width and gain are logarithms."""
_OFF_AXIS = 0.03
"""In half widths: a third of the 5 degrees in 55 that the MLX90640's datasheet allows its wide lens."""
_FAULTY_SHIFT, _FAULTY_GAIN = 10.0, 0.15  # K and a logarithm: such a camera has no say in the common scale


def first_guess(survey: Survey, views: Mapping[int, View], block: Block) -> tuple[Floats, Floats, np.ndarray]:
    """Each camera's level, its first parameters, and whether it is sound."""
    faces = [
        rectified(survey.footage[n].filled(survey.pictures[n].kelvin), view) for n, view in views.items()
    ]
    levels = np.array([np.nanmean(face, dtype=np.float64) for face in faces])
    coolest = np.array([np.quantile(survey.footage[n].filled(survey.pictures[n].kelvin), 0.1) for n in views])
    # The room has a vote, which settles a tie between two cameras.
    anchor = np.argmin(np.abs(coolest - np.median([*coolest, ROOM])))
    spreads = np.log([max(np.nanmean(face) - cool, 1.0) for face, cool in zip(faces, coolest, strict=True)])
    numbers = np.zeros((len(views), len(STRIDES)))
    numbers[:, : DISTORTION.stop] = _numbers_of(views)
    numbers[:, BLUR], numbers[:, THICKNESS] = np.log(Camera.blur), block.thickness or 0
    numbers[:, HALO_WIDTH] = np.log(Camera.halo_width)
    numbers[:, GAIN], numbers[:, SHIFT] = spreads[anchor] - spreads, levels[anchor] - levels
    sound = (np.abs(coolest - coolest[anchor]) < _FAULTY_SHIFT) & (np.abs(numbers[:, GAIN]) < _FAULTY_GAIN)
    return levels, numbers, sound


def prior_beliefs(start: Floats, typed: list[bool], sound: np.ndarray, block: Block) -> Beliefs:
    count, width = start.shape
    each, pick = np.eye(count), np.eye(width)
    mean = np.full((1, count), 1 / count)
    thickness = block.thickness or 0.0
    beliefs: list[tuple[Floats, Floats, Floats | float, Floats | float]] = [
        # Of which cameras, which parameters, about what and how closely.
        (each, pick[CORNERS], start[:, CORNERS].ravel(), np.repeat(np.where(typed, 0.5, 3.0), 8)),
        (each, pick[AXIS], 0, _OFF_AXIS),
        (each, pick[DISTORTION].mean(axis=0), 0.1, 0.2),
        (each, np.diff(pick[DISTORTION], axis=0), 0, 0.04),
        (mean, pick[BLUR], np.log(Camera.blur), 0.3),
        (each - mean, pick[BLUR], 0, 0.2),
        (each, pick[SPILL], 0, 0.3),
        (mean, pick[GRAZING], 0.5, 0.7),
        (each - mean, pick[GRAZING], 0, 0.2),
        (mean, pick[THICKNESS], thickness, 3e-3 if block.thickness is None else 1e-5 + 0.05 * thickness),
        (each - mean, pick[THICKNESS], 0, 1e-4 + 0.1 * thickness),
        (mean, pick[HALO], 0, 0.03),
        (each - mean, pick[HALO], 0, 0.01),
        (each, pick[HALO_WIDTH], np.log(Camera.halo_width), 0.3),
        (each, pick[GAIN], 0, 0.5),
        (sound / sound.sum(), pick[GAIN], 0, 1e-5),
        (sound / sound.sum(), pick[SHIFT], 0, 1e-3),
    ]
    rows, targets = [], []
    for cameras, parameters, target, spread in beliefs:
        rows.append(np.kron(np.atleast_2d(cameras), parameters) / np.reshape(spread, (-1, 1)))
        targets.append(np.broadcast_to(np.divide(target, spread), len(rows[-1])))
    return np.vstack(rows), np.concatenate(targets)


def anchors(views: Mapping[int, View], typed: Collection[int]) -> tuple[Beliefs, Beliefs]:
    """With no outline, the pictures align the cameras with each other and say nothing of what they share.

    The first beliefs keep the face where the typed corners put it on average, and the lens as usual. The second
    say that the face has no rim, no sides and no halo.
    """
    shape = len(views), len(STRIDES)
    held, start = np.zeros((11, *shape)), np.zeros(shape)
    for index, (number, view) in enumerate(views.items()):
        if number in typed:
            slopes = [view.to_face(view.corners + step) - SQUARE for step in 0.1 * np.eye(2)]
            held[:8, index, CORNERS] = 1e5 * scipy.linalg.block_diag(*np.transpose(slopes, (1, 2, 0)))
    held[8:, :, DISTORTION.start : BLUR + 1] = 1e4 * np.eye(3)[:, None]
    start[:, : DISTORTION.stop] = _numbers_of(views)
    start[:, BLUR], start[:, SPILL] = np.log(Camera.blur), 1
    pinned = np.kron(np.eye(len(views)), 1e4 * np.diag(1 / STRIDES)[[SPILL, THICKNESS, HALO]])
    rows = held.reshape(len(held), -1)
    return (rows, rows @ start.ravel()), (pinned, pinned @ start.ravel())


def _numbers_of(views: Mapping[int, View]) -> Floats:
    return np.array([np.r_[view.corners.ravel(), view.axis, view.distortion] for view in views.values()])
