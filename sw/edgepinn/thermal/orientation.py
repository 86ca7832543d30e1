"""Which corner is which. An outline leaves eight ways, so the heat on the face has to tell."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.ndimage

from edgepinn.arrays import Floats
from edgepinn.errors import CalibrationError
from edgepinn.thermal.geometry import Block, View, lattice
from edgepinn.thermal.survey import Survey

ORDERS = [np.roll(order, turn) for order in ([0, 1, 2, 3], [1, 0, 3, 2]) for turn in (0, 2, 1, 3)]
"""Of the corners. The first two of each four keep the width along x."""
_INNER = 0.1 + 0.8 * lattice(12, 12)
_ALIKE = 0.7  # a correlation
_LEAST_MISFIT = 0.01  # of a pattern's variance: cameras differ by that much in any case
_TIE = 0.7  # in the misfit, which is a logarithm
_CLEAR, _ODD_SHAPE = 4.0, 6.0  # chi-squares


@dataclass(frozen=True)
class Orientation:
    views: dict[int, View]
    """Of the cameras that show the same scene."""
    doubtful: list[int]
    """The scene is too symmetric to tell theirs, so they are taken as mounted like the others."""


def rectified(pictures: Floats, view: View, shares: Floats = _INNER) -> Floats:
    """(pictures, points), with NaN out of sight."""
    places = view.to_picture(shares).T[::-1] - 0.5
    return np.array([scipy.ndimage.map_coordinates(each, places, order=1, cval=np.nan) for each in pictures])


def orient(survey: Survey, views: Mapping[int, View], typed: Collection[int]) -> Orientation:
    """Turns the views to match one of them: a typed one, or else the one that is most like the others."""
    options = {
        number: [_reordered(view, order) for order in ORDERS[: 1 if number in typed else None]]
        for number, view in views.items()
    }
    patterns = {number: survey.patterns(number) for number in views}
    faces = {n: np.array([rectified(patterns[n], view) for view in each]) for n, each in options.items()}
    misfits = {model: {n: _misfits(faces[model][0], faces[n]) for n in views} for model in views}
    model = min(
        [number for number in views if number in typed] or views,
        key=lambda model: np.median([each.min() for each in misfits[model].values()]),
    )
    matched, doubtful = {model: views[model]}, []
    for number, misfit in misfits[model].items():
        if number != model and _changes_alike(faces[model][0], faces[number][misfit.argmin()]):
            ties = [options[number][index] for index in np.flatnonzero(misfit < misfit.min() + _TIE)]
            matched[number] = min(ties, key=lambda view: _difference(view, views[model]))
            doubtful += [number] * (len(ties) > 1)
    return Orientation(dict(sorted(matched.items())), doubtful)


def lay_out(views: Mapping[int, View], block: Block) -> dict[int, View]:
    """Matched views, with the width along x, and x to the right and y down as nearly as most cameras allow."""
    options = [{number: _reordered(view, order) for number, view in views.items()} for order in ORDERS]
    kept, turned = (sum(view.viewpoint(block).doubt for view in options[index].values()) for index in (0, 2))
    allowed = (
        options
        if block.width == block.height
        else [o for i, o in enumerate(options) if (i % 4 < 2) == (kept < turned)]
    )
    upright = View(np.ones(2), np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), np.zeros(2))
    return min(
        allowed, key=lambda option: sum(min(_difference(view, upright), 2) for view in option.values())
    )


def check_proportions(views: Sequence[View], block: Block, typed: bool) -> None:
    kept, turned = np.array(
        [[_reordered(view, ORDERS[i]).viewpoint(block).doubt for view in views] for i in (0, 2)]
    )
    if np.median(kept) > _ODD_SHAPE:
        raise CalibrationError(
            "What the pictures show has other proportions than --block. Check its size, that the whole block is in "
            "view and stands out from the room, and that any --corners go along its width first."
        )
    if not typed and turned.sum() - kept.sum() < _CLEAR and abs(np.log(block.width / block.height)) > 0.01:
        raise CalibrationError(
            "The pictures do not show which side of the block is its width. Give --corners for one camera."
        )


def _reordered(view: View, order: np.ndarray) -> View:
    return replace(view, corners=view.corners[order])


def _misfits(model: Floats, options: Floats) -> Floats:
    """For each option, the sum over the patterns of the logarithm of the share that is unlike the model's.

    So a faint pattern counts as much as a strong one, and one that is noise in any order counts for nothing.
    """
    both = np.isfinite(options + model)

    def varying(values: Floats) -> Floats:
        mean = np.sum(values, axis=2, keepdims=True, where=both) / np.maximum(
            both.sum(axis=2, keepdims=True), 1
        )
        centred = np.where(both, values - mean, 0)
        return centred / np.maximum(np.linalg.norm(centred, axis=2, keepdims=True), 1e-30)

    correlations = np.sum(varying(options) * varying(np.broadcast_to(model, options.shape)), axis=2)
    return np.log(1 + _LEAST_MISFIT - correlations.clip(0) ** 2).sum(axis=1)


def _changes_alike(model: Floats, other: Floats) -> bool:
    """Whether the two faces warm and cool together; a scene that stands still cannot tell."""
    both = np.isfinite(model[0] + other[0])
    first, second = model[1:, both].ravel(), other[1:, both].ravel()
    return len(model) == 1 or bool(first @ second > _ALIKE * np.linalg.norm(first) * np.linalg.norm(second))


def _difference(view: View, other: View) -> float:
    """In radians of turn; a mirror counts as more than any turn."""
    (mirrored, turn), (other_mirrored, other_turn) = view.mounting, other.mounting
    return 4 * (mirrored != other_mirrored) + abs(np.angle(np.exp(1j * (turn - other_turn))))
