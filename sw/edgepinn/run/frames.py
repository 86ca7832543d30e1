"""A field as pictures, thinned to what a page can show."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.data.measurements import Stack
from edgepinn.model.definition import Bounded

if TYPE_CHECKING:
    from edgepinn.fitting.pde.engine import FieldFit

MOST_PICTURES = 60
STILL_PIXELS = 128
MOVING_PIXELS = 48


@dataclass(frozen=True)
class Frames:
    """One field, sensor or source. In SI; NaN is outside the domain or the mask."""

    name: str
    unit: str
    across: Bounded
    down: Bounded
    """The variables along a picture's columns and rows, with its outer edges. Either may be time."""
    slider: Bounded | None
    """The variable that runs from picture to picture, which is usually time; None for a single picture."""
    positions: Floats
    """(pictures,): its value in each."""
    fitted: Floats
    """(pictures, rows, columns). Row 0 is at `down.lower`."""
    measured: Floats | None = None
    """The same shape. A camera's picture, which alone has these, is shown with row 0 at the top."""


def frames_of(fit: "FieldFit") -> tuple[Frames, ...]:
    """Each camera's pictures, and each field that no camera of its name saw."""
    model, solution = fit.task.model, fit.solution
    each = zip(model.variables, solution.domain.bounds.tolist(), strict=True)
    spans = [Bounded(variable.name, variable.unit, *bounds) for variable, bounds in each]
    filmed = [_filmed(fit, stack, spans) for stack in fit.task.stacks if stack.image is not None]
    # With four variables, the pictures are slices through the middle of the last.
    roles = (0, 1, None) if len(spans) == 2 else (1, 2, 0) if model.has_time else (0, 1, 2)
    across, down, slider = roles
    pixels = STILL_PIXELS if slider is None else MOVING_PIXELS
    grid = [np.array([(span.lower + span.upper) / 2]) for span in spans]
    for axis in (across, down):
        grid[axis] = np.linspace(spans[axis].lower, spans[axis].upper, 2 * pixels + 1)[1::2]
    if slider is not None:
        grid[slider] = np.linspace(spans[slider].lower, spans[slider].upper, MOST_PICTURES // 2)
    order = [axis for axis in (slider, down, across) if axis is not None]
    at = [
        np.moveaxis(values, order, range(len(order))).ravel() for values in np.meshgrid(*grid, indexing="ij")
    ]
    unseen = [field for field in model.fields if field.name not in {frames.name for frames in filmed}]
    columns = solution.columns(at, bands=False) if unseen else {}
    moving = None if slider is None else spans[slider], np.zeros(1) if slider is None else grid[slider]
    shown = [
        Frames(
            f.name, f.unit, spans[across], spans[down], *moving, columns[f.name].reshape(-1, pixels, pixels)
        )
        for f in unseen
    ]
    return (*filmed, *shown)


def _filmed(fit: "FieldFit", stack: Stack, spans: list[Bounded]) -> Frames:
    assert stack.image is not None
    rows = np.unique(np.linspace(0, len(stack.times) - 1, MOST_PICTURES).round().astype(int))
    at = [np.repeat(stack.times[rows], len(stack.positions)), *np.tile(stack.positions, (len(rows), 1)).T]
    pictures = np.full((2, len(rows), len(stack.image.y) * len(stack.image.x)), np.nan)
    fitted = fit.solution.columns(at, as_measured=True, bands=False)[stack.name]
    pictures[:, :, stack.image.pixels] = fitted.reshape(len(rows), -1), stack.values[rows]
    stride = 1 + (max(len(stack.image.x), len(stack.image.y)) - 1) // STILL_PIXELS
    pictures = pictures.reshape(2, len(rows), len(stack.image.y), -1)[..., ::stride, ::stride]
    unit = next(sensor.unit for sensor in fit.task.model.sensors if sensor.name == stack.name)
    return Frames(stack.name, unit, spans[1], spans[2], spans[0], stack.times[rows], *pictures)
