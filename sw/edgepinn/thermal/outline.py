"""A first view of the block, from the outline of what stands out in the pictures, or of what changes."""

import itertools
from collections.abc import Iterator

import numpy as np
import scipy.ndimage
from scipy.optimize import least_squares
from scipy.spatial import ConvexHull
from skimage.measure import find_contours

from edgepinn.arrays import Floats
from edgepinn.thermal.geometry import SQUARE, View
from edgepinn.thermal.orientation import rectified
from edgepinn.thermal.survey import Survey

EDGES = np.linspace(SQUARE, np.roll(SQUARE, -1, axis=0), 12, axis=1)[:, 1:-1]
"""(4, points, 2): along each side of the face, short of the corners."""
_FEWEST_PIXELS = 30
_FAINTEST = 0.03  # of the greatest contrast
_RAGGED = 0.6  # pixels: the mean distance of an outline from its rectangle


def find_outline(survey: Survey, number: int) -> View | None:
    """The corners run clockwise, from any of them."""
    patterns, noise = survey.patterns(number), float(np.median(survey.noise(number)))
    contrasts = np.abs(_without_background(patterns))
    contours = [contour for contrast in contrasts[:2] if (contour := _contour(contrast, noise)) is not None]
    fits = [_rectangle(contour, survey.footage[number].extent, patterns.shape[1:]) for contour in contours]
    raggedness, view = min(fits, key=lambda fit: fit[0], default=(np.inf, None))
    return view if raggedness < _RAGGED else None


def sharp_edges(survey: Survey, number: int, view: View) -> Iterator[Floats]:
    """The pixels along each side that the contrast falls across in a step. Warmth that only fades has none."""
    contrasts = np.abs(_without_background(survey.patterns(number)[:2]))
    for shares, inward in zip(EDGES, np.roll(SQUARE, 1, axis=0) - SQUARE, strict=True):
        edge = view.to_picture(shares)
        step = view.to_picture(shares + 0.01 * inward) - edge
        step /= np.linalg.norm(step, axis=1, keepdims=True)
        outside, rim, inside = (
            rectified(contrasts, view, view.to_face(edge + depth * step)).mean(axis=1) for depth in (-1, 1, 3)
        )
        if (rim - outside > np.maximum(2 * (inside - rim), _FAINTEST * contrasts.max(axis=(1, 2)))).any():
            yield edge


def _without_background(patterns: Floats) -> Floats:
    """The background is what the border shows, where the block does not reach it."""
    border = np.hstack([patterns[:, 0], patterns[:, -1], patterns[:, :, 0], patterns[:, :, -1]])
    quartiles = np.quantile(border, [0.25, 0.75], axis=1)
    warm = patterns.mean(axis=(1, 2)) > border.mean(axis=1)
    return patterns - np.where(warm, *quartiles)[:, None, None]


def _contour(contrast: Floats, noise: float) -> Floats | None:
    """Where the contrast falls to half of that nearby, since one end of a block may be far the cooler."""
    calm = scipy.ndimage.median_filter(contrast, 3)
    floor = max(8 * noise, _FAINTEST * calm.max())
    share = contrast / np.maximum(scipy.ndimage.maximum_filter(calm, 3), floor)
    regions, _ = scipy.ndimage.label(share > 0.6)
    areas = np.bincount(regions.ravel())[1:]
    if areas.max(initial=0) < _FEWEST_PIXELS:
        return None
    near = scipy.ndimage.binary_dilation(scipy.ndimage.binary_fill_holes(regions == areas.argmax() + 1))
    return max(find_contours(np.pad(share * near, 1), 0.6), key=len)[:, ::-1] - 0.5


def _rectangle(contour: Floats, size: Floats, shape: tuple[int, ...]) -> tuple[float, View]:
    """With the mean distance of the contour from it. Where the block leaves the picture, the contour is no edge."""
    start = _largest_quadrilateral(contour)
    edge = contour[((contour > 0.5) & (contour < np.array(shape[::-1]) - 0.5)).all(axis=1)]

    def view(numbers: Floats) -> View:
        return View(size, numbers[:8].reshape(4, 2), np.full(2, numbers[8]))

    def distances(numbers: Floats) -> Floats:
        tried = view(numbers)
        off = np.minimum(tried.outside(edge), 10) if tried.is_convex else np.full(len(edge), 10.0)
        return np.r_[off, (numbers[:8] - start.ravel()) / 20, numbers[8]]

    best = least_squares(
        distances, np.r_[start.ravel(), 0], loss="cauchy", f_scale=0.3, x_scale=[*[1] * 8, 0.05], max_nfev=30
    )
    return float(np.abs(best.fun[: len(edge)]).clip(max=2).mean()) if len(edge) > 8 else np.inf, view(best.x)


def _largest_quadrilateral(contour: Floats) -> Floats:
    hull = contour[ConvexHull(contour).vertices]
    hull = hull[:: len(hull) // 32 + 1]
    each = hull[np.array(list(itertools.combinations(range(len(hull)), 4)))]
    first, second = (each[:, 2:] - each[:, :2]).transpose(1, 2, 0)
    return each[np.argmax(first[0] * second[1] - first[1] * second[0])]
