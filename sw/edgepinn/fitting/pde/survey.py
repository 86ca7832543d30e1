"""What the samples show before any fit: how many windows they need, and what their sensor adds."""

import numpy as np
import scipy.ndimage
from numpy.polynomial import legendre

from edgepinn.arrays import NORMAL_50, Floats
from edgepinn.data.measurements import Stack
from edgepinn.fitting.axis import Axis
from edgepinn.fitting.channel import spectrum
from edgepinn.fitting.pde.lattice import even_axis
from edgepinn.fitting.pde.task import FieldTask

POINTS = {2: (7, 9), 3: (3, 5), 4: (3, 3)}
"""By the number of variables: collocation points along time, and along space."""
MOST_CELLS = {2: 3000, 3: 360, 4: 60}
MOST_COMPONENTS = 12
CHI_SQUARED_PER_WEIGHT = 4.0
NEGLIGIBLE = 0.03
"""An error that is not worth more windows, as a share of one sample's noise."""
FINEST = 1e-3
"""The same, as a share of the signal."""
FOURTH_DIFFERENCE = np.sqrt(70)
"""What it multiplies white noise by."""


def _rough(values: Floats, axis: int) -> float:
    """The white noise in values that are otherwise smooth, save in a few places."""
    if values.shape[axis] < 8:
        return 0.0
    return float(np.nanmedian(np.abs(np.diff(values, 4, axis=axis)))) / (NORMAL_50 * FOURTH_DIFFERENCE)


def _pictures(stack: Stack, values: Floats) -> Floats:
    """(..., rows, columns), with each missing pixel taken from the nearest one."""
    assert stack.image is not None
    site = np.full((len(stack.image.y), len(stack.image.x)), -1)
    site.flat[stack.image.pixels] = np.arange(len(stack.positions))
    return values[..., site[tuple(scipy.ndimage.distance_transform_edt(site < 0, return_indices=True)[1])]]


def has_fixed_pattern(stack: Stack) -> bool:
    """Whether the mean picture is rougher than its noise explains. Probes always differ."""
    if stack.image is None:
        return True
    mean = _pictures(stack, np.average(stack.values, axis=0, weights=stack.counts))
    return min(_rough(mean, 0), _rough(mean, 1)) > 2 * np.median(stack.noise) * np.sqrt(
        stack.hold / stack.counts.sum()
    )


def flicker(stack: Stack) -> float:
    """The standard deviation of noise that all of a frame's pixels share, or zero if none shows."""
    if stack.image is None:
        return 0.0
    precision = stack.noise**-2
    seen = _rough((stack.values @ precision / precision.sum())[:: stack.hold], 0) ** 2 * np.median(
        stack.counts
    )
    return float(np.sqrt(seen - 1 / precision.sum())) if seen * precision.sum() > 2 else 0.0


def first_axes(task: FieldTask) -> list[Axis]:
    """Windows fine enough that what they leave of the samples is noise."""
    model, count = task.model, len(task.model.variables)
    each = enumerate(task.pde.highest)
    points = [max(POINTS[count][i > 0 or not model.has_time], order + 1 + order % 2) for i, order in each]

    def axis(i: int, windows: int) -> Axis:
        return even_axis(task.marks(i), windows, points[i], model.variables[i].periodic)

    if not task.stacks:
        weights = sum(len(cloud.values) for cloud in task.clouds) / 4
        windows = np.clip(weights ** (1 / count) / np.array(points), 2 if count < 4 else 1, 4).astype(int)
        return [axis(i, number) for i, number in enumerate(windows)]
    stack = max(task.stacks, key=lambda stack: stack.values.size)
    offsets = any(nuisance.static for nuisance in task.pde.nuisances)
    courses, patterns, negligible = _components(stack, offsets, task.tolerance)
    space = []
    for i in range(1, count):
        if stack.image is None:
            sites, lines = stack.positions[:, i - 1], patterns.T
            subpages: Floats = np.empty((len(sites), 0))
        else:
            sites = (stack.image.x, stack.image.y)[i - 1]
            lines = np.moveaxis(_pictures(stack, patterns), 3 - i, 0).reshape(len(sites), -1)
            # Subpages that flicker apart leave a chessboard or stripes, which are no detail of the field.
            subpages = (-1.0) ** np.arange(len(sites))[:, None]
        most = max(
            round(
                (len(np.unique(sites)) - task.pde.highest[i] + bool(stack.image)) / points[i]
                - 0.4 * (not stack.image)
            ),
            1,
        )
        most = min(most, int((MOST_CELLS[count] / 6) ** (1 / (count - 1))))
        ladder = np.unique(np.geomspace(1, most, 12).round().astype(int))
        simple = stack.image is not None or count == 2
        enough = (
            n
            for n in ladder
            if simple
            and _suffices(np.c_[axis(i, n).basis(task.pde.highest[i], sites), subpages], lines, negligible)
        )
        space.append(axis(i, next(enough, most)))
    most = max(MOST_CELLS[count] // int(np.prod([len(one) for one in space])), 2)
    pace = spectrum(stack.times, courses[:, 0]).pace if len(stack.times) >= 16 else 0.0
    windows = int(
        np.clip(
            np.ceil(pace * task.domain.lengths[0] / np.pi * 7 / points[0]), 1 + (len(stack.times) > 8), most
        )
    )
    return [_split_in_time(axis(0, windows), stack, courses, negligible, most), *space]


def _components(stack: Stack, offsets: bool, tolerance: float) -> tuple[Floats, Floats, float]:
    """The courses in time (bins, components) and the patterns (components, sites) that stand out of the noise.

    Both are in units of that noise. The last value is a chi-squared too small to matter.
    """
    mean = np.average(stack.values, axis=0, weights=stack.counts)
    noise = float(np.sqrt(stack.hold * np.mean(stack.noise**2)))
    scaled = (stack.values - (mean if offsets else mean.mean())) / noise
    rooted = scaled * np.sqrt(stack.counts)[:, None]
    sketch = rooted.T @ (
        rooted @ np.random.default_rng(0).normal(size=(rooted.shape[1], 2 * MOST_COMPONENTS))
    )
    span = np.linalg.qr(sketch)[0]
    _, values, right = np.linalg.svd(rooted @ span, full_matrices=False)
    kept = int(np.clip(np.sum(values > 1.2 * np.sqrt(rooted.shape).sum()), 1, MOST_COMPONENTS))
    patterns = (right @ span.T)[:kept]
    courses = scaled @ patterns.T
    # Flicker makes some components noisier than the pixels are.
    levels = np.maximum([_rough(course, 0) * np.sqrt(np.median(stack.counts)) for course in courses.T], 1.0)
    levels = levels if len(courses) > 100 else np.ones(kept)
    negligible = stack.counts.sum() * len(mean) * max(NEGLIGIBLE, max(tolerance, FINEST) * scaled.std()) ** 2
    return courses / levels, patterns * values[:kept, None], negligible


def _left(basis: Floats, values: Floats) -> float:
    return float(((values - basis @ np.linalg.lstsq(basis, values, rcond=1e-10)[0]) ** 2).sum())


def _suffices(basis: Floats, lines: Floats, negligible: float) -> bool:
    freedoms = (len(basis) - basis.shape[1]) * lines.shape[1]
    return _left(basis, lines) - freedoms < max(
        negligible, CHI_SQUARED_PER_WEIGHT * np.sqrt(max(freedoms, 0))
    )


def _split_in_time(axis: Axis, stack: Stack, courses: Floats, negligible: float, most: int) -> Axis:
    """Halve the windows in which many more terms would fit clearly better, the neediest first."""
    degree = axis.points

    def gain(left: float, right: float) -> float:
        rows = slice(*np.searchsorted(stack.times, [left, right]))
        extra = min(3 * degree, len(stack.times[rows]) // 2 - degree)
        if extra < 1:
            return 0.0
        root = np.sqrt(stack.counts[rows])[:, None]
        basis = legendre.legvander(2 * (stack.times[rows] - left) / (right - left) - 1, degree + extra) * root
        gained = _left(basis[:, : degree + 1], root * courses[rows]) - _left(basis, root * courses[rows])
        freedoms = extra * courses.shape[1]
        return (gained - freedoms) / max(
            negligible / 80, CHI_SQUARED_PER_WEIGHT * (degree + np.sqrt(freedoms))
        )

    while len(axis) < most:
        gains = np.array([gain(*ends) for ends in zip(axis.left, axis.right, strict=True)])
        neediest = np.argsort(-gains)[: most - len(axis)]
        marked = np.isin(np.arange(len(axis)), neediest) & (gains > max(1.0, gains.max() / 10))
        if not marked.any():
            break
        axis = axis.split(marked)
    return axis
