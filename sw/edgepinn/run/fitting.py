"""From a configured model and its data to a run that is not yet saved."""

from collections.abc import Mapping, Sequence
from typing import Any

from edgepinn.data import VideoOptions, read_fields, read_measurements
from edgepinn.data.measurements import Measurements
from edgepinn.errors import DataError
from edgepinn.fitting.engine import TOLERANCES, FitOptions, Method, fit_model
from edgepinn.fitting.gp.scope import check_scope
from edgepinn.fitting.pde.engine import fit_field
from edgepinn.model.definition import Model
from edgepinn.model.neural import all_learned
from edgepinn.progress import Progress, silent
from edgepinn.run.fitted import Run, field_run_of, run_of


def read_data(
    model: Model,
    data: Sequence[Any],
    columns: Sequence[str] | Mapping[str, str],
    rate: float | str | None,
    video: Mapping[str, Any],
) -> Measurements:
    """`video` holds fields of `VideoOptions`."""
    camera = VideoOptions(**video)
    if len(model.variables) > 1:
        return read_fields(model, data, columns, rate, camera)
    for name in (name for name, value in video.items() if value is not getattr(VideoOptions, name)):
        raise _needless(model, name)
    return read_measurements(model, data, columns, rate) if data else Measurements(())


def fit_run(
    model: Model,
    measurements: Measurements,
    method: Method = "pinn",
    tolerance: float | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Run:
    tolerance = TOLERANCES[len(model.variables)] if tolerance is None else tolerance
    options = FitOptions(method, tolerance, seed, device)
    if method == "node":
        model = all_learned(model, {name for record in measurements.records for name in record.readings})
    if method == "gp":
        check_scope(model, measurements)
    if len(model.variables) > 1:
        return field_run_of(model, measurements, options, fit_field(model, measurements, options, progress))
    if device is not None:
        raise _needless(model, "device")
    return run_of(model, measurements, options, fit_model(model, measurements, options, progress))


def _needless(model: Model, option: str) -> DataError:
    return DataError(f"{model.name} has one variable, so --{option} does not apply; leave it out")
