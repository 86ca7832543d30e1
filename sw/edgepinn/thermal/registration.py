"""All cameras refined together, so that one field explains the pictures of each.

The survey's patterns are the data. Each has an unknown field on the face, as smooth as its marginal likelihood
asks. The fields are linear unknowns and are projected out (Kaufman's variable projection), which leaves a small
Gauss-Newton problem in the cameras' parameters. Pixels that the model cannot explain lose their weight.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from edgepinn.arrays import Floats
from edgepinn.thermal.geometry import Block, View
from edgepinn.thermal.imaging import Camera, Grid, Response, radiance, steepness
from edgepinn.thermal.priors import (
    AXIS,
    BLUR,
    CORNERS,
    DISTORTION,
    GAIN,
    HALO_WIDTH,
    SHIFT,
    SPILL,
    STRIDES,
    anchors,
    first_guess,
    prior_beliefs,
)
from edgepinn.thermal.survey import Survey

_HELD = 3  # iterations for which typed corners stay put, until it shows whether there is an outline
_SETTLED = 0.02  # pixels
_CELL = 1.4  # pixels
_MOST_CELLS = 500
_OUTLIER = 3.0  # standard deviations, at which a pixel has half its weight


@dataclass(frozen=True)
class _Subject:
    """One camera's pixels near the block."""

    camera: Camera
    level: float
    """Its mean reading on the face, about which the gain acts."""
    centres: Floats
    kelvin: Floats
    noise: Floats

    def with_numbers(self, numbers: Floats) -> Camera:
        view = View(self.camera.view.size, numbers[CORNERS].reshape(4, 2), numbers[DISTORTION], numbers[AXIS])
        gain = float(np.exp(numbers[GAIN]))
        offset = numbers[SHIFT] + (1 - gain) * self.level
        optics = np.exp(numbers[BLUR]), *numbers[SPILL:HALO_WIDTH], np.exp(numbers[HALO_WIDTH])
        return Camera(view, self.camera.position, gain, offset, *optics)


def register(
    survey: Survey,
    views: Mapping[int, View],
    block: Block,
    typed: Collection[int],
    known: Mapping[int, Camera] | None = None,
) -> dict[int, Camera]:
    """The temperatures come out on the mean scale of the sound cameras. A lost camera has an infinite `error`.

    The views of `known` cameras come from a calibration, which says whether there is an outline.
    """
    cell = _CELL * min(view.pitch(block) for view in views.values())
    # A known view starts in its place, and would be bent towards any hot spot that the field cannot resolve.
    coarse, fine = (Grid.spaced(block, factor * cell, _MOST_CELLS) for factor in (2, 0.7 if known else 1))
    levels, numbers, sound = first_guess(survey, views, block)
    beliefs = prior_beliefs(numbers, [number in typed for number in views], sound, block)
    held, pinned = anchors(views, typed)
    holding = _HELD if typed and not known else 0
    cameras = {number: Camera(view, np.zeros(3)) for number, view in views.items()}
    # The mean picture has each pixel's own offset and the clutter of the room, which the changes do not.
    groups = list(filter(len, np.split(survey.courses, [1])))
    trust = {number: np.ones((len(groups), len(survey.noise(number)))) for number in views}
    # The rim of a fine field could turn cold to make up for an outline that is too wide, and a coarse one's cannot.
    grids = [fine] * 7 if known else [coarse] * (holding + 4) + [fine] * 14
    for iteration, grid in enumerate(grids):
        subjects, used = [], []
        for (number, camera), level in zip(cameras.items(), levels, strict=True):
            centres, noise = survey.footage[number].centres, survey.noise(number)
            used.append(near := camera.near(centres, noise))
            placed = replace(camera, position=camera.view.viewpoint(block).position)
            kelvin = survey.pictures[number].kelvin[:, near].astype(np.float64)
            subjects.append(_Subject(placed, level, centres[near], kelvin, noise[near]))
        outlined = not typed or 2 * sum(each.sees_outline for each in (known or cameras).values()) >= len(
            views
        )
        more = [held] if iteration < holding else [] if outlined else [held, pinned]
        prior, wanted = map(np.concatenate, zip(beliefs, *more, strict=True))
        curvature, slope = prior.T @ prior, prior.T @ (wanted - prior @ numbers.ravel())
        weights: list[Floats] = [trust[number][:, near] for number, near in zip(views, used, strict=True)]
        more_curvature, more_slope, misfits = _normal_equations(subjects, numbers, weights, groups, grid)
        curvature, slope = curvature + more_curvature, slope + more_slope
        for number, near, misfit in zip(views, used, misfits, strict=True):
            trust[number][:, near] = 1 / (1 + misfit / _OUTLIER**2)
        covariance = scipy.linalg.pinvh(curvature * np.outer(*[np.tile(STRIDES, len(views))] * 2), rtol=1e-14)
        steps = (covariance @ (slope * np.tile(STRIDES, len(views)))).reshape(numbers.shape)
        steps *= STRIDES / max(np.abs(steps).max(), 1)
        numbers = numbers + steps
        errors = np.sqrt(2 * np.diag(covariance).reshape(numbers.shape)[:, CORNERS].mean(axis=1)) * STRIDES[0]
        for number, subject, own, error in zip(views, subjects, numbers, errors, strict=True):
            camera = subject.with_numbers(own)
            cameras[number] = replace(camera, error=error if _is_possible(camera, block) else np.inf)
        settled = grid is fine and iteration > 0 and np.abs(steps[:, CORNERS]).max() < _SETTLED
        if settled or any(np.isinf(each.error) for each in cameras.values()):
            break
    return cameras


def _is_possible(camera: Camera, block: Block) -> bool:
    """Sides that shrink the outline by pixels are what a fit resorts to when its model is wrong."""
    return camera.view.is_convex and camera.thickness > -2 * camera.view.pitch(block)


def _normal_equations(
    subjects: list[_Subject], numbers: Floats, weights: list[Floats], groups: list[Floats], grid: Grid
) -> tuple[Floats, Floats, list[Floats]]:
    """The curvature and the downward slope of the misfit, and each pixel's mean square in standard deviations.

    Each group of courses has a row of a camera's weights, and of its mean squares.
    """
    noises = [
        s.noise * steepness(s.with_numbers(own).corrected(s.kelvin.mean(axis=0))) / np.sqrt(weight)
        for s, own, weight in zip(subjects, numbers, weights, strict=True)
    ]

    def observe(index: int, own: Floats) -> list[tuple[Floats, Floats]]:
        """For each group, the design and the data, both whitened."""
        subject = subjects[index]
        camera = subject.with_numbers(own)
        response, radiances = (
            Response(camera, grid, subject.centres),
            radiance(camera.corrected(subject.kelvin)),
        )
        matrix = response.matrix()
        return [
            (response.whiten(matrix, noise), response.whiten(radiances.T @ courses.T, noise))
            for courses, noise in zip(groups, camera.gain * noises[index], strict=True)
        ]

    def residuals(seen: list[tuple[Floats, Floats]]) -> list[Floats]:
        return [
            (data - design @ fields) / np.sqrt(variances)
            for (design, data), (_, _, variances, fields) in zip(seen, fits, strict=True)
        ]

    observed = [observe(index, own) for index, own in enumerate(numbers)]
    stacked = (map(np.vstack, zip(*seen, strict=True)) for seen in zip(*observed, strict=True))
    fits = [_smooth_fields(design, data, grid) for design, data in stacked]
    blocks, couplings, slopes, misfits = [], [], [], []
    for index, (own, seen) in enumerate(zip(numbers, observed, strict=True)):
        present = residuals(seen)
        tried = zip(*(residuals(observe(index, own + step)) for step in np.diag(1e-4 * STRIDES)), strict=True)
        jacobians = [
            (np.array(a) - b) / (1e-4 * STRIDES[:, None, None]) for a, b in zip(tried, present, strict=True)
        ]
        flat = np.dstack(jacobians).reshape(len(own), -1)
        blocks.append(flat @ flat.T)
        slopes.append(-flat @ np.hstack(present).ravel())
        coupled = [
            basis.T @ (design.T @ jacobian) * np.sqrt(shrinks)
            for (design, _), jacobian, (basis, shrinks, _, _) in zip(seen, jacobians, fits, strict=True)
        ]
        couplings.append(np.dstack(coupled).reshape(len(own), -1))
        misfits.append(np.array([np.mean(each**2, axis=1) for each in present]) / weights[index])
    coupling = np.vstack(couplings)
    return scipy.linalg.block_diag(*blocks) - coupling @ coupling.T, np.concatenate(slopes), misfits


def _smooth_fields(design: Floats, data: Floats, grid: Grid) -> tuple[Floats, Floats, Floats, Floats]:
    """For each column of `data`, the smoothing and the variance that make it likeliest, and its field.

    The inverse of its normal matrix is `basis @ diag(shrinks[:, column]) @ basis.T`.
    """
    normal = design.T @ design
    usual = np.trace(normal) / len(normal)
    roughs, basis = scipy.linalg.eigh(
        usual * grid.roughness, normal + usual * (grid.roughness + 1e-10 * np.eye(len(normal)))
    )
    along = basis.T @ (design.T @ data)
    smoothings = np.geomspace(1e-5, 1e2, 57)
    shrinks = 1 / np.maximum(1 + np.outer(roughs, smoothings - 1), 1e-12)
    squares = np.maximum(np.sum(data**2, axis=0) - shrinks.T @ along**2, len(data) / 4)
    complexity = -np.log(shrinks).sum(axis=0) - np.count_nonzero(roughs > 1e-9) * np.log(smoothings)
    best = np.argmin(len(data) * np.log(squares) + complexity[:, None], axis=0)
    variances = squares[best, np.arange(len(best))] / len(data)
    return basis, shrinks[:, best], variances, basis @ (shrinks[:, best] * along)
