"""Several thermal cameras to one field."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from edgepinn.api.arguments import Place, Value
from edgepinn.errors import CalibrationError, DataError
from edgepinn.fitting.threads import one_thread
from edgepinn.progress import Progress, silent
from edgepinn.report import fusion as report
from edgepinn.thermal import calibration as calibrations
from edgepinn.thermal import field_file, fusing
from edgepinn.thermal.calibrating import calibrate_cameras
from edgepinn.thermal.options import read_block, read_corners
from edgepinn.thermal.probe import read_probe
from edgepinn.thermal.sources import Reading, open_sources
from edgepinn.writing import check_output, replacing


def calibrate(
    *sources: Place,
    block: str | Sequence[float],
    out: Place,
    corners: Mapping[int, str | ArrayLike] | Mapping[str, str] | None = None,
    probe: Place | None = None,
    probe_columns: Sequence[str] = (),
    emissivity: float | None = None,
    columns: Sequence[str] = (),
    rate: Value | None = None,
    size: str | None = None,
    progress: Progress = silent,
) -> calibrations.Calibration:
    """Find how each camera sees the block and how it reads, and write that to the JSON file `out`.

    A source is a recording of one or more cameras, or one camera's video. `block` is as "80x60x3mm", or in metres.
    `probe` is the log of a reference probe, which `probe_columns` place as "T@40mm,30mm=COLUMN".
    `emissivity` replaces a recording's own; `columns`, `rate` and `size` describe videos as they do for `fit`.
    """
    face, typed = read_block(block), read_corners(corners or {})
    if probe_columns and not probe:
        raise CalibrationError("--probe-column describes a probe's log. Give that too, with --probe.")
    reference = read_probe(probe, probe_columns, face) if probe else None
    check_output(Path(out), calibrations.KIND)
    progress("reading")
    with one_thread(), open_sources(sources, Reading(emissivity, columns, rate, size)) as opened:
        calibration = calibrate_cameras(opened, face, typed, reference, progress)
    calibration.save(Path(out))
    return calibration


def fuse(
    *sources: Place,
    calibration: Place,
    out: Place,
    step: float | None = None,
    emissivity: float | None = None,
    columns: Sequence[str] = (),
    rate: Value | None = None,
    size: str | None = None,
    progress: Progress = silent,
) -> fusing.Fused:
    """Write the block's field to the NetCDF file `out`, and a report beside it that ends in .html.

    `step` is the seconds between its pictures, by default the cameras' own. `emissivity` is by default the
    one that `calibrate` was given. The rest is as for `calibrate`.
    """
    field, known = Path(out), calibrations.load_calibration(Path(calibration))
    if field.suffix != ".nc" or any(field.resolve() == Path(source).resolve() for source in sources):
        raise DataError(f"--out {out}: expected a name that ends in .nc, and is none of the sources.")
    if step is not None and not 1e-3 <= step < math.inf:
        raise DataError(f"--step {step}: expected seconds from 0.001, as in --step 0.5.")
    if known.scale_error is not None and emissivity not in (None, known.emissivity):
        raise CalibrationError(
            f"--emissivity {emissivity}: the probe set the scale of {calibration} without it. Leave it out, or "
            "calibrate with it."
        )
    emissivity = known.emissivity if emissivity is None else emissivity
    check_output(field, field_file.KIND)
    check_output(page := field.with_suffix(".html"), report.KIND)
    progress("reading")
    with one_thread(), open_sources(sources, Reading(emissivity, columns, rate, size)) as opened:
        fused = fusing.fuse_cameras(opened, known, field, step, progress)
    with replacing(page, report.KIND) as draft:
        draft.write_text(report.render_fusion(fused), encoding="utf-8")
    return fused
