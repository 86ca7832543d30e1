"""An operator run on a frame: into its modes, through any back end step by step, and back to the frame's points."""

from collections.abc import Mapping

import numpy as np
import scipy  # Its parts load on first use, which most tables never come to.

from edgepinn.arrays import Floats
from edgepinn.errors import DataError
from edgepinn.runtime import Deployment, Trunk
from edgepinn.runtime.deployment import Evaluation

MOST_STEPS = 100_000
FOREIGN = 0.02
"""Of half a field's span, RMS: a frame with more of a shape that the modes lack is out of range."""


def forecast(
    deployment: Deployment, trunk: Trunk, given: Mapping[str, Floats], run: Evaluation
) -> dict[str, Floats]:
    """NAME_next for each field, and out_of_range. `given` has the points, the fields there, the inputs and dt."""
    points = np.column_stack([given[port.name] for port in trunk.variables])
    frame = {name: given[name] for name, _ in trunk.fields if name in given}
    states = trunk.project(points, frame)
    step, duration = deployment.inputs[-1].upper, _held("dt", given["dt"])
    if not (
        0.5 < duration / step <= MOST_STEPS
        and abs(duration - (steps := round(duration / step)) * step) < 1e-3 * step
    ):
        raise DataError(
            f"dt is {duration:g} s, and the operator's step is {step:g} s; give 1 to {MOST_STEPS:,} times that"
        )
    held = [_held(port.name, given[port.name]) for port in (*deployment.controls, *deployment.parameters)]
    flagged = _is_foreign(trunk, points, frame, states)
    for _ in range(steps):
        (states,), (flag,) = run(np.r_[states, held, step][None])
        flagged |= bool(flag)
    columns = {f"{name}_next": trunk.values(states, points, name) for name, _ in trunk.fields}
    return columns | {"out_of_range": np.full(len(points), int(flagged))}


def _held(name: str, column: Floats) -> float:
    if np.ptp(column) != 0:
        raise DataError(
            f"{name} differs between rows, but the table is one frame; give it one value throughout"
        )
    return float(np.ravel(column)[0])


def _is_foreign(trunk: Trunk, points: Floats, frame: Mapping[str, Floats], states: Floats) -> bool:
    """Neighbours share what the modes leave out of a shape, and do not share their noise."""
    for (name, _), size in zip(trunk.fields, trunk.sizes, strict=True):
        if name in frame and (read := np.isfinite(frame[name])).sum() > len(states):
            left = (frame[name] - trunk.values(states, points, name))[read] / size
            neighbours = scipy.spatial.KDTree(points[read]).query(points[read], k=2)[1][:, 1]
            if np.mean(left * left[neighbours]) > FOREIGN**2 + 4 * np.mean(left**2) / np.sqrt(len(left)):
                return True
    return False
