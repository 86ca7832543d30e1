"""The cameras' common scale, set by contact probes on the block."""

import os
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from edgepinn import model as models
from edgepinn.arrays import Floats, Mask
from edgepinn.data.fields.reading import read_fields
from edgepinn.data.measurements import Stack
from edgepinn.errors import CalibrationError, DataError
from edgepinn.thermal.footage import Part
from edgepinn.thermal.fusion import Fusion
from edgepinn.thermal.geometry import Block
from edgepinn.thermal.imaging import temperature

_LEAST_RANGE = 5.0  # K, to tell a gain from an offset
_TOLERATED = 0.5, 0.02  # K, plus a share of the probe's range


def read_probe(log: str | os.PathLike[str], columns: Sequence[str], block: Block) -> Stack:
    if not any("@" in column for column in columns):
        raise CalibrationError(
            f"{log}: say where the probe is on the block, as in --probe-column T@40mm,30mm=COLUMN."
        )
    try:
        stack = read_fields(models.load_model("heat-plate"), [log], columns).records[0].stacks[0]
    except DataError as error:
        raise DataError(str(error).replace("--column", "--probe-column")) from None
    if (np.abs(stack.positions / block.size - 0.5) > 0.5).any():
        raise CalibrationError(
            f"{log}: a probe lies outside the block. Give its x and y from the block's corner."
        )
    return stack


def match_probe(fusion: Fusion, probe: Stack) -> tuple[float, float, float, list[str]]:
    """The gain and offset from the cameras' scale to the probe's, the RMS difference that is left, and warnings."""
    read, known = _on_clock(probe, fusion.survey.times)
    if known.sum() < 2:
        raise CalibrationError(
            "The probe's log shares no time with the pictures. Give it the first camera's clock."
        )
    grid, read = fusion.grid, read[known]
    fields = temperature(fusion.solve({n: fusion.survey.pictures[n] for n in fusion.witnesses}))[:, known]
    has_gain = np.ptp(read) > _LEAST_RANGE

    def fitted(shares: Floats) -> tuple[float, float, float]:
        across, down = (spline(along) for spline, along in zip(grid.splines, shares.T, strict=True))
        seen = np.einsum("pr,pc,rct->tp", down, across, fields.reshape(grid.rows, grid.columns, -1))
        gain = float(read.std() / seen.std()) if has_gain else 1.0
        return gain, float(np.mean(read - gain * seen)), float(np.std(read - gain * seen))

    places = [
        np.abs(probe.positions / grid.block.size - corner) for corner in ((0, 0), (1, 0), (0, 1), (1, 1))
    ]
    (gain, offset, error), *mirrored = map(fitted, places)
    best = int(np.argmin([each[2] for each in mirrored]))
    if error > 0.1 + 3 * mirrored[best][2]:
        x, y = 1e3 * places[1 + best][0] * grid.block.size
        raise CalibrationError(
            f"The probe follows the block at {x:.3g}mm,{y:.3g}mm far better than where it is said to be. As most "
            "cameras see the block, x runs to the right and y down. Correct its position, or give --corners."
        )
    if error > _TOLERATED[0] + _TOLERATED[1] * np.ptp(read):
        raise CalibrationError(
            f"The cameras do not follow the probe: {error:.1f} K is left after a gain and an offset. Check its "
            "position, its clock and the emissivity."
        )
    return (
        gain,
        offset,
        error,
        [] if has_gain else [f"The probe changes by under {_LEAST_RANGE:g} K, so it sets the offset alone."],
    )


def _on_clock(probe: Stack, ticks: Floats) -> tuple[Floats, Mask]:
    with closing(Part(np.arange(len(probe.positions)))) as part:
        part.add(probe.times, probe.values)
        part.flush()
        values, variances = part.resample(ticks)
    return values.astype(np.float64), (variances > 0) & (ticks >= probe.times[0]) & (ticks <= probe.times[-1])
