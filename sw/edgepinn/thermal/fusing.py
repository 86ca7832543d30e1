"""From footage and a calibration to a NetCDF file of the field, a few thousand ticks at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgepinn.arrays import Floats
from edgepinn.errors import CalibrationError
from edgepinn.progress import Progress
from edgepinn.thermal.calibration import Calibration, rescaled
from edgepinn.thermal.clocks import Clock, match_clocks
from edgepinn.thermal.comparison import Comparison, compare
from edgepinn.thermal.field_file import write_field
from edgepinn.thermal.fusion import Fusion, default_grid
from edgepinn.thermal.imaging import Grid, temperature
from edgepinn.thermal.movement import find_moved
from edgepinn.thermal.screening import listed, screen
from edgepinn.thermal.sources import Sources
from edgepinn.thermal.survey import common_ticks, take_survey
from edgepinn.thermal.timing import sharpen_clocks
from edgepinn.thermal.uncertainty import Uncertainty

_LOOSE = 0.1  # s, for a clock
_BLOCK_VALUES = 2**20  # of one camera


@dataclass(frozen=True)
class Fused:
    path: Path
    calibration: Calibration
    grid: Grid
    times: Floats
    clocks: Mapping[int, Clock]
    """Of each camera that was used."""
    left_out: Mapping[int, str]
    uncertainty: float
    """The RMS over all values, in K."""
    comparison: Comparison
    warnings: tuple[str, ...]
    simulated: bool

    def lines(self) -> Iterator[str]:
        (across, down), cameras = 1e3 * self.grid.cell, ", ".join(map(str, self.clocks))
        yield (
            f"Fused {'simulated ' * self.simulated}camera{'s' * (len(self.clocks) > 1)} {cameras} into "
            f"{len(self.times):,} pictures over {np.ptp(self.times):.4g} s, of {self.grid.columns} x {self.grid.rows} "
            f"cells of {across:.3g} x {down:.3g} mm"
        )
        for number, clock in self.clocks.items():
            if clock.events:
                drift = (
                    f"gains {1e6 * clock.drift:+.0f} ppm"
                    if len(clock.events) > 1
                    else "its drift is undetermined"
                )
                ahead = clock.own(np.array(clock.events[0])) - clock.events[0]
                yield (
                    f"  Camera {number}'s clock is {ahead:+.2f} +- {clock.error:.2f} s ahead at "
                    f"t = {clock.events[0]:.0f} s, and {drift}"
                )
        yield f"RMS uncertainty of a value: {self.uncertainty:.2f} K. The scale is {self.calibration.scale}."
        yield from (f"warning: {warning}" for warning in self.warnings)


def fuse_cameras(
    sources: Sources, calibration: Calibration, path: Path, step: float | None, progress: Progress
) -> Fused:
    _check_belongs(sources, calibration)
    live, faults, notes = screen(sources.footage)
    faults = {n: f"not calibrated, as it was {fault}" for n, fault in calibration.left_out.items()} | faults
    live = [each for each in live if each.number in calibration.cameras]
    if not live:
        raise CalibrationError(f"No calibrated camera works. {listed(faults)} Calibrate on this recording.")
    progress("matching the clocks")
    clocks = match_clocks(live)
    binned = {n: rescaled(each, 1 / sources.footage[n].binning) for n, each in calibration.cameras.items()}
    cameras = {each.number: binned[each.number] for each in live}
    survey = take_survey(live, clocks)
    faults |= find_moved(survey, cameras, calibration.block)
    cameras = {number: camera for number, camera in cameras.items() if number not in faults}
    fusion = Fusion(survey, cameras, default_grid(binned, calibration.block))
    faults |= fusion.drop_disagreeing()
    clocks = sharpen_clocks(fusion, clocks)
    used = {each.number: clocks[each.board] for each in live if each.number not in faults}
    warnings = [f"Camera {number} is {fault}. It is left out." for number, fault in sorted(faults.items())]
    gone = tuple(f"Camera {number} " for number in faults)
    warnings += [text for text in (*calibration.warnings, *notes) if not text.startswith(gone)]
    warnings = list(dict.fromkeys([*warnings, *sources.notes, *_doubts(used)]))
    simulated = sources.simulated or calibration.simulated
    ticks = common_ticks([sources.footage[number] for number in used], clocks, step)
    errors = Uncertainty(fusion, calibration.scale_error or 0.0)
    blocks = _blocks(fusion, used, ticks, errors, progress)
    about = {
        "simulated": str(simulated).lower(),
        "temperature_scale": calibration.scale,
        "pitch_uncertainty": f"{100 * errors.stretch:.2g}%",
        "warnings": "\n".join(warnings),
    }
    times, uncertainty = write_field(path, fusion.grid, blocks, about | {"cameras": " ".join(map(str, used))})
    comparison = compare(fusion, used)
    return Fused(
        path,
        calibration,
        fusion.grid,
        times,
        used,
        faults,
        uncertainty,
        comparison,
        tuple(warnings),
        simulated,
    )


def _check_belongs(sources: Sources, calibration: Calibration) -> None:
    remedy = "Give the same cameras in the same order, or calibrate on these."
    if (known := calibration.cameras.keys() | calibration.left_out.keys()) != set(
        range(len(sources.footage))
    ):
        raise CalibrationError(
            f"The calibration is of {len(known)} cameras, and there are {len(sources.footage)}. {remedy}"
        )
    for number, camera in calibration.cameras.items():
        if (footage := sources.footage[number]).parts and tuple(camera.view.size) != footage.size:
            raise CalibrationError(
                f"{footage.label}: camera {number}'s pictures are not the calibrated size. {remedy}"
            )


def _doubts(clocks: Mapping[int, Clock]) -> Iterator[str]:
    kinds = {
        "is undetermined, as no sharp event was seen on both boards. Its stamps are taken as they are": [
            number for number, clock in clocks.items() if clock.error is None
        ],
        "is matched at one event only, so its drift is undetermined and taken as zero": [
            number for number, clock in clocks.items() if len(clock.events) == 1
        ],
        f"is matched only loosely, to over {_LOOSE} s": [
            number for number, clock in clocks.items() if (clock.error or 0) > _LOOSE
        ],
    }
    for doubt, numbers in kinds.items():
        if numbers:
            cameras = ", ".join(map(str, numbers))
            yield f"The clock of camera {cameras} {doubt}. Switch a heater on and off while recording."


def _blocks(
    fusion: Fusion, clocks: Mapping[int, Clock], ticks: Floats, uncertainty: Uncertainty, progress: Progress
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """The ticks at which a camera has a picture, with their temperatures and uncertainties as (cells, ticks)."""
    footage = {number: fusion.survey.footage[number] for number in clocks}
    length = _BLOCK_VALUES // max(len(each.centres) for each in footage.values())
    for index, some in enumerate(blocks := np.array_split(ticks, len(ticks) // length + 1)):
        progress(f"fusing {index / len(blocks):.0%} of the recording")
        pictures = {number: each.resample(clocks[number].own(some)) for number, each in footage.items()}
        present = np.array([each.present for each in pictures.values()])
        radiances, variances = np.zeros((2, fusion.grid.rows * fusion.grid.columns, len(some)))
        for pattern in np.unique(present[:, (kept := present.any(axis=0))], axis=1).T:
            alike = np.flatnonzero((pattern == present.T).all(axis=1))
            working = {
                number: each for (number, each), has in zip(pictures.items(), pattern, strict=True) if has
            }
            radiances[:, alike] = fusion.solve(working, alike)
            averaging = np.mean([each.variance[alike] for each in working.values()], axis=0)
            variances[:, alike] = np.outer(fusion.solver(working).variance, averaging)
        errors = uncertainty.of(radiances[:, kept], variances[:, kept])
        yield some[kept], np.where(np.isnan(errors), np.nan, temperature(radiances[:, kept])), errors
